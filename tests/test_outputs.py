"""`--out` harms no input and no file that the user changed, and is refused before any work."""

import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from saga.cli import app
from saga.errors import SagaError
from saga.outputs import OutputFolder

NAMES = ("a.csv", "report.md")
# Nothing here can be read, so any refusal of the output came first.
COMMANDS = {
    "check panel": "/starter.yaml",
    "fit panel": "",
    "forecast model panel": "",
    "tax model panel --schedule paper": "",
    "synthesize model panel": "",
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(text, kind="tax", names=NAMES, inputs=()):
    with OutputFolder("out", kind, names, inputs).writing() as folder:
        for name in names:
            (folder / name).write_text(text)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refusal(command):
    before = contents()
    error = CliRunner().invoke(app, command.split()).exception
    assert isinstance(error, SagaError), error
    assert contents() == before
    return str(error)


def test_unchanged_and_deleted_files_are_replaced_and_other_kinds_are_left():
    save("model", "model", ["model.json"])
    save("first")
    Path("out/a.csv").unlink()
    save("second")
    texts = [Path("out", name).read_text() for name in (*NAMES, "model.json")]
    assert texts == ["second", "second", "model"]


def test_an_edited_file_is_neither_replaced_nor_deleted():
    save("first")
    folder = OutputFolder("out", "tax", NAMES)
    with pytest.raises(SagaError, match=r"report\.md: has changed"), folder.writing() as staged:
        (staged / "a.csv").write_text("second")
        Path("out/report.md").write_text("First")  # during the run, and of the same size
    with pytest.raises(SagaError, match=r"report\.md: has changed"):
        OutputFolder("out", "tax", NAMES)
    assert [Path("out", name).read_text() for name in NAMES] == ["first", "First"]


def test_a_file_that_appears_during_the_run_is_kept():
    folder = OutputFolder("out", "tax", NAMES)
    with pytest.raises(SagaError, match="not written by saga"), folder.writing() as staged:
        (staged / "a.csv").write_text("ours")
        Path("out/a.csv").write_text("theirs")
    assert Path("out/a.csv").read_text() == "theirs"


def test_files_listed_without_hashes_are_kept_until_the_user_removes_them():
    save("first")
    Path("out/.saga-tax").write_text("\n".join(NAMES))
    with pytest.raises(SagaError, match=r"may have been edited; move or delete a\.csv, report\.md"):
        save("second")
    for name in NAMES:
        Path("out", name).unlink()
    save("second")


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_an_input_is_found_through_links():
    save("first")
    Path("panel.csv").symlink_to("out/a.csv")
    Path("parts").mkdir()
    Path("parts/0.csv").symlink_to("../out/a.csv")
    Path("alias").symlink_to("parts")
    for given in ("out/a.csv", "panel.csv", "parts"):
        with pytest.raises(SagaError, match=f"a.csv: is the input {given}"):
            save("second", inputs=[Path(given)])
    with pytest.raises(SagaError, match="lies inside the input parts"):
        OutputFolder("alias/new/out", "tax", NAMES, [Path("parts")])


def test_an_output_may_lie_beside_its_inputs():
    Path("out/parts").mkdir(parents=True)
    Path("out/panel.csv").touch()
    save("first", inputs=[Path("out/parts"), Path("out/panel.csv")])
    assert Path("out/a.csv").read_text() == "first"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_keeps_out_of_a_folder_panel(command):
    Path("panel").mkdir()
    for out in ("panel", "panel/new"):
        assert "the input" in refusal(f"{command} --out {out}{COMMANDS[command]}")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_refuses_at_once_a_folder_that_cannot_be_made(command, monkeypatch):
    Path("file").touch()
    assert "file: is a file" in refusal(f"{command} --out file/out{COMMANDS[command]}")

    def read_only(*_):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr(Path, "mkdir", read_only)  # root may write whatever the permissions say
    assert "out: cannot write there: read-only" in refusal(
        f"{command} --out out{COMMANDS[command]}"
    )


@pytest.mark.parametrize(
    ("command", "kind", "name"),
    [
        ("synthesize model {}", "mirror", "mirror.parquet"),
        ("forecast model {}", "forecast", "paths.parquet"),
        ("tax model panel --schedule {}", "tax", "tax.json"),
        ("tax model panel --schedule paper --reform {}", "tax", "tax.json"),
        ("tax model panel --schedule paper --config {}", "tax", "tax.json"),
    ],
)
def test_an_earlier_output_is_not_replaced_while_it_is_the_input(command, kind, name):
    save("{}", kind, [name])
    assert "is the input" in refusal(f"{command.format(f'out/{name}')} --out out")


def test_a_folder_named_as_a_built_in_schedule_is_no_input():
    Path("paper").mkdir()
    assert "not a saved model" in refusal("tax model panel --schedule paper --out paper")
