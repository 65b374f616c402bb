import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from saga.config.reference import reference

ROOT = Path(__file__).parents[1]


def test_the_tutorial_runs_as_written(tmp_path):
    text = (ROOT / "docs/tutorial.md").read_text("utf-8")
    text = text.replace("1991), 70)", "1991), 15)")  # fewer people, and a shorter fit
    text = text.replace("sampling:", "training: {steps: 30}\nsampling:")
    for language, title, code in re.findall(r'```(\w+)(?: title="(.+)")?\n([\s\S]*?)```', text):
        commands = []
        if language == "yaml":
            (tmp_path / title).write_text(code)
        elif language == "python":
            commands = [[sys.executable, "-c", code]]
        else:
            saga = Path(sys.executable).with_name("saga")
            commands = [[saga, *shlex.split(line)[1:]] for line in code.splitlines()]
        for command in commands:
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
    assert "State tax of 25%" in (tmp_path / "reform/report.md").read_text("utf-8")
    assert len(pd.read_parquet(tmp_path / "forecast/lifetime.parquet")) > 400
    assert {file.name for file in tmp_path.iterdir()} == {
        *("panel.csv", "starter.yaml", "settings.yaml", "higher-state-tax.yaml", "person.png"),
        *("model", "forecast", "reform"),
    }


def test_the_config_reference_is_current():
    assert (ROOT / "docs/config.md").read_text("utf-8") == reference() + "\n"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
