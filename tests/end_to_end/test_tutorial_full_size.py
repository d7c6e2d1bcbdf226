"""Follows docs/tutorial.md, with an aicsim that was installed and then moved."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, PROJECT

BUILD = Path(PROGRAM).parents[1]
SECTIONS = {"python": "In Python", "cpp": "In C++"}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved here")


def steps(language):
    text = (PROJECT / "docs/tutorial.md").read_text()
    for section in re.split(r"^## ", text, flags=re.M):
        if section.split("\n")[0] not in set(SECTIONS.values()) - {SECTIONS[language]}:
            yield from re.findall(r"^```(\w+)\n(.*?)^```", section, flags=re.M | re.S)


def apply_diff(folder, diff):
    for part in diff.split("+++ ")[1:]:
        name, *lines = part.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
        file = folder / name.strip()
        assert file.read_text().count(old) == 1, old
        file.write_text(file.read_text().replace(old, new))


def test_the_prefix_needs_neither_the_checkout_nor_the_build(prefix):
    for file in prefix.rglob("*"):
        assert not file.is_symlink(), file
        if file.suffix in (".cmake", ".h", ".py", ".txt", ".in"):
            assert str(PROJECT) not in file.read_text() and str(BUILD) not in file.read_text(), file
    for file in [*(prefix / "bin").iterdir(), *prefix.rglob("*.so")]:
        libraries = subprocess.run(["ldd", file], capture_output=True, text=True).stdout
        assert str(BUILD) not in libraries and "not found" not in libraries, file
    for header in (prefix / "include/aicsim").rglob("*.h"):
        for name in re.findall(r'^#include "(.*)"', header.read_text(), flags=re.M):
            assert (prefix / "include/aicsim" / name).exists() or not (PROJECT / name).exists()
    assert not (prefix / "include/aicsim/cores").exists()


@pytest.mark.parametrize("language", SECTIONS)
def test_the_tutorial(language, prefix, shell):
    environment = {**os.environ, "HOME": str(shell.folder / "home"), "XDG_DATA_HOME": "",
                   "AICSIM_OPP_PATH": "", "PYTHONPATH": "", "CMAKE_BUILD_TYPE": "Unoptimised"}
    folder = shell.folder
    for kind, block in steps(language):
        if kind == "json":
            shell.write("axpy.json", block)
        if kind == "diff":
            apply_diff(folder, block)
        for line in block.splitlines() if kind == "sh" else []:
            program, *words = shlex.split(line, comments=True)
            if program == "cd":
                folder /= words[0]
                continue
            done = subprocess.run([prefix / "bin" / program, *words], cwd=folder, env=environment,
                                  capture_output=True, text=True, timeout=400)
            assert done.returncode == line.endswith("# exits 1"), line + done.stdout + done.stderr
            assert "warning" not in done.stderr

    assert (folder / "out/ut/junit.xml").read_text().count("<testcase ") >= 3
    entries = shell.json("axpy/out/st/st_report.json")["report_list"]
    assert [entry["package"] for entry in entries] == [
        str(shell.folder / "home/.local/share/aicsim/opp/vendors/axpy")] * 2
    case = folder / "out/st/st" / entries[1]["case_name"]
    x, y = (np.fromfile(case / f"inputs/{name}.bin", "float32") for name in "xy")
    np.testing.assert_array_equal(np.load(case / "outputs/z.npy").ravel(), 2 * x + y)

    assert json.loads((folder / "out/best/summary.json").read_text())["reference"]["passed"]
    assert "vaxpy(total" in (folder / "out/best/report.html").read_text()
    if language == "cpp":
        assert f"aicsim_DIR:UNINITIALIZED={prefix}" in (folder / "build/CMakeCache.txt").read_text()
