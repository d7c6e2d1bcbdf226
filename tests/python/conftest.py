"""These tests import the package from PYTHONPATH, and AICSIM names the command."""

import os
import subprocess
import textwrap
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
PROGRAM = os.path.abspath(os.environ.get("AICSIM", PROJECT / "build" / "bin" / "aicsim"))


@pytest.fixture(autouse=True)
def no_packages(tmp_path, monkeypatch):
    """No test sees or changes the user's own."""
    monkeypatch.setenv("AICSIM_OPP_PATH", str(tmp_path / "opp"))
    for name in ("ASCEND_CUSTOM_OPP_PATH", "ASCEND_OPP_PATH"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    path = tmp_path / "a folder"
    path.mkdir()
    if "PYTHONPATH" in os.environ:
        entries = os.environ["PYTHONPATH"].split(os.pathsep)
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, entries)))
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def write(folder):
    """Writes indented text to a file of the working folder."""
    def write_file(name, text):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path
    return write_file


@pytest.fixture
def command(folder):
    """Runs the command, which must find the package by itself."""
    def run(*words, status=0, **variables):
        environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | variables
        done = subprocess.run([PROGRAM, *map(str, words)], capture_output=True, errors="replace",
                              timeout=300, env=environment)
        assert done.returncode == status, done.stdout + done.stderr
        return done
    return run
