"""`pip install` from a git URL, offline and with build isolation.

pip really clones, configures, links and installs. To save minutes, the objects are those of the
build under test, and the commands that would have compiled them must be the same as its own.
"""

import json
import os
import shlex
import shutil
import tarfile
from pathlib import Path

import pytest
from conftest import BUILD, PROJECT, PYTHON, cached, run

FOLLOWED = ["CMAKE_CXX_COMPILER", "CMAKE_CXX_FLAGS", "CMAKE_UNITY_BUILD", "AICSIM_WERROR",
            "CMAKE_UNITY_BUILD_BATCH_SIZE", "AICSIM_UNITY_UNITS", "Python_EXECUTABLE"]

PYTHON_KERNEL_JOB = """\
kernel: {source: twice.py, entry: twice}
inputs:
  x: {shape: [1000], dtype: float32}
"""


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The working tree, by way of the backend's source distribution, as a repository."""
    folder = tmp_path_factory.mktemp("sources")
    name = run(PYTHON, "-B", "-c", f"import backend; print(backend.build_sdist({str(folder)!r}))",
               cwd=PROJECT / "cmake/pip").strip()
    with tarfile.open(folder / name) as archive:
        archive.extractall(folder)
    tree = folder / name.removesuffix(".tar.gz")
    git = ["git", "-C", tree, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Sources"]):
        run(*git, *words)
    return tree


@pytest.fixture
def venv(tmp_path):
    """It has the system's pip and NumPy."""
    run(PYTHON, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "a venv")
    return tmp_path / "a venv"


def pip(venv, *words, options=(), status=0, **variables):
    options = [*options, *(f"-D{name}={cached(name)}" for name in FOLLOWED),
               f"-DCMAKE_CXX_COMPILER_LAUNCHER={Path(__file__).with_name('reuse_object.sh')}"]
    return run(venv / "bin/python", "-m", "pip", "--no-cache-dir", *words, status=status,
               env={**os.environ, "PIP_NO_INDEX": "1", "CMAKE_ARGS": shlex.join(options),
                    "OBJECTS_FROM": str(BUILD), **variables})


def compile_commands(build):
    source = (build / "lib/aicsim-checkout.txt").read_text().strip()
    return {entry["command"].replace(str(build), "BUILD").replace(source, "SOURCE")
            for entry in json.loads((build / "compile_commands.json").read_text())}


def test_it_installs_works_and_uninstalls(sources, venv, user, tmp_path):
    before = {file for file in venv.rglob("*") if not file.is_dir()}
    build = tmp_path / "build"
    pip(venv, "install", f"git+{sources.as_uri()}", f"--config-settings=build-dir={build}")
    assert compile_commands(build) - compile_commands(BUILD) == set()
    shutil.rmtree(build)

    user.try_the_product(venv, venv / "bin", ["python"])
    assert "--project" in user.run("aicsim-c++", "--help")

    # The command starts the environment's own Python.
    (user.home / "twice.py").write_text("import sys; raise ValueError(f'in {sys.prefix}.')")
    (user.home / "twice.yaml").write_text(PYTHON_KERNEL_JOB)
    assert f"in {venv}." in user.run("aicsim", "run", "twice.yaml", status=2)

    pip(venv, "uninstall", "--yes", "aicsim")
    assert {file for file in venv.rglob("*") if not file.is_dir()} == before


def test_what_is_missing_is_named_as_debian_does(sources, venv, tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("CLI11", "pybind11")]
    message = pip(venv, "install", sources, options=hidden, status=1)
    assert "sudo apt-get install libcli11-dev pybind11-dev\n" in message

    message = pip(venv, "install", sources, status=1, PATH=str(tmp_path), CXX="")
    assert "sudo apt-get install cmake ninja-build g++\n" in message
