"""aicsim tune: interruptions, shards and banks."""

import os
import pty
import resource
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from conftest import PROGRAM
from test_tune import MAT_MUL, SOFTMAX, case_of, cycles_of, tune

GUIDED = ["--trials", "16", "--no-trace"]


def start(shell, *words, **options):
    return subprocess.Popen([PROGRAM, "tune", *words], cwd=shell.folder, stdout=subprocess.PIPE,
                            **{"stderr": subprocess.PIPE, "text": True, **options})


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def lines_in(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def assert_goes_on_as_if_undisturbed(shell, least_reused):
    tune(shell, MAT_MUL, *GUIDED)
    counts = shell.json("out/tuning.json")
    assert counts["trials_reused"] >= least_reused
    assert counts["trials_reused"] + counts["trials_run"] == 16
    tune(shell, MAT_MUL, *GUIDED, out="undisturbed")
    files, undisturbed = shell.files(), shell.files("undisturbed")
    assert files.keys() == undisturbed.keys()
    assert all(files[name] == undisturbed[name] for name in ("trials.csv", "best.yaml"))


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_goes_on_after_a_signal(shell, blow):
    shell.write("job.yaml", MAT_MUL)
    tuner = start(shell, "job.yaml", "-o", "out", "--trials", "100000", "-j2", "--no-trace",
                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: lines_in(shell.folder / "out/trials.csv") > 6)
    workers = Path(f"/proc/{tuner.pid}/task/{tuner.pid}/children").read_text().split()
    tuner.send_signal(blow)
    errors = tuner.communicate()[1]
    assert tuner.returncode == -blow and ("goes on from where" in errors) == (blow == signal.SIGINT)
    assert len(workers) == 2
    wait_until(lambda: not any(map(is_running, workers)))
    assert_goes_on_as_if_undisturbed(shell, 6)


def test_the_same_command_goes_on_after_a_full_disk(shell):
    shell.write("job.yaml", MAT_MUL)
    done = shell.aicsim("tune", "job.yaml", "-o", "out", *GUIDED, status=2,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2500, 2500)))
    assert "cannot write the trials here" in done.stderr
    assert not shell.files()["journal.jsonl"].endswith(b"\n")
    assert_goes_on_as_if_undisturbed(shell, 4)


def test_trials_are_reused_only_for_the_same_job(shell):
    def reused(job, *words):
        tune(shell, job, "--no-trace", *words)
        return shell.json("out/tuning.json")["trials_reused"]

    assert reused(SOFTMAX.replace("[1, 2, 8, 24]", "[8]")) == 0
    assert reused(SOFTMAX) >= 4
    assert reused(SOFTMAX, "--fresh") == 0
    assert reused(SOFTMAX, "--set", "chip.hbm.latency=500") == 0


def test_a_trials_csv_of_the_users_own_is_kept(shell):
    shell.write("out/trials.csv", "mine")
    assert "trials.csv.bak" in tune(shell, MAT_MUL, "--trials", "1", "--no-trace").stderr
    assert shell.files()["trials.csv.bak"] == b"mine"


def test_a_terminal_sees_the_best_so_far(shell):
    shell.write("job.yaml", MAT_MUL)
    ours, theirs = pty.openpty()
    tuner = start(shell, "job.yaml", "--trials", "100000", "-j1", stderr=theirs)
    os.close(theirs)
    seen = b""
    while b"x the default)" not in seen:
        seen += os.read(ours, 4096)
    tuner.kill()
    tuner.communicate()
    os.close(ours)
    assert b"\r" in seen and b"trials of 100,000, best " in seen


@pytest.mark.parametrize("job, words", [
    (SOFTMAX, ["--exhaustive", "--margin=0"]),
    (SOFTMAX + "  chip.l2.gb_per_s: [500, 7000]", ["--trials=8"]),
], ids=["exhaustive", "guided"])
def test_shards_under_gnu_parallel_merge_into_the_unsharded_result(shell, job, words):
    tune(shell, job, *words, out="whole")
    subprocess.run(["parallel", "--will-cite", "-j2", shlex.quote(PROGRAM), "tune", "job.yaml",
                    "-q", "-j1", "--no-trace", *words, "--shard", "{}/3", ":::", "1", "2", "3"],
                   cwd=shell.folder, check=True, env={**os.environ, "HOME": str(shell.folder)})
    shares = [shell.json(f"out/job/shard-{k}-of-3/tuning.json")["trials_run"] for k in (1, 2, 3)]
    unsharded = shell.json("whole/tuning.json")["trials_run"]
    assert max(shares) <= unsharded / 2 and unsharded <= sum(shares) <= unsharded + 2

    shell.aicsim("tune", "job.yaml", "--merge", "out/job")
    assert shell.json("out/job/tuning.json")["trials_run"] == 0
    merged, whole = shell.files("out/job"), shell.files("whole")
    for name in {"trials.csv", "best.yaml", "report.html", "cases.csv"} & whole.keys():
        assert merged[name] == whole[name], name


def test_a_merge_names_what_is_missing(shell):
    for shard in "1", "3":
        tune(shell, SOFTMAX, "--shard", f"{shard}/3", "--no-trace", out=shard)
    assert "run --shard 2/3" in tune(shell, SOFTMAX, "--merge", "1", "3", status=2).stderr
    assert "no finished shard of this job" in tune(shell, MAT_MUL, "--merge", "1", status=2).stderr


