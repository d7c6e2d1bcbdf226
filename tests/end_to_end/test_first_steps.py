"""What a newcomer types first: the help, the demo and the examples."""

import pytest
from conftest import EXAMPLES


def test_the_demo_needs_no_files(shell):
    done = shell.aicsim("demo", "--set", "inputs.x.shape.0=1")
    assert "out/demo/report.html" in done.stdout and "aicsim examples" in done.stdout
    summary = shell.summary("out/demo")
    assert summary["op"] == "BatchNorm" and summary["reference"]["passed"]


def test_the_examples_are_the_projects_and_replace_nothing(shell):
    assert "aicsim run 'my files/jobs/add.yaml'" in shell.aicsim("examples", "my files").stdout
    files = shell.files("my files")
    for example in EXAMPLES.iterdir():
        assert files[f"jobs/{example.name}"].endswith(example.read_bytes())
    assert {"calibration/timings.csv", "calibration/add_db.yaml"} <= files.keys()
    assert files["jobs/add.yaml"].startswith(b"# yaml-language-server: $schema=../job.schema.json")
    assert files["job.schema.json"].decode() == shell.aicsim("schema", "job").stdout

    shell.write("my files/jobs/add.yaml", "mine")
    (shell.folder / "my files/jobs/relu.yaml").unlink()
    done = shell.aicsim("examples", "my files")
    assert done.stderr.count("note") == 1 and "add.yaml differs" in done.stderr
    assert shell.files("my files") == {**files, "jobs/add.yaml": b"mine"}


def test_help_is_a_command_too(shell):
    text = shell.aicsim("help", "run").stdout
    assert text == shell.aicsim("run", "--help").stdout and "\n  -o, --output DIR  " in text
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize("words", [
    ["examples", ""], ["demo", "-o", ""], ["demo", "--bank", ""], ["diff", "a", "b", "-o", ""],
    ["package", "-o", ""], ["uninstall", "x", "--install-path", ""], ["test", ".", "-o", ""]])
def test_an_empty_path_is_not_the_working_folder(shell, words):
    assert "needs the name of a" in shell.aicsim(*words, status=2).stderr
    assert not shell.files(".")


@pytest.mark.parametrize("words, hint", [
    (["job.yaml"], "did you mean 'aicsim run job.yaml'?"), (["diff", "a"], "DIR_B is required"),
    (["schema"], "job|chip is required"), (["run", "add.cpp"], "as its 'kernel: {source: ...}'")])
def test_a_first_slip_is_explained(shell, words, hint):
    assert hint in shell.aicsim(*words, status=2).stderr
