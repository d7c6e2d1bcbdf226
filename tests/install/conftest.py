"""Uses an installed aicsim as somebody would who has neither the checkout nor the build."""

import json
import os
import shlex
import subprocess
import warnings
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("AICSIM", PROJECT / "build/bin/aicsim")).resolve().parents[1]
PYTHON = "/usr/bin/python3"

KERNEL_JOB = """\
op: Add
kernel:
  source: examples/ascend_c/add.cpp
  blocks: 2
  defines: {TILE: 1024, BUFFERS: 2}
  args: [x1, x2, y, 5000]
inputs:
  x1: {shape: [5000], dtype: float16}
  x2: {shape: [5000], dtype: float16}
"""

SCRIPT = """\
import aicsim, numpy
x = numpy.arange(1000, dtype="float32")
result = aicsim.run("Add", [x, x], chip="ascend310p")
assert (result.output == 2 * x).all() and result.cycles > 0
print(aicsim.__file__)
"""


def run(*words, status=0, **options):
    done = subprocess.run(words, capture_output=True, text=True, timeout=500, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + (done.stderr if status else "")


def cached(name):
    """The value of a variable of the build that is under test."""
    lines = (BUILD / "CMakeCache.txt").read_text().splitlines()
    return next((line.split("=", 1)[1] for line in lines if line.startswith(f"{name}:")), "")


def hiding_words():
    """Put before a command, they show it empty folders in place of the checkout and the build."""
    mounts = "".join(f"mount -t tmpfs none {shlex.quote(str(folder))} && "
                     for folder in (BUILD, PROJECT))
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", mounts + 'exec "$@"', "sh"]
    probe = [*words, "test", "!", "-e", PROJECT / "CMakeLists.txt"]
    if subprocess.run(probe, capture_output=True).returncode == 0:
        return words
    warnings.warn("no mount namespace here: only the search for the checkout's path was made")
    return []


class User:
    def __init__(self, home):
        self.home = home
        self.environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
        self.hiding = hiding_words()

    def run(self, *words, status=0):
        return run(*self.hiding, *words, status=status, cwd=self.home, env=self.environment)

    def summary(self, folder):
        return json.loads((self.home / folder / "summary.json").read_text())

    def try_the_product(self, root, programs, python):
        """`root` holds all that was installed."""
        self.environment["PATH"] = f"{programs}:/usr/bin:/bin"
        for file in filter(Path.is_file, root.rglob("*")):
            if file.suffix not in (".md", "") or os.access(file, os.X_OK):  # prose may name /src/
                content = file.read_bytes()
                assert all(os.fsencode(f"{top}/") not in content for top in (PROJECT, BUILD)), file

        self.run("aicsim", "demo", "-o", "demo")
        assert self.summary("demo")["reference"]["passed"]
        assert (self.home / "demo/report.html").exists()

        chips = self.run("aicsim", "chips")
        assert all(chip.stem in chips for chip in (PROJECT / "configs/chips").glob("ascend*.yaml"))

        self.run("aicsim", "examples")
        (self.home / "add.yaml").write_text(KERNEL_JOB)
        self.run("aicsim", "run", "add.yaml", "-o", "added")
        assert self.summary("added")["reference"]["passed"]

        assert self.run(*python, "-c", SCRIPT).startswith(str(root))


@pytest.fixture
def user(tmp_path):
    (tmp_path / "home").mkdir()
    return User(tmp_path / "home")
