"""The checks survive half-typed code, as an editor gives it to them."""

import os
import random
import re
import subprocess

from marked import HERE

COPIES = int(os.environ.get("SEEDS", "2"))


def damage(text, rng):
    """Cuts the text short, or drops, repeats and swaps some of its tokens."""
    start = max(text.find("__global__"), 0)
    if rng.random() < 0.25:
        return text[: rng.randrange(start, len(text))]
    tokens = re.findall(r"//.*|\w+|\s+|.", text[start:])
    for _ in range(1 + len(tokens) // 150):
        at = rng.randrange(len(tokens))
        tokens[at] = rng.choice(["", tokens[at] * 2, rng.choice(tokens), "missing"])
    return text[:start] + "".join(tokens)


def test_no_crash(tmp_path):
    rng = random.Random(int(os.environ.get("CUDA_TIDY_SEED", "1")))
    sources = [path for path in sorted(HERE.glob("*.cu")) if len(path.suffixes) == 1]
    for source in sources:
        for number in range(COPIES):
            damaged = damage(source.read_text(), rng)
            (tmp_path / f"{source.stem}-{number}.cu").write_text(damaged)
    run = subprocess.run(
        [os.environ["CUDA_TIDY"], "--checks=cuda-*", ".", "--", "-arch=sm_90"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 2
    assert f"in {COPIES * len(sources)} files" in run.stderr
    assert "[cuda-divergent-barrier]" in run.stdout
    assert "crashed" not in run.stderr
    assert "Sanitizer" not in run.stderr
