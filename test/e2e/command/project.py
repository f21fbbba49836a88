"""A scratch CUDA project, and the command run in it."""

import json
import os
import re
import subprocess
from dataclasses import dataclass

CUDA_TIDY = os.environ["CUDA_TIDY"]
CONST = "cuda-const-parameter"
ALIASING = "cuda-restrict-aliasing"


def kernel(name="copy", const=""):
    """One line, with a finding that has a fix unless const is given."""
    return f"__global__ void {name}(int *out, {const}int *in) {{ out[threadIdx.x] = *in; }}\n"


def fixed(name="copy"):
    return kernel(name, "const ")


CLASSES = ["fault", "hazard", "advice"]
# Each file has one finding, of the class that it is named for.
ONE_OF_EACH = {
    "fault.cu": """\
__global__ void hang() {
  if (threadIdx.x < 40)
    __syncthreads();
  __syncwarp();
}
void start() { hang<<<1, 64>>>(); }
""",
    "hazard.cu": """\
__global__ void add(int *__restrict__ to, const int *__restrict__ from) { to[threadIdx.x] = *from; }
void start(int *data) { add<<<1, 32>>>(data, data); }
""",
    "advice.cu": kernel(),
}


@dataclass
class Run:
    out: str
    err: str

    @property
    def findings(self):
        """Each as "file:line:check"."""
        pattern = r"^(.+?):(\d+):\d+: (?:warning|error): .*\[([\w.-]+)[^]]*\]$"
        return [":".join(each) for each in re.findall(pattern, self.out, re.M)]


class Project:
    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.root / name).read_text()

    def database(self, commands):
        """Takes a list of files, each with the start of its command."""
        entries = [
            {"directory": "..", "file": file, "command": f"{start} -c '{file}'"}
            for file, start in commands
        ]
        self.write({"build/compile_commands.json": json.dumps(entries)})

    def run(self, *command, status=0, **options):
        """A status of None stands for clean or findings."""
        done = subprocess.run(
            [str(word) for word in command],
            **{"cwd": self.root, **options},
            capture_output=True,
            text=True,
            errors="replace",
        )
        expected = (0, 1) if status is None else (status,)
        assert done.returncode in expected, done.stdout + done.stderr
        return Run(done.stdout, done.stderr)

    def lint(self, *arguments, status=1, **options):
        return self.run(CUDA_TIDY, *arguments, status=status, **options)

    def plugin(self, *arguments, status=0):
        """Runs stock clang-tidy with the plugin, which proves nothing."""
        self.lint("--export-compile-commands=lint", status=0)
        load = f"--load={os.environ['CUDA_TIDY_PLUGIN']}"
        return self.run(
            os.environ["CLANG_TIDY"], load, "-p=lint", *arguments, status=status
        )

    def commit(self):
        self.run("git", "init", "-q")
        self.run("git", "add", "-A")
        self.run(
            "git",
            "-c",
            "user.name=T",
            "-c",
            "user.email=t@example.org",
            "commit",
            "-qm",
            "T",
        )


def build(project, files, flags=""):
    """Writes the files, and a database of those that are not headers."""
    project.write(files)
    compilers = {"cu": f"nvcc -arch=sm_90 {flags}", "cpp": "c++", "c": "cc"}
    project.database(
        (name, compilers[suffix])
        for name in files
        if (suffix := name.rpartition(".")[2]) in compilers
    )
