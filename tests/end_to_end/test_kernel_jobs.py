"""Kernels that the user writes or edits."""

import shutil

import numpy as np
from conftest import ADD, EXAMPLES

DOUBLE = """\
.kernel double
    get_arg r1, 0
    get_arg r2, 1
    copy_gm_to_ubuf 0, r1, len_burst=8
    pipe_barrier ALL
    vadd.f32 0, 0, 0
    pipe_barrier ALL
    copy_ubuf_to_gm r2, 0, len_burst=8
.kernel scale
    get_arg r1, 0
    get_arg r2, 1
    get_arg r3, 2
    copy_gm_to_ubuf 0, r1, len_burst=8
    pipe_barrier ALL
    vmuls.f32 0, 0, r3
    pipe_barrier ALL
    copy_ubuf_to_gm r2, 0, len_burst=8
"""
TWO_LAUNCHES = """\
kernel:
  - {source: k.s, entry: double, args: [x, half_way]}
  - {source: k.s, entry: scale, args: [half_way, half_way, 0.25]}
  - {source: k.s, entry: scale, args: [half_way, z, {float32: -3}]}
inputs: {x: {file: x.npy}}
workspaces: {half_way: {shape: [64], dtype: float32}}
outputs: {z: {shape: [64], dtype: float32, expect: z.npy}}
"""


def test_launches_pass_scalars_and_a_workspace(shell):
    shell.write("k.s", DOUBLE)
    np.save(shell.folder / "x.npy", np.arange(64, dtype=np.float32))
    np.save(shell.folder / "z.npy", np.arange(64) * -1.5)
    shell.run(TWO_LAUNCHES)
    summary = shell.summary()
    assert summary["reference"]["passed"]
    assert [kernel["name"] for kernel in summary["kernels"]] == ["double", "scale", "scale"]
    assert sum(kernel["cycles"] for kernel in summary["kernels"]) == summary["cycles"]
    shell.aicsim("run", "out/kernel.yaml", "-o", "again")
    assert shell.summary("again")["cycles"] == summary["cycles"]

    done = shell.run(TWO_LAUNCHES, "--set", "kernel.1.args.2=0.5", status=1)
    assert "z[1] is -3, but -1.5 is expected" in done.stderr
    assert shell.summary()["reference"]["outputs"]["z"]["mismatches"] == 63
    shell.run(TWO_LAUNCHES, "--set", "kernel.1.args.2=0.251", "--set", "tolerance=0.01")
    shell.run(TWO_LAUNCHES, "--set", "kernel.1.args.2=nan", status=1)
    assert shell.summary()["reference"]["outputs"]["z"]["first_mismatch"]["got"] == "nan"
    shell.run(TWO_LAUNCHES, "--max-cycles", str(summary["cycles"] * 5 // 6), status=1)


def test_a_warm_run_in_place_gives_the_values_of_one_launch(shell):
    shell.write("k.s", DOUBLE)
    shell.run("kernel: {source: k.s, entry: double, args: [x, x]}\nl2: warm\n"
              "inputs: {x: {shape: [64], dtype: float32, fill: 3}}\noutputs: {x: }")
    assert (shell.output("x") == 6).all()
    assert shell.summary()["memory"]["l2_hit_rate"] == 1


def test_a_compiled_job_runs_the_same_from_any_folder(shell):
    (shell.folder / "jobs").mkdir()
    np.save(shell.folder / "jobs/scale.npy", np.float32([1, 2, 3]))
    shell.write("jobs/chip.yaml", "extends: ascend910b1\nmhz: 1000\n")
    shell.write("jobs/bn.yaml", "op: BatchNorm\nchip: chip.yaml\ninputs:\n"
                "  x: {shape: [8, 40, 40, 3], dtype: float16}\n"
                "  scale: scale.npy\n  offset: {shape: [3], dtype: float32}\n")
    options = ["--seed", "7", "--set", "tiling.cores=5"]
    shell.aicsim("run", "jobs/bn.yaml", "-o", "direct", *options)
    shell.aicsim("compile", "jobs/bn.yaml", "--dump-ir", *options)
    assert len(shell.files("out/bn/ir")) > 3
    shutil.move(shell.folder / "out/bn", shell.folder / "moved")
    shell.aicsim("run", "../moved/kernel.yaml", "-o", "../replayed", cwd="out")
    for key in ("cycles", "time_us", "instructions", "pipes", "roofline_us", "reference"):
        assert shell.summary("replayed")[key] == shell.summary("direct")[key]
    assert shell.files("replayed/outputs") == shell.files("direct/outputs")


def test_an_edit_is_run_checked_and_never_lost(shell):
    shell.write("job.yaml", ADD)
    shell.aicsim("compile", "job.yaml", "-o", "out")
    edited = shell.files()["kernel.s"].replace(b"vadd.", b"vsub.")
    shell.write("out/kernel.s", edited)
    assert "y[0, 0]" in shell.aicsim("run", "out/kernel.yaml", "-o", "out", status=1).stderr
    shell.aicsim("compile", "out/kernel.yaml", "-o", "out", status=2)
    assert shell.files()["kernel.s"] == edited
    assert "kernel.s.bak" in shell.run(ADD).stderr
    assert shell.files()["kernel.s.bak"] == edited


def test_defines_reach_the_assembly(shell):
    def instructions(tile):
        shell.aicsim("run", EXAMPLES / "hand_written_add.yaml", "-o", "out", "--timing-only",
                     "--set", f"kernel.defines.TILE={tile}")
        return shell.summary()["pipes"]["V"]["instructions"]

    assert instructions(2048) == 2 * instructions(4096)


def test_a_misspelt_define_gets_a_warning(shell):
    shell.write("k.s", ".equ TILE, 1\n.equ TILES, 2\nend")
    done = shell.run("kernel:\n  source: k.s\n  defines: {TILE: 2, TIL: 3}")
    assert done.stderr == "job.yaml:3: warning: the source never mentions 'TIL' [unused_define]\n"
