"""aicsim tune on an Ascend C kernel, whose knobs are macros and fields of its tiling data."""

import yaml
from test_tune import case_of, rows_of, tune

SOURCE = """\
#include "kernel_operator.h"
#ifndef STEP
#define STEP 1
#endif
extern "C" __global__ __aicore__ void fill(GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  AscendC::TPipe pipe;
  AscendC::TBuf<> buffer;
  pipe.InitBuffer(buffer, 256);
  for (uint64_t row = 0; row < data.rows; row += STEP) {
    AscendC::Duplicate(buffer.Get<float>(), 1.0F, 64);
    AscendC::PipeBarrier<PIPE_V>();
  }
}
"""
JOB = "kernel: {source: fill.cpp, tiling_data: {rows: {uint64: 64}}, args: [tiling_data]}\n"


def test_macros_and_fields_are_knobs_and_a_misspelt_one_is_refused(shell, monkeypatch):
    monkeypatch.setenv("AICSIM_CACHE", str(shell.folder / "cache"))
    shell.write("fill.cpp", SOURCE)
    for name in "STE", "rosw":
        done = tune(shell, JOB + f"tune: {{{name}: 2}}", status=2)
        assert f"unknown knob '{name}'" in done.stderr
    tune(shell, JOB + "tune: {STEP: 2, rows: [16, 32]}", "-j1", "--no-prune")
    default, few, many = rows_of(shell)
    assert (few["STEP"], few["rows"], many["rows"]) == ("2", "16", "32")
    assert int(default["cycles"]) > int(many["cycles"]) > int(few["cycles"])
    assert case_of(shell)["best"]["cycles"] == int(few["cycles"])
    best = yaml.safe_load(shell.files()["best.yaml"])["kernel"]
    assert (best["defines"], best["tiling_data"]) == ({"STEP": 2}, {"rows": {"uint64": 16}})
