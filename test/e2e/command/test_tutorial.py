"""The tutorial's commands print what it shows."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs/tutorial.md"


def test_the_tutorial(project, tmp_path):
    text = PAGE.read_text().replace("/tmp/", f"{tmp_path}/")
    [source] = re.findall(r"```cuda\n(.*?)```", text, re.S)
    project.write({"reverse.cu": source})
    steps = re.findall(r"```console\n\$ cuda-tidy (.*?)\n(.*?)```", text, re.S)
    for (arguments, shown), status in zip(steps, (1, 1, 0, 0), strict=True):
        printed = project.lint(*arguments.split(), status=status).out.splitlines()
        assert [line for line in shown.splitlines() if line not in printed] == []
    [script] = re.findall(r"`(\S+/run\.sh)`", text)
    assert Path(script).is_file()


def test_the_readme_shows_what_the_tutorial_does():
    readme = (PAGE.parents[1] / "README.md").read_text()
    kernel, session = re.findall(r"```(?:cuda|console)\n(.*?)```", readme, re.S)
    printed = [line for line in session.splitlines() if not line.startswith("$")]
    assert len(printed) == 4
    assert [part for part in (kernel, *printed) if part not in PAGE.read_text()] == []
