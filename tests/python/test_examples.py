"""The examples of the manual's pages on Python run as they are printed."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from conftest import PROJECT
from samples import AXPY


def examples(page, language="python"):
    text = (PROJECT / "docs" / page).read_text()
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.S))


@pytest.mark.parametrize("page", ["python.md", "python-extensions.md"])
def test_a_pages_examples_run(folder, page):
    assert "assert" in examples(page)
    exec(compile(examples(page), page, "exec"), {})


def test_the_tbe_file_runs_from_its_job(command, write):
    write("axpy.py", examples("tbe.md"))
    write("job.yaml", examples("tbe.md", "yaml"))
    command("run", "job.yaml", "-o", "out", "--set", "inputs.x.fill=4", "--set", "inputs.y.fill=1")
    [output] = Path("out/outputs").iterdir()
    assert (np.load(output) == 3).all()


def test_the_unit_test_runs_under_the_command(command, write):
    write("impl/axpy.py", AXPY)
    write("test_axpy_impl.py", examples("unit-tests.md"))
    command("test", ".", "-o", "out")
    report = json.load(open("out/ut/ut_report.json"))
    assert (report["passed"], report["mode"]) == (2, "Simulator_TMModel") and report["coverage"]

    write("impl/axpy.py", AXPY.replace("vadd", "vsub"))
    done = command("test", "test_axpy_impl.py", "--mode", "Simulator_Function", status=1)
    assert "Axpy_static_doubles: z: " in done.stderr
    write("test_axpy_impl.py", examples("unit-tests.md") + "ut_case.add_cases()\n")
    assert "AttributeError" in command("test", "test_axpy_impl.py", status=2).stderr
