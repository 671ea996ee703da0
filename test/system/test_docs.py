import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from anfis_cli.main import main

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run_and_print(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("name", ["library.md", "muscle.md"])
def test_the_anfis_commands_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    angle, load = np.random.default_rng(0).uniform(-1, 1, (2, 100))
    time = np.arange(500) / 50
    for file, header, columns in [
        ("train.csv", "angle,load,torque", (angle, load, np.sin(angle) * load)),
        ("new.csv", "angle,load,torque", (load, angle, np.sin(load) * angle)),
        ("wanted.csv", "time,reference", (time, 0.02 + 0.01 * np.sin(time))),
    ]:
        np.savetxt(file, np.transpose(columns), delimiter=",", header=header, comments="")
    script = "".join(blocks(ROOT / "docs" / name, "bash|sh"))
    lines = re.findall(r"^anfis ([^>#\n]*)", script, re.M)
    # The page's muscle.csv comes from ros2 launch; its --excite line stands in for that.
    recordings = [line for line in lines if "--excite" in line]
    assert lines
    for line in dict.fromkeys(recordings + lines):
        assert main(shlex.split(line)) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
