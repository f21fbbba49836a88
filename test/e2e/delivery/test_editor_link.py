"""The editor takes what the command has stored about the other files."""

import pytest
from delivery import ALIASED, CUDA_TIDY, run, write, write_database

KERNEL = ALIASED.replace("(float *data)", "(float *data, float *more)").replace(
    "(data, data)", "(data, more)"
)
SOUND = "void start(float *, float *);\nvoid app(float *a, float *b) { start(a, b); }\n"
FAULTY = SOUND.replace("(a, b)", "(a, a)")


@pytest.mark.parametrize("name", ["app.cu", "app.cpp"])
def test_summaries_count_while_they_are_current(editor, tmp_path, name):
    write(tmp_path, {"kernel.cu": KERNEL, name: SOUND})
    write_database(tmp_path)
    file = tmp_path / name
    assert editor.open(file) == []
    assert editor.change(file, FAULTY) == []

    run(CUDA_TIDY, cwd=tmp_path)
    [finding] = editor.change(file, "\n" + FAULTY)
    assert finding["code"] == "cuda-restrict-aliasing"
    places = [each["location"] for each in finding["relatedInformation"]]
    assert (tmp_path / "kernel.cu").as_uri() in [place["uri"] for place in places]

    write(tmp_path, {"kernel.cu": KERNEL.replace("__restrict__", "")})
    assert editor.change(file, FAULTY) == []


def test_a_kernel_is_checked_with_the_launch_in_another_file(editor, tmp_path):
    kernel = "__global__ void k() { if (threadIdx.x < 128) __syncthreads(); __syncwarp(); }\n"
    app = "__global__ void k();\nvoid app() { k<<<1, 128>>>(); }\n"
    write(tmp_path, {"kernel.cu": kernel, "app.cu": app})
    write_database(tmp_path)
    run(CUDA_TIDY, cwd=tmp_path)
    file = tmp_path / "kernel.cu"
    assert editor.open(file) == []
    [finding] = editor.change(file, kernel.replace("128", "96"))
    assert finding["code"] == "cuda-divergent-barrier"
