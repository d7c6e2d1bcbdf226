"""Bad input exits 2 with its place and cause. A bad kernel exits 1 and names the culprit."""

import os
import re

import numpy as np
import pytest
from conftest import ADD

BATCH_NORM = """\
op: BatchNorm
attrs:
  data_format: NCHW
  epsilon: 1e-4
inputs:
  x: {shape: [2, 3, 4, 4], dtype: float32}
  scale: {shape: [3], dtype: float32}
  offset: {shape: [3], dtype: float32}
"""
KERNEL = """\
kernel:
  source: k.s
  args: [x]
inputs:
  x: {shape: [64], dtype: float32}
"""
X1 = "{shape: [4, 1000], dtype: float16}"


def add_of(x1):
    return ADD.replace(X1, x1, 1)


BAD_JOBS = [
    (ADD + "tilling: {cores: 1}", 5, "unknown key 'tilling'; did you mean 'tiling'"),
    (ADD + "tiling:\n  coers: 1", 6, "did you mean 'cores'"),
    (ADD + "tiling:\n  cores: many", 6, "tiling.cores: expected a whole number"),
    (ADD + "tiling:\n  cores: 0", 6, "tiling.cores"),
    (ADD.replace("4, ", "400, ") + "tiling:\n  tile: 90000", 6, r"\d{6} bytes.*196608"),
    (ADD + "algorithm: quick", 5, "quick"),
    (ADD + "chip: ascend901b1", 5, "did you mean 'ascend910b1'"),
    (ADD + "l2: hot", 5, "cold, warm"),
    (ADD + "tolerance: -1", 5, "0 or more"),
    (ADD + "format_version: 2", 5, "up to version 1"),
    (ADD + "op: Mul", 5, "given twice"),
    (ADD + "outputs:\n  y: {dtype: float32}", 6, r"float16 \[4, 1000\]"),
    (ADD + "outputs:\n  y: {expect: good.npy}", 6, r"holds float16 \[1000\]"),
    (ADD.replace("Add", "Ad"), 1, "did you mean 'Add'"),
    (ADD.replace("x2:", "x3:"), 4, "unknown key 'x3'"),
    (ADD.replace("  x2", "#"), 2, "x2"),
    (ADD.replace("  x2", "\tx2"), 4, "tab"),
    (add_of("{shape: [4, 1000], dtype: flaot16}"), 3, "did you mean 'float16'"),
    (add_of("{shape: 4x1000, dtype: float16}"), 3, "a list of sizes"),
    (add_of("{shape: [4, 1000]}"), 3, "'dtype' is missing"),
    (add_of("{shape: [4, 0], dtype: float16}"), 3, "empty"),
    (add_of("{shape: [-1, 4], dtype: float16}"), 3, "negative"),
    (add_of("{shape: [4294967296, 4294967296], dtype: float16}"), 3, "too large"),
    (add_of("{shape: [1, 1, 1, 1, 1, 1, 1, 1, 1], dtype: float16}"), 3, "9 axes"),
    (add_of("{shape: [4, 999], dtype: float16}"), "[34]", "999"),
    (add_of("{shape: [4], dtype: float16, fill: {uniform: [2, 1]}}"), 3, "above"),
    (add_of("{shape: [4], dtype: float16, fill: {norml: [0, 1]}}"), 3, "'normal'"),
    (add_of("{shape: [4], dtype: int8, fill: 300}"), 3, "-128 to 127"),
    (add_of("{file: absent.npy}"), 3, "absent.npy.*No such file"),
    (add_of("{file: cut.npy}"), 3, "cut.npy.*truncated.*2000 bytes.*1990"),
    (add_of("{file: good.npy, dtype: float32}"), 3, "good.npy holds float16"),
    (add_of("{file: good.npy, shape: [10, 100]}"), 3, r"has the shape \[1000\]"),
    (add_of("{file: good.npy, fill: 0}"), 3, "not both"),
    (add_of("{file: .}"), 3, "a folder"),
    (BATCH_NORM.replace("1e-4", "small"), 4, "epsilon: expected a number"),
    (BATCH_NORM.replace("epsilon", "eps"), 4, "did you mean 'epsilon'"),
    (BATCH_NORM.replace("NCHW", "NHCW"), 3, "NHCW"),
    (BATCH_NORM.replace("scale: {shape: [3]", "scale: {shape: [5]"), 7, "scale.*5"),
    (BATCH_NORM + "  mean: {shape: [3], dtype: float32}", 9, "mean"),
    (ADD + "precision: fp16", 5, "for a 'model' or a 'graph'"),
    ("chip: ascend910b1", 1, "'op' or 'kernel'"),
    ("[op, Add]", 1, "not a job"),
    (KERNEL.replace("k.s", "absent.s"), 2, "absent.s.*No such file"),
    (KERNEL.replace("k.s", "k.cpp"), 2, "there is no file k.cpp"),
    (KERNEL.replace("[x]", "[xx]"), 3, "no tensor 'xx'"),
    (KERNEL.replace("args: [x]", "blocks: 0"), 3, "1 to 65535"),
    (KERNEL.replace("args: [x]", "entry: other"), 3, "no kernel 'other'"),
    (KERNEL.replace("64", "1e11"), 5, "memory is full"),
    (KERNEL + "tiling: {cores: 2}", 6, "own 'kernel'"),
    (KERNEL + "workspaces: {x: 64}", 6, "this name too"),
    (KERNEL + "outputs:\n  a/b: &t {shape: [1], dtype: int8}\n  a b: *t", 8, "both be saved"),
]


