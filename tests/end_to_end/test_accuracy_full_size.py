"""The built-in chip against the published kernels. The limits are today's errors, rounded up."""

import csv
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
