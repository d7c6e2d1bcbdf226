"""aicsim tune: the space, the search and its files."""

import csv
import itertools
import shutil

import numpy as np
import pytest
import yaml
from conftest import EXAMPLES

# The default of so small a job is hard to beat, so it is given a poor one.
SOFTMAX = """\
op: Softmax
inputs:
  x: {shape: [96, 200], dtype: float16}
tiling: {cores: 1, buffers: 1, expand: 0, pack: 0, split: 1, tile: 16384}
tune:
  cores: [1, 2, 8, 24]
  buffers: [1, 2]
  outer_tile: {min: 1, max: 16, factor: 4}
"""
MAT_MUL = """\
op: MatMul
inputs:
  x1: {shape: [96, 256], dtype: float16}
  x2: {shape: [256, 160], dtype: float16}
"""
RELU = "op: Relu\ninputs: {x: {shape: [200000], dtype: float32}}\n"
KERNEL = """\
kernel:
  source: add.s
  blocks: 4
  defines: {TILE: 256}
  args: [x1, x2, y, 8192]
inputs:
  x1: {shape: [32768], dtype: float16}
  x2: {shape: [32768], dtype: float16}
outputs:
  y: {shape: [32768], dtype: float16}
"""


def tune(shell, job, *words, out="out", status=0):
    shell.write("job.yaml", job)
    return shell.aicsim("tune", "job.yaml", "-o", out, *words, status=status)


def rows_of(shell, name="out/trials.csv"):
    with open(shell.folder / name, newline="") as file:
        return list(csv.DictReader(file))


def case_of(shell, out="out"):
    return shell.json(f"{out}/tuning.json")["cases"][0]


def cycles_of(shell, job, *words):
    shell.aicsim("run", job, "-o", "ran", "--no-trace", *words)
    return shell.summary("ran")["cycles"]


def with_kernel(shell):
    shutil.copy(EXAMPLES / "hand_written_add.s", shell.folder / "add.s")


@pytest.mark.parametrize("chip, state", [("ascend910b1", "calibrated"),
                                         ("ascend910b4", "not calibrated")])
def test_results_say_whether_the_chip_is_calibrated(shell, chip, state):
    printed = tune(shell, SOFTMAX, "--chip", chip, "--trials", "2").stdout
    assert f"on {chip} ({state})" in printed
    assert case_of(shell)["calibrated"] == (state == "calibrated")
    assert f"on {chip} ({state})" in case_of(shell)["title"]


def test_every_candidate_has_a_row_and_the_fastest_wins(shell):
    printed = tune(shell, SOFTMAX, "--no-prune").stdout
    default, *rows = rows_of(shell)
    assert {(row["cores"], row["buffers"], row["outer_tile"]) for row in rows} == set(
        itertools.product(["1", "2", "8", "24"], ["1", "2"], ["1", "4", "16"]))
    assert {row["tile"] for row in rows} == {"16384"}
    assert int(default["cycles"]) == cycles_of(shell, "job.yaml")
    for row in rows[::7]:
        knobs = [f"--set=tiling.{knob}={row[knob]}" for knob in ("cores", "buffers", "outer_tile")]
        assert int(row["cycles"]) == cycles_of(shell, "job.yaml", "--timing-only", *knobs)
    least = min(int(row["cycles"]) for row in rows)
    assert least < int(default["cycles"]) / 1.5
    assert cycles_of(shell, "out/best.yaml") == least == case_of(shell)["best"]["cycles"]
    assert f"{least:,} cycles" in printed and "against the reference" in printed


def test_slow_runs_are_skipped_or_stopped_and_the_winner_is_the_same(shell):
    job = SOFTMAX.replace("[1, 2, 8, 24]", "[1, 4, 6, 8, 12]")
    tune(shell, job, "--no-prune", "--no-trace", out="whole")
    tune(shell, job, "--margin", "0", "--no-trace")
    assert {"ok", "pruned", "stopped"} == {row["status"] for row in rows_of(shell)[1:]}
    assert shell.files()["best.yaml"] == shell.files("whole")["best.yaml"]


def test_the_answer_is_the_same_for_any_number_of_workers(shell):
    for workers in "1", "5":
        tune(shell, MAT_MUL, "--trials", "16", "-j", workers, out=workers)
    for name in "trials.csv", "best.yaml", "report.html":
        assert shell.files("1")[name] == shell.files("5")[name]
    assert case_of(shell, "1")["search"] == "guided"
    rows = rows_of(shell, "1/trials.csv")
    assert len(rows) == 16 and "rejected" not in {row["status"] for row in rows}