@pytest.mark.parametrize("job, line, cause", BAD_JOBS, ids=[case[2] for case in BAD_JOBS])
def test_a_bad_job_names_its_line_and_leaves_earlier_results(shell, job, line, cause):
    np.save(shell.folder / "good.npy", np.zeros(1000, np.float16))
    shell.write("cut.npy", (shell.folder / "good.npy").read_bytes()[:-10])
    shell.write("k.s", "end")
    shell.run(KERNEL + "outputs: {x: }")
    before = shell.files()
    assert re.match(rf"job\.yaml:{line}:\d+: error: .*{cause}", shell.run(job, status=2).stderr)
    assert shell.files() == before


@pytest.mark.parametrize("words, cause", [
    ([], "Usage"),
    (["rnu"], "did you mean 'run'"),
    (["run"], "JOB.yaml|MODEL is required"),
    (["run", "absent.yaml"], "absent.yaml: error: .*No such file"),
    (["run", "net.onnx"], "net.onnx: error: "),
    (["run", "job.yaml", "other.yaml"], "unexpected argument 'other.yaml'"),
    (["run", "job.yaml", "--timing"], "did you mean '--timing-only'"),
    (["run", "job.yaml", "--max-cycles", "-5"], "--max-cycles: error: .*at least 1"),
    (["run", "job.yaml", "--seed", "x"], "--seed: error"),
    (["run", "job.yaml", "--set", "cores"], "KEY=VALUE"),
    (["run", "job.yaml", "--set", "tiling.core=1"], "--set tiling.core=1: error: .*'cores'"),
    (["run", "job.yaml", "--chip", "x100"], "ascend910b1"),
    (["run", "job.yaml", "-o", "job.yaml/out"], "cannot write.*Not a directory"),
    (["run", "job.yaml", "-o", ""], "folder"),
    (["ops", "BatchNrom"], "did you mean 'BatchNorm'"),
    (["chips", "x100"], "ascend910b1"),
])
def test_bad_usage_exits_2_and_writes_nothing(shell, words, cause):
    shell.write("job.yaml", ADD)
    assert re.search(cause, shell.aicsim(*words, status=2).stderr)
    assert os.listdir(shell.folder) == ["job.yaml"]


def test_errors_in_assembly_and_chip_files_name_those_files(shell):
    shell.write("k.s", "mov r1, 0\nvad.f32 0, 0, 0\n")
    assert shell.run(KERNEL, status=2).stderr.startswith("k.s:2")
    shell.write("chip.yaml", "extends: ascend910b1\nmhz: fast\n")
    assert shell.run(ADD + "chip: chip.yaml", status=2).stderr.startswith("chip.yaml:2")


@pytest.mark.parametrize("statement, kind, pipe", [
    ("copy_gm_to_ubuf 0, r1, len_burst=64", "out_of_bounds", "MTE2"),
    ("vadd.f32 196608, 0, 0", "out_of_bounds", "V"),
    ("vadd.f32 4, 0, 0", "misaligned", "V"),
    ("wait_flag MTE2, V, 0", "deadlock", "V"),
    ("top: vadd.f32 0, 0, 0, repeat=255\nblt 0, 1, top", "max_cycles", "S"),
])
def test_a_bad_kernel_names_core_pipe_and_instruction(shell, statement, kind, pipe):
    shell.write("k.s", f"get_arg r1, 0\n{statement}\n")
    done = shell.run(KERNEL, "--max-cycles", "1e5", "--quiet", status=1)
    finding = shell.summary()["findings"][-1]
    assert (finding["kind"], finding["severity"]) == (kind, "error")
    assert (finding["core"], finding["pipe"], finding["source"]) == (0, pipe, "k.s:2")
    mnemonic = statement.removeprefix("top: ").split()[0]
    assert all(part in done.stderr for part in ("k.s:2", "core 0", pipe, mnemonic))
    assert "traceEvents" in shell.json("out/trace.json")


@pytest.mark.parametrize("op", [
    "Softmax", "LogSoftmax", "ReduceMean, attrs: {axes: [1]}", "ArgMax, attrs: {dimension: 1}"])
def test_numbered_axes_of_a_blocked_format_are_refused(shell, op):
    x = "{shape: [2, 1, 16, 16], dtype: float16, format: FRACTAL_NZ}"
    assert "cannot be FRACTAL_NZ" in shell.run(f"{{op: {op}, inputs: {{x: {x}}}}}", status=2).stderr


def test_inputs_in_different_formats_are_refused(shell):
    done = shell.run("""op: Add
inputs:
  x1: {shape: [2, 2, 2, 2], dtype: float16, format: NCHW}
  x2: {shape: [2, 2, 2, 2], dtype: float16, format: NHWC}""", status=2)
    assert "job.yaml:4" in done.stderr and "TransData" in done.stderr
