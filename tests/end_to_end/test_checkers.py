"""The checkers that replay a run, as a user meets them."""

import numpy as np
import pytest

JOB = """
kernel: {source: k.s, args: [x, y]}
inputs: {x: {shape: [64], dtype: %s, fill: %s}}
outputs: {y: {shape: [64], dtype: %s}}
"""
LOAD = "get_arg r1, 0\nget_arg r2, 1\ncopy_gm_to_ubuf 0, r1, len_burst=8\npipe_barrier ALL\n"
STORE = "\npipe_barrier ALL\ncopy_ubuf_to_gm r2, 1024, len_burst=8\n"


def findings(shell, body, status, dtype="float32", fill=2):
    """The body starts at line 5."""
    shell.write("k.s", LOAD + body + STORE)
    shell.run(JOB % (dtype, fill, dtype), status=status)
    return [f for f in shell.summary()["findings"] if f["severity"] != "advice"]


def test_only_the_unwritten_bytes_that_reach_an_output_are_reported(shell):
    [finding] = findings(shell, "vabs.f32 4096, 8192, repeat=1\n"
                                "vadd.f32 1024, 0, 128, repeat=1\n"
                                "vabs.f32 5120, 9216, repeat=1", 1)
    assert (finding["kind"], finding["pipe"]) == ("uninitialized", "V")
    assert finding["source"].endswith("k.s:6")
    assert "UB 0x100 to 0x17f" in finding["message"]
    assert "reach the output 'y'" in finding["message"]


def test_padding_lanes_that_are_thrown_away_are_fine(shell):
    assert findings(shell, "vadd.f32 1024, 0, 0, repeat=2", 0) == []
    assert findings(shell, "vadd.s32 1024, 0, 0, repeat=2", 0, "int32") == []


def test_integers_cannot_hide_unwritten_bytes(shell):
    [finding] = findings(shell, "vadd.s32 1024, 0, 256, repeat=1", 1, "int32")
    assert finding["kind"] == "uninitialized"


def test_a_comparison_cannot_hide_unwritten_bytes(shell):
    body = "vcmp_gt.f32 8192, 0\npipe_barrier V\nvsel.f32 1024, 0, 512"
    shell.write("k.s", LOAD + "vector_dup.f32 512, 7.0\npipe_barrier V\n" + body + STORE)
    shell.run(JOB % ("float32", 2, "float32"), status=1)
    assert "uninitialized" in [f["kind"] for f in shell.summary()["findings"]]


def test_an_output_is_unwritten_until_the_kernel_writes_it(shell):
    [finding] = findings(shell, "copy_gm_to_ubuf 1024, r2, len_burst=8", 1)
    assert "bytes 0 to 255 of 'y'" in finding["message"]


def test_a_forgotten_tail_is_named(shell):
    shell.write("k.s", "get_arg r1, 0\nvector_dup.f32 0, 1.0\npipe_barrier ALL\n"
                       "copy_ubuf_to_gm r1, 0, len_burst=8\n")
    np.save(shell.folder / "y.npy", np.ones(70, np.float32))
    shell.run("kernel: {source: k.s, args: [y]}\n"
              "outputs: {y: {shape: [70], dtype: float32, expect: y.npy}}", status=1)
    assert [f["message"] for f in shell.summary()["findings"]] == [
        "no instruction writes bytes 256 to 279 of 'y'"]


def test_the_first_instruction_to_overflow_is_a_warning(shell):
    body = "vexp.f32 0, 0, repeat=1\npipe_barrier V\n" * 3 + "vabs.f32 1024, 0, repeat=1"
    [finding] = findings(shell, body, 0, fill=5)  # 148, then infinity
    assert (finding["kind"], finding["severity"]) == ("overflow", "warning")
    assert finding["source"].endswith("k.s:7")
    assert findings(shell, body, 0, fill=".inf") == []


@pytest.mark.parametrize("compare", ["vcmpvs_gt.f32 2048, 0, 0", "vcmpv_eq.f32 2048, 0, 0"])
def test_the_bits_of_a_comparison_are_no_overflow(shell, compare):
    body = f"{compare}\nvexp.f32 1024, 0"
    [finding] = findings(shell, body, 0, fill=100)
    assert finding["kind"] == "overflow" and "vexp" in finding["message"]


def test_a_store_that_overtakes_a_move_is_seen_to_overflow(shell):
    shell.write("k.s", """.core cube
        get_arg r1, 0
        create_ca_matrix.b16 0, 0x5C00, length=1
        create_cb_matrix.b16 0, 0x5C00, length=1
        pipe_barrier ALL
        mad.f16 0, 0, 0, m=16, k=16, n=16, init=1
        pipe_barrier ALL
        copy_matrix_cc_to_cbuf.f32 0, 0, n=16, m=16, dst_stride=32, src_stride=16
        copy_matrix_cc_to_gm.f322f16 r1, 0, n=16, m=16, dst_stride=16, src_stride=16
        """)
    shell.run("kernel: {source: k.s, args: [y]}\noutputs: {y: {shape: [256], dtype: float16}}")
    [finding] = [f for f in shell.summary()["findings"] if f["severity"] != "advice"]
    assert finding["kind"] == "overflow" and finding["source"].endswith("k.s:9")


def test_a_race_fails_a_timing_only_run_too(shell):
    shell.write("k.s", LOAD + "vabs.f32 1024, 0, repeat=1\ncopy_ubuf_to_gm r2, 1024, len_burst=8")
    shell.run(JOB % ("float32", 1, "float32"), "--timing-only", status=1)
    assert [f["kind"] for f in shell.summary()["findings"]] == ["race"]
