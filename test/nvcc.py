"""Asks nvcc whether it compiles a file, unless it has said so of the same bytes.

A folder's nvcc-accepts.json holds a hash of nvcc's version, the flags and the text
of each file that it compiled. With BLESS=1 in the environment, new ones are stored.
"""

import functools
import hashlib
import json
import os
import subprocess
import tempfile


@functools.cache
def version():
    return subprocess.check_output(["nvcc", "--version"])


def assert_compiles(source, flags):
    record = source.with_name("nvcc-accepts.json")
    accepted = json.loads(record.read_text())
    asked = version() + " ".join(flags).encode() + source.read_bytes()
    digest = hashlib.sha256(asked).hexdigest()[:16]
    if accepted.get(source.name) == digest:
        return
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["nvcc", *flags, source], cwd=folder, check=True)
    if os.environ.get("BLESS"):
        accepted[source.name] = digest
        record.write_text(json.dumps(accepted, indent=0, sort_keys=True) + "\n")