def test_a_budget_of_seconds_ends_the_search_with_a_verified_winner(shell):
    assert "until time ran out" in tune(shell, MAT_MUL, "--seconds", "0.01", "--no-trace").stdout
    assert case_of(shell)["best"]["verified_against"] == "the reference"


def test_the_algorithm_is_a_knob(shell):
    job = """\
op: BatchNorm
inputs:
  x: {shape: [2, 8, 8, 8], dtype: float32}
  scale: {shape: [8], dtype: float32}
  offset: {shape: [8], dtype: float32}
attrs: {data_format: NCHW}
tiling: {cores: 2, buffers: 2, outer_tile: 4, expand: 0, pack: 0}
"""
    tune(shell, job, "--trials", "6", "--no-trace")
    assert {row["algorithm"] for row in rows_of(shell)} == {"resident", "streamed"}
    tune(shell, job + "tune: {algorithm: [Streamed]}", "--trials", "6", "--no-trace")
    assert {row["algorithm"] for row in rows_of(shell)[1:]} == {"streamed"}


def test_what_does_not_fit_is_rejected_with_its_reason(shell):
    tune(shell, RELU + "tune: {cores: [2, 99], buffers: 2, tile: [4096, 65536]}", "--no-trace")
    rows = {(row["cores"], row["tile"]): row for row in rows_of(shell)[1:]}
    assert [key for key, row in rows.items() if row["status"] != "rejected"] == [("2", "4096")]
    assert "UB" in rows["2", "65536"]["reason"] and rows["2", "65536"]["cycles"] == ""
    assert "from 1 to 48" in rows["99", "4096"]["reason"]


@pytest.mark.parametrize("budget", ["--exhaustive", "--trials=1", "--seconds=0.001"])
def test_the_winner_keeps_to_the_lists_even_if_the_default_is_faster(shell, budget):
    done = tune(shell, RELU + "tune: {cores: [1, 2], buffers: 1, tile: 512}", budget, "--no-trace",
                "--bank", "bank.yaml")
    assert "warning: the default is faster" in done.stderr and "0 new or faster" in done.stdout
    tiling = yaml.safe_load(shell.files()["best.yaml"])["tiling"]
    assert tiling["cores"] in (1, 2) and (tiling["buffers"], tiling["tile"]) == (1, 512)
    default, *rows = rows_of(shell)
    least = min(int(row["cycles"]) for row in rows if row["status"] == "ok")
    assert default["status"] == "baseline" and int(default["cycles"]) < least
    assert case_of(shell)["best"]["cycles"] == least


def test_a_candidate_that_compiles_as_an_unlisted_default_does_can_win(shell):
    job = "op: Relu\ninputs: {x: {shape: [64], dtype: float32}}\ntune: {tile: 4096}"
    assert tune(shell, job, "--trials=3", "--no-trace").stderr == ""
    case = case_of(shell)
    assert not case["default_is_listed"] and case["best"]["knobs"]["tiling.tile"] == 4096
    assert case["best"]["cycles"] <= case["default"]["cycles"]


def test_names_and_values_stay_text(shell):
    with_kernel(shell)
    name = "=</script><b>&"
    job = KERNEL + f"tune: {{TILE: [256, '{name}'], chip.name: ['{name}']}}"
    tune(shell, job)
    odd, = (row for row in rows_of(shell) if row["status"] == "rejected")
    assert name in odd["TILE"] and name in odd["chip.name"]
    assert not any(cell.startswith("=") for cell in odd.values())
    assert b"</script><b>" not in shell.files()["report.html"]


def test_a_warm_job_is_cut_off_by_its_second_launch_only(shell):
    tune(shell, SOFTMAX + "l2: warm", "--no-prune", "--no-trace", out="whole")
    tune(shell, SOFTMAX + "l2: warm", "--margin", "0", "--no-trace")
    assert case_of(shell)["best"] == case_of(shell, "whole")["best"]


