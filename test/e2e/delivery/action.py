"""Runs the shell steps of action.yml, as GitHub's runner would."""

import re
from pathlib import Path

import yaml
from delivery import ROOT, run


def run_action(folder, temporary, env, inputs, status):
    """Returns what the last step printed."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: each["default"] for name, each in action["inputs"].items()} | inputs

    def expand(text):
        return re.sub(r"\$\{\{ inputs\.(\S+) }}", lambda name: inputs[name[1]], text)

    added = Path(temporary, "github-path")
    added.touch()
    steps = [step for step in action["runs"]["steps"] if "run" in step]
    for step in steps:
        own = {name: expand(value) for name, value in step["env"].items()}
        own |= {"RUNNER_TEMP": str(temporary), "GITHUB_PATH": str(added)}
        own["PATH"] = ":".join([*added.read_text().splitlines(), env["PATH"]])
        output = run(
            *("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]),
            cwd=folder / expand(step.get("working-directory", ".")),
            env=env | own,
            status=status if step is steps[-1] else 0,
        )
    return output
