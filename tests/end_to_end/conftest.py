"""Runs the real command line in a scratch folder. AICSIM names the program."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROJECT = Path(__file__).resolve().parents[2]
EXAMPLES = PROJECT / "configs" / "jobs"
PROGRAM = os.path.abspath(os.environ.get("AICSIM", PROJECT / "build" / "bin" / "aicsim"))

ADD = """\
op: Add
inputs:
  x1: {shape: [4, 1000], dtype: float16}
  x2: {shape: [4, 1000], dtype: float16}
"""


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


class Shell:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def aicsim(self, *words, status=0, cwd=".", **options):
        done = subprocess.run([PROGRAM, *words], cwd=self.folder / cwd, capture_output=True,
                              errors="replace", timeout=300, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def run(self, job, *words, status=0):
        """Runs the text of a job into out/."""
        self.write("job.yaml", job)
        return self.aicsim("run", "job.yaml", "-o", "out", *words, status=status)

    def json(self, name):
        return json.loads((self.folder / name).read_bytes(), parse_constant=refuse_constant)

    def summary(self, folder="out"):
        return self.json(f"{folder}/summary.json")

    def output(self, name, folder="out"):
        return np.load(self.folder / folder / "outputs" / f"{name}.npy")

    def files(self, folder="out"):
        root = self.folder / folder
        return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


@pytest.fixture
def shell(tmp_path):
    folder = tmp_path / "a folder"
    folder.mkdir()
    return Shell(folder)


@pytest.fixture(autouse=True)
def opp(tmp_path, monkeypatch):
    """Where packages are installed. No test sees or changes the user's own."""
    monkeypatch.setenv("AICSIM_OPP_PATH", str(tmp_path / "opp"))
    for name in ("ASCEND_CUSTOM_OPP_PATH", "ASCEND_OPP_PATH"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "opp"
