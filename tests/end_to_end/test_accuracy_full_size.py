"""The built-in chip against the published kernels. The limits are today's errors, rounded up."""

import csv
import json
import statistics

from conftest import PROJECT


def test_the_published_kernels_keep_their_errors(shell):
    shell.aicsim("calibrate", PROJECT / "configs" / "calibration" / "timings.csv", "-o", "out")
    rows = list(csv.DictReader((shell.folder / "out" / "errors.csv").read_text().splitlines()))
    tasks = {row["name"]: row for row in rows if row["time"] == "task_us"}
    sizes = [abs(float(row["error_percent"])) for row in tasks.values()]
    assert len(sizes) == 19 and statistics.median(sizes) <= 2 and max(sizes) <= 8
    assert statistics.median(abs(float(row["error_percent"])) for row in rows
                             if row["time"] != "task_us") <= 10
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
    "arithmetic": ({"op": "Gelu", "chip": "ascend910b2",
                    "inputs": {"x": tensor([4096, 4096], "bfloat16")}}, 62.32, 20),
}


def test_operators_that_the_hardware_bounds_keep_their_errors(shell):
    lines = ["job,task_us"]
    for name, (job, measured, _) in OPERATORS.items():
        (shell.folder / f"{name}.yaml").write_text(json.dumps(job))
        lines.append(f"{name}.yaml,{measured}")
    (shell.folder / "times.csv").write_text("\n".join(lines))
    shell.aicsim("calibrate", "times.csv", "-o", "out")
    rows = list(csv.DictReader((shell.folder / "out" / "errors.csv").read_text().splitlines()))
    for row, (_, _, limit) in zip(rows, OPERATORS.values(), strict=True):
        assert abs(float(row["error_percent"])) <= limit, row
