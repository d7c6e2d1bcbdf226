"""The built-in chips, the user's own, and kernels for the cube."""

import numpy as np
import pytest
from conftest import ADD

# y = |a x transposed(b)| for 32 x 32 matrices. Each vector core takes half of the rows.
MIXED = """\
.kernel abs_product
.core cube
    get_arg r1, 0
    get_arg r2, 1
    get_arg r3, 2
    copy_gm_to_cbuf_multi_nd2nz_b16 0, r1, n=32, d=32, src_d=32, dst_c0_stride=32
    copy_gm_to_cbuf_multi_nd2nz_b16 2048, r2, n=32, d=32, src_d=32, dst_c0_stride=32
    set_flag MTE2, MTE1, 0
    wait_flag MTE2, MTE1, 0
    load_cbuf_to_ca 0, 0, repeat=2, src_stride=2
    load_cbuf_to_ca 1024, 0, index=1, repeat=2, src_stride=2
    load_cbuf_to_cb 0, 2048, repeat=4
    set_flag MTE1, M, 0
    wait_flag MTE1, M, 0
    mad.f16 0, 0, 0, m=32, k=32, n=32, init=1, unit_flag=3
    copy_matrix_cc_to_gm.f32 r3, 0, n=32, m=32, dst_stride=32, src_stride=32, unit_flag=3, nz2nd=1
    ffts_cross_core_sync FIX, 0x21
.core vector
    get_subblockid r1
    mul r1, r1, 2048
    get_arg r2, 2
    add r2, r2, r1
    wait_flag_dev 0
    copy_gm_to_ubuf 0, r2, len_burst=64
    pipe_barrier ALL
    vabs.f32 0, 0, repeat=8
    pipe_barrier ALL
    copy_ubuf_to_gm r2, 0, len_burst=64
"""
MIXED_JOB = """\
kernel: {source: k.s, args: [a, b, y]}
inputs: {a: a.npy, b: b.npy}
outputs: {y: {shape: [32, 32], dtype: float32, expect: y.npy}}
"""


def test_a_mixed_kernel_runs_and_survives_compile(shell):
    a, b = np.random.default_rng(0).integers(-8, 8, (2, 32, 32)).astype(np.float16)
    for name, values in {"a": a, "b": b, "y": abs(a.astype(float) @ b.T)}.items():
        np.save(shell.folder / f"{name}.npy", values)
    shell.write("k.s", MIXED)
    shell.run(MIXED_JOB)
    summary = shell.summary()
    assert summary["reference"]["passed"] and not summary["findings"]
    assert summary["pipes"]["M"]["busy_cycles"] == 2 + 8 + 21
    assert all(summary["pipes"][pipe]["ratio"] > 0 for pipe in ("V", "MTE1", "FIX"))

    shell.aicsim("compile", "job.yaml", "-o", "compiled")
    shell.aicsim("run", "compiled/kernel.yaml", "-o", "again")
    assert shell.summary("again")["cycles"] == summary["cycles"]
    assert shell.summary("again")["reference"]["passed"]


@pytest.mark.parametrize("chip, text, cause", [
    ("ascend910a", "vbrcb.b16 0, 256", "vbrcb.b16: a coupled core of ascend910a lacks it"),
    ("ascend310", "vsel.f16 0, 0, 0, mode=2", "takes mode 0 only, not 2"),
    ("ascend310p", "mad.f32 0, 0, 0, 16, 16, 16, 1", "cannot multiply float32 matrices"),
    ("ascend310p", "wait_flag_dev 0", "has no cross-core flags"),
    ("ascend910b3", "mad.f16 0, 0, 0, 16, 16, 16, 1", "belongs under `.core cube`"),
])
def test_an_instruction_that_the_chip_lacks_is_refused_by_name(shell, chip, text, cause):
    shell.write("k.s", f"end\n{text}\n")
    complaint = shell.run("kernel: {source: k.s}", "--chip", chip, status=2).stderr
    assert "k.s:2" in complaint and text.split()[0] in complaint and cause in complaint


def test_a_chip_describes_its_cube_and_its_paths(shell):
    text = " ".join(shell.aicsim("chips", "ascend910a").stdout.split())
    assert "262.1 TFLOPS in float16" in text and "L0C->UB 256" in text


def test_a_users_chip_changes_the_tiling_and_the_time(shell):
    job = ADD.replace("[4, 1000]", "[1024, 4096]")
    shell.run(job, "--timing-only", "--no-trace")
    stock = shell.summary()
    shell.write("wide.yaml", "extends: ascend910b1\nhbm: {gb_per_s: 7000}\n"
                "cores: {vector: {count: 96, buffers: {UB: {bytes: 524288}}}}\n"
                "launch: {core_cycles: 1}")
    shell.run(job, "--timing-only", "--no-trace", "--chip", "wide.yaml")
    assert shell.summary()["tiling"]["cores"] > 48
    assert shell.summary()["time_us"] < 0.6 * stock["time_us"]
