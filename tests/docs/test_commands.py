"""Runs the commands of the manual and of --help, each page's in order in a folder of its own.

A `sh` block is run unless the line before it is `<!-- run by FILE -->`, which names the test that
does, or `<!-- not run: REASON -->`.
"""

import os
import re
import shlex
import subprocess

import numpy as np
import onnx
import pytest
from onnx import helper
from pages import PAGES, PROGRAM, PROJECT, blocks, commands, printed

BUILD = PROGRAM.parents[1]
RUN_ELSEWHERE = {"tutorial.md": "tests/end_to_end/test_tutorial_full_size.py",
                 "tuning.md": "tests/end_to_end/test_tuning_full_size.py"}
SHELLS = ("sh", "bash", "shell", "console")
MOST_NOT_RUN = 8


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def run(tmp_path, cache):
    """In a folder like a checkout, with the examples and the files that stand for the reader's."""
    for name in ("configs", "kernels", "tests"):
        (tmp_path / name).symlink_to(PROJECT / name)
    (tmp_path / "build").symlink_to(BUILD)
    printed("examples", tmp_path / "examples")
    np.save(tmp_path / "image.npy", np.ones((1, 3, 8, 8), np.float32))
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", 3, 8, 8])
            for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "model", [x], [y])
    onnx.save(helper.make_model(graph), str(tmp_path / "model.onnx"))

    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("AICSIM", "ASCEND", "XDG"))}
    environment |= {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "HOME": str(tmp_path),
                    "EDITOR": "true", "AICSIM_CACHE": str(cache)}

    def run(script):
        # A line that says so must exit 1, and any other 0.
        script = re.sub(r"^(.*?) +# exits 1.*", r"status=0; \1 || status=$?; [ $status = 1 ]",
                        script, flags=re.M)
        done = subprocess.run(["bash", "-exo", "pipefail", "-c", script], cwd=tmp_path, text=True,
                              env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr

    return run


def is_left_to_ci(line):
    """./dev is what runs this test, and it runs the test programs too."""
    words = shlex.split(line.rstrip("\\"), comments=True)
    if words[:1] == ["./dev"]:
        assert re.search(rf"^  {words[1]} ", (PROJECT / "dev").read_text(), re.M), line
    elif words and words[0].startswith("build/tests/bin/"):
        program = BUILD / words[0].removeprefix("build/")
        if program.exists():
            assert "\n  " in printed(*words[1:], "--gtest_list_tests", program=program), line
    else:
        return False
    return True


def to_run(page):
    return [] if page.name in RUN_ELSEWHERE else [
        block for block in blocks(page, *SHELLS) if not block.mark]


@pytest.mark.parametrize("page", filter(to_run, PAGES), ids=lambda page: page.name)
def test_a_pages_commands_work(run, page):
    run("\n".join(line for block in to_run(page) for line in block.text.splitlines()
                  if not is_left_to_ci(line)))


def test_any_other_block_says_why():
    marks = [block.mark for page in PAGES for block in blocks(page, *SHELLS) if block.mark]
    marks += [f"run by {file}" for file in RUN_ELSEWHERE.values()]
    for mark in marks:
        assert mark.startswith("not run: ") or (PROJECT / mark.removeprefix("run by ")).is_file()
    assert sum(mark.startswith("not run") for mark in marks) <= MOST_NOT_RUN


def examples_in(text):
    lines = text.split("\nExamples:\n")[1].split("\n\n")[0]
    assert "aicsim" in lines
    return lines + "\n"


def test_the_examples_in_the_help_work(run):
    run("".join(examples_in(printed(*words, "--help"))
                for words in [[], *([command] for command in commands())]))


def test_the_examples_in_the_compilers_help_work(run):
    run(examples_in(printed("--help", program=PROGRAM.with_name("aicsim-c++"))))