def test_best_yaml_runs_from_any_folder(shell):
    (shell.folder / "data").mkdir()
    np.save(shell.folder / "data/x.npy", np.ones((8, 500), np.float16))
    shell.write("data/small.yaml", "extends: ascend910b1\ncores: {vector: {count: 4}}")
    shell.write("data/job.yaml", "op: Relu\nchip: small.yaml\ninputs: {x: x.npy}")
    shell.aicsim("tune", "data/job.yaml", "--trials", "4", "--no-trace")
    shell.write("far/away/moved.yaml", (shell.folder / "out/job/best.yaml").read_text())
    shell.aicsim("run", "away/moved.yaml", "-o", "../ran", cwd="far")
    assert shell.summary("ran")["chip"] == "small"
    assert shell.summary("ran")["cycles"] == case_of(shell, "out/job")["best"]["cycles"]


def test_shapes_and_chip_figures_are_each_tuned_on_their_own(shell):
    job = """\
op: Add
inputs:
  x1: {shape: [64], dtype: float32}
  x2: {shape: [64], dtype: float32}
tune:
  shapes: [[120000], {x1: [50, 300], x2: [300]}]
  chip.cores.vector.buffers.UB.bytes: [6144, 196608]
  cores: 2
"""
    tune(shell, job, "--trials", "5")
    cases = rows_of(shell, "out/cases.csv")
    assert [(case["inputs.x2.shape"], case["chip.cores.vector.buffers.UB.bytes"])
            for case in cases] == list(itertools.product(["[120000]", "[300]"], ["6144", "196608"]))
    small, large = cases[:2]
    assert 3 * 4 * int(small["tile"]) <= 2 * 6144 < 3 * 4 * int(large["tile"])
    assert int(small["cycles"]) > int(large["cycles"]) == cycles_of(shell, "out/best.yaml")
    for number, case in enumerate(cases, 1):
        assert cycles_of(shell, f"out/best/{number}.yaml") == int(case["cycles"])
    assert {row["case"] for row in rows_of(shell)} == {"1", "2", "3", "4"}


def test_a_job_may_change_figures_of_its_chip(shell):
    shell.write("job.yaml",
                "op: Relu\nchip: ascend310\ninputs: {x: {shape: [9000], dtype: float16}}")
    shell.write("slow.yaml", "extends: ascend310\nhbm: {gb_per_s: 2}")
    slow = cycles_of(shell, "job.yaml", "--chip", "slow.yaml")
    assert cycles_of(shell, "job.yaml") < slow
    assert cycles_of(shell, "job.yaml", "--set", "chip.hbm.gb_per_s=2") == slow
    shutil.copytree(shell.folder / "ran", shell.folder / "kept")
    assert cycles_of(shell, "kept/kernel.yaml") == slow


@pytest.mark.parametrize("reference", ["op: Add\n", ""])
def test_a_kernel_that_is_fast_but_wrong_is_reported_and_not_returned(shell, reference):
    with_kernel(shell)
    done = tune(shell, reference + KERNEL + "tune: {TILE: [256, 4096, 65536], blocks: [2, 4]}",
                "--no-trace")
    rows = {(row["TILE"], row["blocks"]): row for row in rows_of(shell)}
    assert rows["4096", "2"]["status"] == "wrong" and "blocks=2 TILE=4096: wrong" in done.stderr
    assert rows["65536", "4"]["status"] == "rejected" and "add.s:" in rows["65536", "4"]["reason"]
    best = yaml.safe_load(shell.files()["best.yaml"])["kernel"]
    assert (best["blocks"], best["defines"]) == (4, {"TILE": 4096})
    assert ("the reference" if reference else "the default's outputs") in done.stdout
    assert cycles_of(shell, "out/best.yaml") == int(rows["4096", "4"]["cycles"])


def test_knobs_can_move_together(shell):
    with_kernel(shell)
    tune(shell, "op: Add\n" + KERNEL + "tune:\n  blocks, args.3: [[2, 16384], [16, 2048]]\n",
         "--no-trace", "--no-prune")
    assert [(row["blocks"], row["kernel.args.3"], row["status"]) for row in rows_of(shell)] == [
        ("4", "8192", "baseline"), ("2", "16384", "ok"), ("16", "2048", "ok")]


def test_a_race_fails_its_trial(shell):
    source = (EXAMPLES / "hand_written_add.s").read_text()
    source = source.replace("    wait_flag MTE3, MTE2, 0", "    mov r9, WAIT\n    beq r9, 0, on\n"
                            "    set_flag MTE3, MTE2, 0\n    wait_flag MTE3, MTE2, 0\non:")
    source = source.replace("    set_flag MTE3, MTE2, 0\n\n", "")
    shell.write("add.s", source.replace(".equ A, 0", ".equ WAIT, 1\n.equ A, 0"))
    tune(shell, "op: Add\n" + KERNEL + "tune: {WAIT: [0, 1]}", "--no-trace")
    racy = next(row for row in rows_of(shell) if row["WAIT"] == "0")
    assert racy["status"] == "failed" and racy["reason"].startswith("race")