RELU = "op: Relu\ninputs: {x: {shape: [100000], dtype: float32}}\n"
BANK = """\
format_version: 1
entries:
  - chip: Ascend910B1
    op: relu
    inputs: {x: {shape: [1e5], dtype: float32}}
    tiling: {cores: 3, buffers: 2, tile: 8192}
"""


def test_run_uses_the_bank_and_says_so(shell):
    job = MAT_MUL + "tiling: {cores: 1}\ntune: {cores: [1, 4, 8]}"
    tune(shell, job, "--trials", "10", "--no-trace", "--bank", "new/bank.yaml")
    bank = yaml.safe_load((shell.folder / "new/bank.yaml").read_text())
    entry, = bank["entries"]
    assert bank["format_version"] == 1 and entry["inputs"]["x1"]["shape"] == [96, 256]
    assert (entry["chip"], entry["attrs"]["transpose_x1"]) == ("ascend910b1", False)

    assert "from the bank new/bank.yaml:4" in shell.run(MAT_MUL, "--bank", "new/bank.yaml").stdout
    assert shell.summary()["cycles"] == entry["cycles"] == case_of(shell)["best"]["cycles"]
    for other in ("chip=ascend910b4", "inputs.x1.shape.0=97", "l2=warm"):
        assert "no entry" in shell.run(MAT_MUL, "--bank", "new/bank.yaml", "--set", other).stdout
    assert "sets another tiling" in shell.run(job, "--bank", "new/bank.yaml").stdout
    assert shell.summary()["tiling"]["cores"] == 1


def test_attributes_are_part_of_the_key(shell):
    job = "op: Softmax\ninputs: {x: {shape: [32, 32], dtype: float32}}\n"
    tune(shell, job, "--trials", "1", "--no-trace", "--bank", "bank.yaml")
    assert "from the bank" in shell.run(job + "attrs: {axes: -1}", "--bank", "bank.yaml").stdout
    assert "no entry" in shell.run(job + "attrs: {axes: [0]}", "--bank", "bank.yaml").stdout


def test_a_stale_entry_is_skipped_with_a_warning(shell):
    shell.write("bank.yaml", BANK)
    shell.run(RELU, "--bank", "bank.yaml")
    assert shell.summary()["tiling"]["cores"] == 3
    shell.write("bank.yaml", BANK.replace("8192", "81920"))
    errors = shell.run(RELU, "--bank", "bank.yaml").stderr
    assert "bank.yaml:3" in errors and "warning" in errors and "no longer fits" in errors
    assert shell.summary()["cycles"] == cycles_of(shell, "job.yaml")
    shell.write("bank.yaml", BANK.replace("8192", "81920") + BANK.partition("entries:\n")[2])
    assert "from the bank bank.yaml:7" in shell.run(RELU, "--bank", "bank.yaml").stdout


def test_an_entry_with_a_damaged_attribute_does_not_keep_a_winner_out(shell):
    job = "op: Softmax\ninputs: {x: {shape: [32, 32], dtype: float32}}\n"
    tune(shell, job, "--trials", "1", "--no-trace", "--bank", "bank.yaml")
    shell.write("bank.yaml", (shell.folder / "bank.yaml").read_text().replace("[-1]", "last"))
    assert "no longer fits" in shell.run(job, "--bank", "bank.yaml").stderr
    tune(shell, job, "--trials", "1", "--no-trace", "--bank", "bank.yaml")
    assert "from the bank" in shell.run(job, "--bank", "bank.yaml").stdout


def test_an_entry_gives_way_only_to_a_faster_one(shell):
    def banked(job):
        tune(shell, job, "--trials", "1", "--no-trace", "--bank", "bank.yaml")
        entry, = yaml.safe_load((shell.folder / "bank.yaml").read_text())["entries"]
        return entry["tiling"]["cores"]

    shell.write("bank.yaml", BANK + "    cycles: 1\n")
    assert banked(RELU + "tiling: {cores: 1}") == 3
    assert banked(RELU + "tiling: {cores: 12}") == 12


def test_tuners_share_a_bank(shell):
    shell.write("job.yaml", RELU)
    tuners = [start(shell, "job.yaml", "-o", str(size), "--trials", "1", "--no-trace", "--bank",
                    "bank.yaml", "--set", f"inputs.x.shape=[{size}]") for size in range(100, 106)]
    assert [(tuner.communicate()[1], tuner.returncode) for tuner in tuners] == [("", 0)] * 6
    entries = yaml.safe_load((shell.folder / "bank.yaml").read_text())["entries"]
    assert sorted(entry["inputs"]["x"]["shape"][0] for entry in entries) == list(range(100, 106))


@pytest.mark.parametrize("text, cause", [
    (RELU, "not a tuning bank"), (BANK.replace("version: 1", "version: 2"), "up to version 1"),
    (BANK.replace("tiling", "tilng"), "did you mean 'tiling'"),
])
def test_a_file_that_is_no_bank_is_refused_and_untouched(shell, text, cause):
    bank = shell.write("bank.yaml", text)
    assert cause in tune(shell, RELU, "--bank", "bank.yaml", status=2).stderr
    assert cause in shell.run(RELU, "--bank", "bank.yaml", status=2).stderr
    assert bank.read_text() == text and not (shell.folder / "out").exists()
