"""What an earlier aicsim stored still opens. That release wrote released/, so never remake it."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM

MY_ADD = "op: MyAdd\ninputs: {x1: x.npy, x2: x.npy}\n"


@pytest.fixture
def old(shell):
    shutil.copytree(Path(__file__).parent / "released", shell.folder, dirs_exist_ok=True)
    return shell


def test_a_run_folder_is_compared_run_again_and_replaced(old):
    old.aicsim("run", "run/kernel.yaml", "-o", "out")
    assert old.output("y").tobytes() == old.output("y", "run").tobytes()
    assert f"{old.summary('run')['cycles']:,}" in old.aicsim("diff", "run", "out").stdout
    old.aicsim("run", "job.yaml", "-o", "run", "--timing-only")
    assert not [name for name in old.files("run") if ".bak" in name or ".npy" in name]


def test_a_tuning_folder_and_its_bank_are_used(old):
    old.aicsim("run", "tuning/best.yaml", "-o", "best")
    banked = old.aicsim("run", "job.yaml", "-o", "out", "--bank", "bank.yaml")
    assert "from the bank" in banked.stdout
    assert old.summary()["tiling"] == old.summary("best")["tiling"]
    before = old.files("tuning")
    old.aicsim("tune", "job.yaml", "-o", "tuning", "--trials", "3", "--no-trace")
    after = old.files("tuning")
    assert after.keys() == before.keys()
    assert after["journal.jsonl"].startswith(before["journal.jsonl"])
    # The chip's figures have changed since.
    assert json.loads(after["tuning.json"])["trials_reused"] == 0


def adds(shell, job=MY_ADD):
    np.save(shell.folder / "x.npy", np.float16([1, 2, 3]))
    done = shell.run(job)
    [output] = (shell.folder / "out/outputs").iterdir()
    assert np.load(output).tolist() == [2, 4, 6]
    return done.stderr


def test_a_python_package_runs_and_is_removed(old, monkeypatch):
    monkeypatch.setenv("AICSIM_OPP_PATH", str(old.folder / "opp"))
    assert adds(old) == ""
    old.aicsim("uninstall", "my_add")
    assert old.files("opp").keys() == {"vendors/config.ini"}


def test_a_library_for_another_interface_is_rebuilt_once(shell, opp, monkeypatch):
    monkeypatch.setenv("AICSIM_CACHE", str(shell.folder / "cache"))
    monkeypatch.setenv("AICSIM_CXXFLAGS", "-O0")
    shell.aicsim("new", "MyAdd", "--language", "cpp")
    sources = {"src/my_add.cpp": '#include "name.h"\n' + (shell.folder / "my_add/src/my_add.cpp")
               .read_text().replace('.name = "MyAdd"', ".name = kName"),
               "include/name.h": "constexpr auto kName = NAME;\n",
               "src/add.cpp": "#error this is another library's\n"}
    # It stands for a library of version 1, none of whose code may run.
    stub = shell.write("my_add.cpp", 'extern "C" const unsigned long aicsim_package_interface[] = '
                                     "{1, 0};\nstatic int crash = (__builtin_trap(), 0);\n")
    subprocess.run(["c++", "-shared", "-fPIC", stub, "-o", shell.folder / "old.so"], check=True)
    with zipfile.ZipFile(shell.folder / "old.zip", "w") as archive:
        archive.write(shell.folder / "old.so", "vendors/old/aicsim/lib/libold.so")
        for name, text in {
            **{f"sources/{name}": text for name, text in sources.items()},
            "lib/libold.so.defines": 'NAME="MyAdd"\n',
            "package.json": '{"format_version": 1, "prototypes": {"MyAdd": '
                            '{"source": "aicsim/lib/libold.so", "aliases": []}}}'}.items():
            archive.writestr(f"vendors/old/aicsim/{name}", text)

    with monkeypatch.context() as patch:
        patch.setenv("AICSIM_CXX", "no-such-c++")
        errors = shell.aicsim("install", "old.zip", status=2).stderr
    assert "built for version 1" in errors and "'no-such-c++' is not on PATH" in errors

    installers = [subprocess.Popen([PROGRAM, "install", "-q", "old.zip"], cwd=shell.folder,
                                   stderr=subprocess.PIPE, text=True) for _ in range(2)]
    notes = "".join(installer.communicate()[1] for installer in installers)
    assert [installer.returncode for installer in installers] == [0, 0], notes
    assert notes.count("rebuilding libold.so of the package old") == 1
    monkeypatch.setenv("AICSIM_CXX", "no-such-c++")
    assert adds(shell) == ""

    monkeypatch.delenv("AICSIM_CXX")
    (opp / "vendors/old/aicsim/sources/src/my_add.cpp").write_text("\n#error too old\n")
    errors = shell.aicsim("ops", "MyAdd", status=2).stderr
    assert "rebuilding it failed" in errors and "my_add.cpp:2" in errors
