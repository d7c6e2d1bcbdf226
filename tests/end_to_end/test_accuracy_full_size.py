"""The built-in chip against the published kernels. The limits are today's errors, rounded up.

AICSIM_MEASUREMENTS names a folder with the tables that the scripts of tests/accuracy/ read.
"""

import csv
import json
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import PROGRAM, PROJECT

TABLES = Path(os.environ.get("AICSIM_MEASUREMENTS", PROJECT.parent / "shared/measurements"))
needs_tables = pytest.mark.skipif(not TABLES.is_dir(), reason=f"there are no tables in {TABLES}")


def run_script(name, *words):
    return subprocess.run([sys.executable, "-B", PROJECT / "tests/accuracy" / name, *words],
                          check=True, capture_output=True, text=True).stdout


def errors_in(shell, timings):
    shell.aicsim("calibrate", timings, "-o", "out")
    return list(csv.DictReader((shell.folder / "out" / "errors.csv").read_text().splitlines()))


def test_the_published_kernels_keep_their_errors(shell):
    rows = errors_in(shell, PROJECT / "configs" / "calibration" / "timings.csv")
    tasks = {row["name"]: row for row in rows if row["time"] == "task_us"}
    sizes = [abs(float(row["error_percent"])) for row in tasks.values()]
    assert len(sizes) == 19 and statistics.median(sizes) <= 2 and max(sizes) <= 8
    assert statistics.median(abs(float(row["error_percent"])) for row in rows
                             if row["time"] != "task_us") <= 5
    fixpipe = [float(row["error_percent"]) for row in rows if row["time"] == "fixpipe_us"]
    assert fixpipe == pytest.approx([0, 0], abs=3)
    # Every step that gains more than 3% on silicon.
    for steps in ("add_1core add_small add_large", "add_db add_db_nol2",
                  "copy_ub_row copy_ub_tile64", "copy_ub_odd copy_ub_tile64",
                  "copy_ub_same copy_ub_stagger", "copy_l1_odd copy_l1_tile256",
                  "copy_ub_again copy_l1_sliced", "add_scalar add_1core"):
        times = [float(tasks[name]["simulated_us"]) * (64 if name == "add_scalar" else 1)
                 for name in steps.split()]
        assert all(after < 0.97 * before for before, after in zip(times, times[1:])), steps


def tensor(shape, dtype):
    return {"shape": shape, "dtype": dtype}


# Each has a job, its published time and a limit in percent. docs/accuracy.md names the sources.
OPERATORS = {
    "product": ({"op": "MatMul", "attrs": {"transpose_x2": True},
                 "inputs": {"x1": tensor([4096, 1536], "float16"),
                            "x2": tensor([12288, 1536], "float16")}}, 495.83, 15),
    "writes alone": ({"op": "BroadcastTo", "attrs": {"shape": [544404480]},
                      "inputs": {"x": tensor([1], "float16")}}, 607.98, 10),
    "reads alone": ({"op": "Sigmoid", "chip": "ascend910b2",
                     "inputs": {"x": tensor([2, 3, 17, 1024, 101], "float32")}}, 36.14, 10),
    "reads and writes": ({"op": "Maximum", "chip": "ascend910b2",
                          "inputs": {"x1": tensor([363, 367, 373], "float16"),
                                     "x2": tensor([363, 367, 373], "float16")}}, 188.04, 10),
    "arithmetic": ({"op": "Gelu", "chip": "ascend910b2", "attrs": {"approximate": "tanh"},
                    "inputs": {"x": tensor([4096, 4096], "bfloat16")}}, 62.32, 15),
}


def test_operators_that_the_hardware_bounds_keep_their_errors(shell):
    lines = ["job,task_us"]
    for name, (job, measured, _) in OPERATORS.items():
        (shell.folder / f"{name}.yaml").write_text(json.dumps(job))
        lines.append(f"{name}.yaml,{measured}")
    (shell.folder / "times.csv").write_text("\n".join(lines))
    for row, (_, _, limit) in zip(errors_in(shell, "times.csv"), OPERATORS.values(), strict=True):
        assert abs(float(row["error_percent"])) <= limit, row


@needs_tables
def test_single_instructions_keep_their_errors():
    text = run_script("instructions.py", PROGRAM, TABLES)
    tables = re.findall(r"median ([\d.]+)% of (\d+) rows; (\d+) over", text)
    assert [int(rows) for _, rows, _ in tables] == [2559, 8, 64, 166]
    assert all(float(median) <= 0.5 for median, _, _ in tables), text
    assert sum(int(far) for _, _, far in tables) <= 216, text


@needs_tables
@pytest.mark.parametrize("name, count, limit", [("products", 22, 18), ("singles", 85, 20),
                                                ("streams", 22, 5)])
def test_the_vendors_operators_keep_their_errors(shell, name, count, limit):
    run_script("operators.py", TABLES / "ops_910b.csv", shell.folder)
    sizes = [abs(float(row["error_percent"])) for row in errors_in(shell, f"{name}.csv")]
    assert len(sizes) == count and statistics.median(sizes) <= limit
