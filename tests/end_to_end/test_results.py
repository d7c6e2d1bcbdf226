"""The output folder, the summary and the other commands."""

import json
import os
import resource
import signal
import subprocess

import numpy as np
import pytest
from conftest import ADD, EXAMPLES, PROGRAM


def test_batch_norm_agrees_with_numpy_and_reports_everything(shell):
    random = np.random.default_rng(2)
    tensors = {"x": random.normal(5, 2, (4, 9, 7, 6)), "scale": random.random(6),
               "offset": random.random(6)}
    for name, tensor in tensors.items():
        np.save(shell.folder / f"{name}.npy", tensor.astype(np.float32))
    done = shell.run("op: batchnorm\ninputs: {x: x.npy, scale: scale.npy, offset: offset.npy}")
    x, scale, offset = tensors.values()
    y = (x - x.mean((0, 1, 2))) / np.sqrt(x.var((0, 1, 2)) + 1e-4) * scale + offset
    np.testing.assert_allclose(shell.output("y"), y, atol=1e-5)
    np.testing.assert_allclose(shell.output("batch_variance"), x.var((0, 1, 2), ddof=1), 1e-5)

    summary = shell.summary()
    assert (summary["format_version"], summary["chip"]) == (1, "ascend910b1")
    assert summary["time_us"] == pytest.approx(summary["cycles"] / 1850)
    assert summary["algorithm"] and {"cores", "buffers"} <= set(summary["tiling"])
    assert set(summary["pipes"]) == {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"}
    assert all(0 <= pipe["ratio"] <= 1 for pipe in summary["pipes"].values())
    assert sum(p["instructions"] for p in summary["pipes"].values()) == summary["instructions"]
    assert summary["memory"]["gm_read_bytes"] >= x.size * 4
    assert summary["memory"]["gm_write_bytes"] >= x.size * 4
    assert summary["reference"]["passed"] and summary["findings"] == []
    assert {(k["op"], k["engine"]) for k in summary["kernels"]} == {("BatchNorm", "ai_core")}
    assert list(summary["wall_seconds"]) == ["inputs", "compile", "simulate", "reference", "write"]
    for word in ("time", "busy", "roofline", "verdict", "passed", "out/summary.json"):
        assert word in done.stdout


def test_a_seed_fixes_the_values(shell):
    def y(*words):
        assert shell.run(ADD, "--quiet", *words).stdout == ""
        return shell.output("y").tobytes()

    assert y() == y("--seed", "0") != y("--seed", "1") == y("--set", "seed=1")


def test_a_run_removes_its_own_stale_files_and_no_others(shell):
    shell.run(ADD + "tune: {cores: [1, 2]}")
    shell.write("out/outputs/notes.npy", "mine")
    shell.run(ADD, "--timing-only", "--no-trace")
    assert {name for name in shell.files() if not name.startswith("profile/")} == {
        ".aicsim-files", "kernel.s", "kernel.yaml", "summary.json", "outputs/notes.npy"}
    assert shell.summary()["reference"] is None
    shell.run(ADD, "--no-reference")
    assert shell.summary()["reference"] is None and shell.output("y").any()


def test_a_run_keeps_an_earlier_output_that_it_reads(shell):
    shell.run(ADD)
    y = shell.files()["outputs/y.npy"]
    relu = "op: Relu\ninputs: {x: out/outputs/y.npy}"
    assert "another folder" in shell.run(relu, status=2).stderr
    shell.run(relu, "--timing-only")
    assert shell.files()["outputs/y.npy"] == y


def test_names_stay_text_and_files_stay_inside(shell):
    shell.write("k.s", "end")
    shell.run(b'kernel: {source: k.s}\noutputs:\n  "../\\"a": &t {shape: [], dtype: int8}\n'
              b"  caf\xe9: *t\n  \xe6\x95\xb0: *t")
    assert list(shell.summary()["outputs"]) == ['../"a', "caf\ufffd", "数"]
    assert set(shell.files("out/outputs")) == {"..__a.npy", "caf_.npy", "_.npy"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_job_saved_on_windows_runs(shell, encoding):
    shell.run(("# 加法\n" + ADD).replace("\n", "\r\n").encode(encoding))
    assert shell.summary()["reference"]["passed"]


def test_a_failed_write_leaves_earlier_results(shell):
    shell.run(ADD)
    before = shell.files()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    done = shell.aicsim("run", "job.yaml", "-o", "out", "--seed", "1", status=2,
                        preexec_fn=limit_files)
    assert "cannot write" in done.stderr
    assert shell.files() == before


def test_a_long_run_shows_progress_and_stops_on_ctrl_c(shell):
    shell.write("k.s", "top: blt 0, 1, top")
    shell.write("job.yaml", "kernel: {source: k.s}")
    with subprocess.Popen([PROGRAM, "run", "job.yaml", "--max-cycles", "1e11"], cwd=shell.folder,
                          stderr=subprocess.PIPE, text=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        progress = run.stderr.readline()
        run.send_signal(signal.SIGINT)
        assert "interrupted" in run.stderr.read()
    assert "cycles" in progress and run.returncode == -signal.SIGINT
    assert sorted(os.listdir(shell.folder)) == ["job.yaml", "k.s"]


def test_ops_and_chips_describe_themselves(shell):
    ops = json.loads(shell.aicsim("ops", "--json").stdout)
    assert {"Add", "BatchNorm", "Cast", "Mul", "ReduceSum", "Relu"} <= {op["name"] for op in ops}
    batch_norm = json.loads(shell.aicsim("ops", "batchnorm", "--json").stdout)
    assert batch_norm in ops
    assert {a["name"]: a["default"] for a in batch_norm["attrs"]} == {
        "epsilon": 1e-4, "data_format": "NHWC", "is_training": True, "exponential_avg_factor": None}
    assert "Cast(x; dst_type, truncate)" in shell.aicsim("ops").stdout
    assert "buffers" in shell.aicsim("ops", "Add").stdout

    assert "ascend910b1" in shell.aicsim("chips").stdout
    assert "48 vector cores" in shell.aicsim("chips", "Ascend910B1").stdout
    chip = json.loads(shell.aicsim("chips", "ascend910b1", "--json").stdout)
    assert chip in json.loads(shell.aicsim("chips", "--json").stdout)
    shell.write("slow.json", json.dumps(chip | {"name": "slow", "mhz": 925}))
    shell.aicsim("run", EXAMPLES / "relu.yaml", "--chip", "slow.json", "--timing-only")
    summary = shell.summary("out/relu")
    assert (summary["chip"], summary["time_us"]) == ("slow", summary["cycles"] / 925)


def test_version_and_help(shell):
    assert shell.aicsim("--version").stdout.startswith("aicsim ")
    assert "--timing-only" in shell.aicsim("run", "--help").stdout
