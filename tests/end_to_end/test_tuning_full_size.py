"""Runs the commands of docs/tuning.md, and a part of the study behind its figures."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from conftest import EXAMPLES, PROGRAM, PROJECT

MANUAL = (PROJECT / "docs/tuning.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.S | re.M)


def run_script(shell, script, **variables):
    path = f"{Path(PROGRAM).parent}:{os.environ['PATH']}"
    done = subprocess.run(["bash", "-ec", script], cwd=shell.folder, capture_output=True, text=True,
                          env={**os.environ, "PATH": path, "HOME": str(shell.folder), **variables})
    assert done.returncode == 0, script + done.stderr
    return done.stdout


def test_the_walk_through(shell):
    shell.aicsim("examples")
    job, bank = blocks("yaml")
    assert yaml.safe_load(job) == yaml.safe_load((EXAMPLES / "tune_mat_mul.yaml").read_text())
    printed = [run_script(shell, script) for script in blocks("sh")]
    assert "10 run" in printed[1] and "20 reused" in printed[1]
    best, banked, default = (shell.summary(f"out/{name}")["cycles"]
                             for name in ("best", "banked", "default"))
    assert best == banked < default
    with open(shell.folder / "out/sweep/cases.csv") as file:
        slow, fast = (int(case["cycles"]) for case in csv.DictReader(file))
    assert slow > fast

    merged = shell.files("out/tune_softmax")["trials.csv"]
    shutil.rmtree(shell.folder / "out/tune_softmax")
    for task in "12":
        run_script(shell, blocks("bash")[0], SLURM_ARRAY_TASK_ID=task, SLURM_ARRAY_TASK_COUNT="2")
    run_script(shell, re.search("--wrap '(.*)'", MANUAL)[1])
    assert shell.files("out/tune_softmax")["trials.csv"] == merged

    shell.write("bank.yaml", bank)
    job = "op: Softmax\ninputs: {x: {shape: [600, 333], dtype: float16}}"
    assert "from the bank" in shell.run(job, "--bank", "bank.yaml").stdout


def study(*words):
    done = subprocess.run([sys.executable, PROJECT / "tests/benchmarks/tuning_study.py", *words,
                           "--build", Path(PROGRAM).parents[1]], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_guided_search_comes_within_2_percent_of_the_best():
    assert " of 1 found the best" in study("search", "Softmax 600x333")


def test_the_defaults_are_within_10_percent_of_tuned():
    assert "all        geometric mean" in study("defaults", "--shapes=4", "--trials=12")