def test_a_kernel_that_branches_on_its_results_is_timed_with_values(shell):
    shell.write("k.s", """\
.equ N, 1
    vector_dup.s32 0, N
    set_flag V, S, 0
    wait_flag V, S, 0
    ld_ub.s32 r1, 0
again:
    sub r1, r1, 1
    bne r1, 0, again
""")
    shell.write("job.yaml", "kernel: {source: k.s, defines: {N: 50}}\ntune: {N: [10, 30]}")
    assert "with values" in shell.aicsim("run", "job.yaml", "--timing-only", status=2).stderr
    assert "checkers only" in shell.aicsim("tune", "job.yaml", "-o", "out").stdout
    assert case_of(shell)["best"]["knobs"] == {"kernel.defines.N": 10}


def test_with_no_correct_candidate_it_exits_1_and_leaves_no_best(shell):
    with_kernel(shell)
    job = "op: Add\n" + KERNEL + "tune: {TILE: [256, 512]}"
    tune(shell, job, "--no-trace")
    done = tune(shell, job, "--set", "kernel.blocks=2", status=1)
    assert "no candidate runs correctly" in done.stderr
    assert "best.yaml" not in shell.files() and "report.html" in shell.files()


@pytest.mark.parametrize("block, words", [
    ("{coers: [1, 2]}", ["job.yaml:3:", "unknown knob 'coers'", "did you mean 'cores'"]),
    ("{tiling.tile_m: [16]}", ["unknown knob 'tile_m' of Relu"]),
    ("{cores: []}", ["tune.cores", "the range is empty"]),
    ("{cores: }", ["the range is empty"]),
    ("{cores: {min: 8, max: 4}}", ["the range is empty", "min 8 is above max 4"]),
    ("{cores: {min: 1, max: 4, step: 0}}", ["tune.cores.step", "above 0"]),
    ("{cores: {min: 1, mx: 4}}", ["did you mean 'max'"]),
    ("{cores: [1.5]}", ["whole numbers"]),
    ("{cores: 1, tiling: {cores: 2}}", ["given twice"]),
    ("{algorithm: [fast]}", ["no algorithm 'fast'"]),
    ("{chip.l2.byts: [1024]}", ["job.yaml:3:", "did you mean 'bytes'"]),
    ("{shapes: []}", ["the list is empty"]),
    ("{shapes: [{z: [4]}]}", ["no tensor 'z'"]),
    ("[cores]", ["job.yaml:3:"]),
    ("{tile: [65536, 99999], buffers: 2}", ["nothing in the space fits", "UB"]),
    ("{tile: {min: 65000, max: 65120, step: 1}}", ["nothing in the space fits", "UB"]),
    ("{cores: [0, 49]}", ["nothing in the space fits", "from 1 to 48"]),
])
def test_a_bad_space_exits_2_and_says_why(shell, block, words):
    done = tune(shell, f"{RELU}tune: {block}", status=2)
    assert all(word in done.stderr for word in words), done.stderr
    assert not (shell.folder / "out/best.yaml").exists()


@pytest.mark.parametrize("block, words", [
    ("", "only the knobs that you name"),
    ("tune: {TIEL: [128]}", "unknown knob 'TIEL'; did you mean 'TILE'"),
    ("tune: {kernel.args.7: [1]}", "unknown knob"),
    ("tune: {TILE: [65536]}", "nothing in the space fits"),
])
def test_a_bad_space_of_a_kernel_exits_2(shell, block, words):
    with_kernel(shell)
    assert words in tune(shell, KERNEL + block, status=2).stderr


@pytest.mark.parametrize("words, cause", [
    (["--shard", "0/2"], "K from 1 to N"), (["--shard", "3"], "K/N"),
    (["--trials", "0"], "--trials"), (["--seconds", "-1"], "above 0"),
    (["--exhaustive"], "too many for --exhaustive"),
])
def test_bad_options_exit_2(shell, words, cause):
    assert cause in tune(shell, MAT_MUL, *words, status=2).stderr
