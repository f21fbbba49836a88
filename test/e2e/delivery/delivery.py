"""What the tests of the editor, the hooks and the packages share."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ["CUDA_TIDY_BUILD_DIR"])
CUDA_TIDY = os.environ["CUDA_TIDY"]

FAULTY = """\
__global__ void twice(float *out, float *in) {
  out[threadIdx.x] = 2 * in[threadIdx.x];
}
"""
MENDED = FAULTY.replace("float *in", "const float *in")
ALIASED = """\
__global__ void add(float *__restrict__ sum, const float *__restrict__ term) {
  sum[threadIdx.x] += term[threadIdx.x];
}
void start(float *data) { add<<<1, 32>>>(data, data); }
"""


def run(*command, cwd=None, status=0, env=None):
    """Runs a program, checks its exit code, and returns stdout."""
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write_database(folder, *flags):
    """Lists every .cu and .cpp file below folder in build/. The flags are nvcc's."""
    compilers = {".cu": ["nvcc", "-arch=sm_80", *flags], ".cpp": ["c++"]}
    entries = [
        {
            "directory": str(folder),
            "file": str(file),
            "arguments": [*compilers[file.suffix], "-c", str(file)],
        }
        for file in sorted(folder.rglob("*"))
        if file.suffix in compilers
    ]
    write(folder, {"build/compile_commands.json": json.dumps(entries)})


def git(folder, *arguments, **options):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return run("git", *identity, *arguments, cwd=folder, **options)


def commit_all(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", "Add files")


def snapshot(folder):
    """Commits this checkout's files, edits included, to a new repository."""
    names = git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = [name for name in names.split("\0") if (ROOT / name).is_file()]
    folder.mkdir()
    run("cp", "--parents", *files, folder, cwd=ROOT)
    commit_all(folder)
    return folder


class HookedRepository:
    """A Git repository in which pre-commit runs one of cuda-tidy's hooks."""

    def __init__(self, folder, hooks, env):
        self.folder, self.hooks = folder, hooks
        self.env = {**env, "PRE_COMMIT_HOME": str(folder.parent / "pre-commit")}
        write(folder, {".gitignore": "/build/\n"})
        commit_all(folder)
        run("pre-commit", "install", cwd=folder, env=self.env)

    def use(self, **hook):
        revision = git(self.hooks, "rev-parse", "HEAD").strip()
        source = {"repo": self.hooks.as_uri(), "rev": revision, "hooks": [hook]}
        write(self.folder, {".pre-commit-config.yaml": json.dumps({"repos": [source]})})

    def commit(self, files):
        """Returns whether the commit was made, and what the hook printed."""
        write(self.folder, files)
        git(self.folder, "add", "-A")
        try:
            return True, git(self.folder, "commit", "-m", "Edit", env=self.env)
        except AssertionError as refusal:
            return False, str(refusal)
