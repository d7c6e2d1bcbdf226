"""TIK's calls against NumPy, on a chip with split cores and on one with coupled cores."""

import inspect

import numpy as np
import pytest

import aicsim

both_chips = pytest.mark.parametrize("chip", ["ascend910b1", "ascend910a"])
rng = np.random.default_rng(3)
X, Y = rng.uniform(0.5, 2, (2, 256)).astype(np.float16)
UB, L1, L0A, L0B, L0C = (f"local.{name}" for name in ("UB", "L1", "L0A", "L0B", "L0C"))


def run(body, inputs, outputs, chip="ascend910b1", **options):
    """Calls body(t, inputs..., outputs...) with tensors in GM. Outputs are like these arrays."""
    def entry(kernel_name="test"):
        from tbe import tik
        t = tik.Tik(tik.Dprofile())
        t.module = tik
        tensors = [t.Tensor(each.dtype.name, each.shape, tik.scope_gm, f"gm{index}")
                   for index, each in enumerate([*inputs, *outputs])]
        body(t, *tensors)
        t.BuildCCE(kernel_name, tensors[:len(inputs)], tensors[len(inputs):])

    return aicsim.run(entry, {f"x{index}": each for index, each in enumerate(inputs)}, chip=chip,
                      trace=False, **options)


def blocks_of(tensor):
    return -(-tensor.size * np.dtype(tensor.dtype).itemsize // 32)


def check(body, inputs, expected, chip="ascend910b1", tolerance=2e-3):
    result = run(body, inputs, expected, chip)
    for index, (got, wanted) in enumerate(zip(result.outputs.values(), expected, strict=True)):
        np.testing.assert_allclose(got, wanted, *[tolerance * (wanted.dtype.kind == "f")] * 2,
                                   err_msg=f"output {index}")
    return result


def check_in_ub(body, inputs, expected, chip="ascend910b1"):
    """The same, with copies in UB. Those of the outputs start as zeros."""
    def staged(t, *tensors):
        copies = [t.Tensor(each.dtype, [blocks_of(each) * 32 // np.dtype(each.dtype).itemsize], UB,
                           "copy") for each in tensors]
        for copy, tensor in zip(copies, tensors[:len(inputs)]):
            t.data_move(copy, tensor, 0, 1, blocks_of(tensor), 0, 0)
        for copy in copies[len(inputs):]:
            t.h_duplicate(copy.reinterpret_cast_to("uint16"), 0)
        body(t, *(copy[:each.size].reshape(each.shape) for copy, each in zip(copies, tensors)))
        for copy, tensor in list(zip(copies, tensors))[len(inputs):]:
            t.data_move(tensor, copy, 0, 1, blocks_of(tensor), 0, 0)

    return check(staged, inputs, expected, chip)


@both_chips
def test_lanewise_calls(chip):
    def body(t, x, y, out):
        work = t.Tensor("float32", [512], UB, "work")
        for row, name in enumerate(("add", "sub", "mul", "max", "min")):
            getattr(t, f"vec_{name}")(128, out[row, 0], x, y, 2, 8, 8, 8)
        t.vdiv(128, out[5, 0], x, y, 2, 1, 1, 0, 8, 8, 0)
        t.vec_exp(128, out[6, :], x, 2, 8, 8)
        t.vec_muls(100, out[7, :], x, t.Scalar("float16", init_value=y[3]), 2, 8, 8)
        t.vadds([1, 0x5], out[8, :], x, 2, 1, 1, 1, 8, 8)
        t.vec_axpy(t.Scalar(init_value=70), out[9, :], x, 3, 1, 8, 8)
        t.vec_rsqrt_high_preci(128, out[10, :], x, work, 2, 8, 8)
        t.vec_expm1_high_preci(128, out[11, :], x, work, 2, 8, 8)
        t.vector_dup(128, out[12, :], 7, 2, 0, 8)
        t.vmuls(200, out[13, :], x, 2, 1, 1, 1, 8, 8, mask_mode="counter")

    lane = np.arange(256)
    check_in_ub(body, [X, Y], [np.array([
        X + Y, X - Y, X * Y, np.maximum(X, Y), np.minimum(X, Y), X / np.tile(Y[:16], 16), np.exp(X),
        X * Y[3] * (lane % 128 < 100), (X + 2) * np.isin(lane, [0, 2, 64]), 3 * X * (lane < 70),
        X ** -0.5, np.expm1(X), 0 * X + 7, 2 * X * (lane < 200)], np.float16)], chip)


@both_chips
def test_conversions_and_selection(chip):
    def body(t, x, y, floors, halves, chosen):
        t.vec_conv(64, "floor", floors, x, 4, 8, 4)
        t.vconv(64, "none", halves, floors, 4, 1, 1, 4, 8, deqscale=0.5)
        bits = t.Tensor("uint16", [16], UB, "bits")
        t.vec_cmpv_gt(bits, x, y, 2, 8, 8)
        t.vec_sel(128, 0, chosen[128], bits[8], x[128], y[128], 1, 8, 8, 8)
        is_less = t.vcmp_lt(128, x, y, 1, 1)
        t.vsel(128, 0, chosen, is_less, x, y, 1, 1, 1, 1)

    x = X * 9
    check_in_ub(body, [x, Y * 9], [
        np.floor(x).astype(np.int32), np.floor(x) / 2,
        np.hstack([np.minimum(X, Y)[:128], np.maximum(X, Y)[128:]]) * 9], chip)


def test_calls_of_the_later_chips():
    def body(t, x, y, offsets, out, count):
        bits = t.Tensor("uint16", [16], UB, "bits")
        t.vcmpvs_gt(bits, x, 1, 2, 1, 8)
        t.vec_sel(128, 1, out[0, :], bits, x, -1, 2, 8, 8, 8)
        t.vec_sel(128, 2, out[1, :], bits, x, y, 2, 8, 8, 8)
        t.vgather(128, out[2, :], x, offsets, 2, 8)
        kept = t.Scalar("uint32")
        t.vreduce(128, out[3, :], x, 2, 2, 1, 8, 0, rsvd_scalar=kept)
        count[0] = kept

    order = rng.permutation(256).astype(np.int32)
    check_in_ub(body, [X, Y, order * 2], [
        np.array([np.where(X > 1, X, -1), np.where(X > 1, X, Y), X[order],
                  np.pad(X[1::2], (0, 128))], np.float16), np.int32([128])])


@both_chips
@pytest.mark.parametrize("repeats", [1, 70, 300])
def test_reductions(chip, repeats):
    def body(t, x, total, largest, smallest):
        work = t.Tensor("float16", [1024], UB, "work")
        t.vec_reduce_add(100, total, x, work, repeats, 8)
        t.vec_reduce_max(100, largest, x, work, repeats, 8, cal_index=True)
        t.vec_reduce_min(100, smallest, x, work, t.Scalar(init_value=repeats), 8)

    x = rng.integers(-1, 2, (repeats, 128)).astype(np.float16)
    x[:, 100:] = 99
    x[repeats * 2 // 3, 41], x[-1, 7] = 5, -6
    index = np.uint16([repeats * 2 // 3 * 128 + 41]).view(np.float16)[0]
    expected = [np.float16([x[:, :100].astype(int).sum()]), np.float16([5, index]),
                np.float16([-6])]
    got = check_in_ub(body, [x], expected, chip).outputs["output1"]
    assert got.tobytes() == expected[1].tobytes()


@both_chips
def test_transposes(chip):
    def body(t, x, scattered, squares):
        t.vec_trans_scatter(False, False, [scattered[i, 0] for i in range(16)],
                            [x[i, 0] for i in range(16)], 3, 16, 1)
        t.vec_trans(squares, x, 3, 1, 1)

    x = rng.uniform(size=(16, 48)).astype(np.float16)
    check_in_ub(body, [x], [x.T, x.reshape(3, 16, 16).transpose(0, 2, 1)], chip)


def test_scalars():
    def body(t, x, whole, real):
        n, small, half = t.Scalar("int32"), t.Scalar("uint8"), t.Scalar("float16", init_value=x[0])
        n.set_as(-7)
        later = n * 2
        whole[0] = n // 2
        whole[1] = n % 4
        n.set_as(2 ** 30)
        n.set_as(later)
        whole[2] = n
        small.set_as(whole[0])
        whole[3] = small
        whole[4] = (small >> 4 | 64) ^ 1
        t.scalar_min(n, small, 9)
        whole[5] = n
        for index, mode in enumerate(("round", "floor", "ceil", "away-zero", "to-zero")):
            t.scalar_conv(mode, n, half)
            whole[6 + index] = n
        array = t.ScalarArray("int32", 3, init_value=[4, 5, 6])
        whole[11] = array[n + 4]
        bits = t.Scalar("uint16", init_value=x[0])
        whole[12] = bits
        real[0] = half * 3 + 0.25
        root = t.Scalar("float32")
        t.scalar_sqrt(root, small + 3)
        real[1] = root / n

    check_in_ub(body, [np.float16([-2.5])], [
        np.int32([-3, -3, -2 ** 31, 253, 78, 9, -2, -3, -2, -3, -2, 6, 0xC100]),
        np.float32([-7.25, -8])])


def test_control():
    def body(t, out):
        with t.for_range(2, 12) as i:
            with t.if_scope(t.module.all(i > 2, i < 5)):
                out[i] = 1
            with t.elif_scope(t.module.any(i == 2, t.module.negate(i != 6))):
                out[i] = 2
            with t.elif_scope(i == 7):
                t.tik_continue()
            with t.else_scope():
                with t.if_scope(i == 9):
                    t.tik_break()
                out[i] = 3
            out[i] = out[i] + 10
        with t.if_scope(False):
            t.vec_dup(1, t.Tensor("int32", [8], UB, "ub"), 0, 999, 8)
        with t.else_scope(), t.new_stmt_scope():
            out[0] = 4
        with t.for_range(0, 3), t.if_scope(out[0] == 4):
            t.tik_return()
        out[1] = 5

    check(body, [], [np.int32([4, 0, 12, 11, 11, 13, 12, 0, 13, 0, 0, 0])])


def test_views():
    def body(t, x, out):
        out[0] = x[1:, 2:, :][1, 0, 3]
        out[1] = x[37]
        out[2] = x.reshape((6, -1))[4, 5]
        out[3] = x.flatten()[8:](t.Scalar(init_value=2))
        out[4] = x.reinterpret_cast_to("int16")[1, 1, 6]
        out[5] = x[:, 1:3, ::2].size

    check_in_ub(body, [np.arange(96, dtype=np.int32).reshape(3, 4, 8)],
                [np.int32([83, 37, 69, 10, 43, 24])])


def test_whole_tensor_calls():
    def body(t, x, out, sums, peaks):
        ub, result = (t.Tensor("float32", (5, 21), UB, name) for name in ("ub", "result"))
        line, other = t.Tensor("float32", (5,), UB, "line"), t.Tensor("float32", (21,), UB, "other")
        t.h_data_move(ub, x[1:6, 2:23])
        t.h_mul(result, ub, ub)
        with t.for_range(0, 5) as i:
            t.h_sub(result[i:i + 1, :], result[i:i + 1, :], t.Scalar("float32", init_value=i))
        t.h_reduce_sum(line, ub, axis=1)
        t.h_reduce_max(other, ub, axis=0)
        for to, source in ((out, result), (sums, line), (peaks, other)):
            t.h_data_move(to, source)

    x = rng.uniform(size=(6, 30)).astype(np.float32)
    part = x[1:, 2:23]
    check(body, [x], [part ** 2 - np.float32(range(5))[:, None], part.sum(1), part.max(0)])


@both_chips
def test_blocks_threads_and_atomic_add(chip):
    def sums(threads):
        def body(t, x, total):
            with t.for_range(0, 4, block_num=4) as block:
                t.set_atomic_add(1)
                with t.for_range(0, 8, thread_num=threads) as i:
                    ub = t.Tensor("float32", [4096], UB, "ub")
                    t.data_move(ub, x[block, i, 0], 0, 1, 512, 0, 0)
                    t.vec_abs(64, ub, ub, 64, 8, 8)
                    t.data_move(total[i, 0], ub, 0, 1, 512, 0, 0)
                t.set_atomic_add(0)
        return check(body, [x], [abs(x).sum(0)], chip).cycles

    x = rng.normal(size=(4, 8, 4096)).astype(np.float32)
    assert sums(threads=2) < sums(threads=1)


def test_a_barrier_between_blocks():
    def body(t, x, out):
        shared = t.Tensor("float16", [256], "global", "shared", is_workspace=True)
        with t.for_range(0, 4, block_num=4) as block:
            ub = t.Tensor("float16", [64], UB, "ub")
            t.data_move(ub, x[block * 64], 0, 1, 4, 0, 0)
            t.data_move(shared[block * 64], ub, 0, 1, 4, 0, 0)
            t.block_barrier(shared)
            t.data_move(ub, shared[(block + 1) % 4 * 64], 0, 1, 4, 0, 0)
            t.data_move(out[block * 64], ub, 0, 1, 4, 0, 0)

    check(body, [X], [np.roll(X, -64)])


def test_only_writes_that_may_overlap_wait_for_each_other():
    def barriers(step):
        def body(t, x, out):
            ub = t.Tensor("float16", [256], UB, "ub")
            with t.for_range(0, 4) as i:
                t.data_move(ub[i * step], x[i * step], 0, 1, 4, 0, 0)
            with t.for_range(0, 4) as i:
                t.data_move(out[i * step], ub[i * step], 0, 1, 4, 0, 0)
        assembly = check(body, [X], [X * (np.arange(256) < 3 * step + 64)]).assembly
        return [f"pipe_barrier {pipe}" in assembly for pipe in ("MTE2", "MTE3")]

    assert barriers(64) == [False, False] and barriers(48) == [True, True]


def test_ub_can_be_filled_to_its_last_block():
    def body(t, x, out):
        sizes = [16] * 3 + [t.module.Dprofile().get_unified_buffer_size() // 2 - 48]
        tensors = [t.Tensor("float16", [size], UB, "ub") for size in sizes]
        for index, ub in enumerate(tensors):
            t.data_move(ub, x[index * 16], 0, 1, 1, 0, 0)
        for index, ub in enumerate(tensors):
            t.data_move(out[index * 16], ub, 0, 1, 1, 0, 0)

    check(body, [X], [X[:64]])


def test_a_store_may_use_the_padding_but_no_more():
    def findings(blocks):
        def body(t, x, out):
            ub = t.Tensor("float16", [512], UB, "ub")
            t.data_move(ub, x, 0, 1, 16, 0, 0)
            t.data_move(out, ub, 0, 1, blocks, 0, 0)
        line = inspect.currentframe().f_lineno - 1
        [finding] = run(body, [X], [X[:20]], check=False).findings
        assert finding.source.endswith(f"test_tik.py:{line}")
        return finding.kind, finding.severity

    assert findings(2) == findings(16) == ("out_of_bounds", "warning")
    assert findings(17) == ("out_of_bounds", "error")


def test_launch_values_constants_and_an_update_in_place():
    def scale(var, var_out, kernel_name="scale"):
        from te import tik
        t = tik.Tik()
        data, unused = (t.Tensor("float32", [2 ** 31], tik.scope_gm, name) for name in "ab")
        table = t.Tensor("float32", [3], tik.scope_gm, "table", init_value=[2, 3, 5])
        count, choice = t.InputScalar("int32", "count"), t.InputScalar("int32", "choice")
        with t.for_range(0, count, block_num=count) as block:
            ub = t.Tensor("float32", [count * 8], tik.scope_ubuf, "ub", max_mem_size=256)
            t.data_move(ub, data[block * 8], 0, 1, 1, 0, 0)
            t.vec_muls(8, ub, ub, t.Scalar("float32", init_value=table[choice]), 1, 8, 8)
            t.data_move(data[block * 8], ub, 0, 1, 1, 0, 0)
        t.BuildCCE(kernel_name, inputs=(data), outputs=(unused), flowtable=[count, choice])

    result = aicsim.run(scale, {"var": np.ones(32, np.float32), "flowtable": np.int32([3, 2])})
    assert list(result["var"]) == [5] * 24 + [1] * 8


def test_a_scatter_updates_its_input():
    def increment(var, rows, var_out, kernel_name="increment"):
        from te import tik
        t = tik.Tik()
        old, new = (t.Tensor("int32", [4, 8], tik.scope_gm, name) for name in ("old", "new"))
        chosen, ub = t.Tensor("int32", [3], tik.scope_gm, "rows"), t.Tensor("int32", [8], UB, "ub")
        with t.for_range(0, 3) as i:
            row = t.Scalar("int32", init_value=chosen[i])
            t.data_move(ub, old[row, 0], 0, 1, 1, 0, 0)
            t.vec_adds(8, ub, ub, 1, 1, 8, 8)
            t.data_move(new[row, 0], ub, 0, 1, 1, 0, 0)
        t.BuildCCE(kernel_name, [old, chosen], [new])

    result = aicsim.run(increment, [np.ones((4, 8), np.int32), np.int32([2, 0, 2])])
    assert list(result["var"][:, 0]) == [2, 1, 3, 1]


def to_l1(t, tensor):
    copy = t.Tensor(tensor.dtype, tensor.shape, L1, "copy")
    t.data_move(copy, tensor, 0, 1, blocks_of(tensor), 0, 0)
    return copy


def by_columns(matrix, width=16):
    return matrix.reshape(len(matrix), -1, width).transpose(1, 0, 2).copy()


@pytest.mark.parametrize("chip, m, k, n", [
    ("ascend910b1", 32, 48, 16), ("ascend910b1", 256, 304, 64), ("ascend910a", 256, 304, 64),
    ("ascend910a", 2080, 32, 16)])
def test_matmul(chip, m, k, n):
    def body(t, a, b, c):
        a, b, sums = to_l1(t, a), to_l1(t, b), t.Tensor("float32", c.shape, L0C, "sums")
        with t.for_range(0, 2) as i:
            with t.if_scope(i == 0):
                t.matmul(sums, a, b, m, k, n)
            with t.else_scope():
                t.matmul(sums, a, b, m, k, n, init_l1out=False)
        t.fixpipe(c, sums, n // 16, m * 2, 0, 0, {"quantize_params": {"mode": "fp322fp16"}})

    a, b = (rng.integers(-2, 3, (rows, k)).astype(np.float16) for rows in (m, n))
    check(body, [by_columns(a), by_columns(b)],
          [by_columns(2 * a.astype(np.float32) @ b.T).astype(np.float16)], chip)


@both_chips
def test_int8_matmul_with_a_scale(chip):
    def body(t, a, b, scales, plain, scaled):
        sums = t.Tensor("int32", plain.shape, L0C, "sums")
        t.matmul(sums, to_l1(t, a), to_l1(t, b), 32, 64, 32)
        for to, scale in ((plain, 0.5), (scaled, to_l1(t, scales))):
            t.fixpipe(to, sums, 2, 64, 0, 0,
                      {"quantize_params": {"mode": "int322fp16", "mode_param": scale}})

    a, b = rng.integers(-5, 5, (2, 32, 64), np.int8)
    product = by_columns(a.astype(int) @ b.T).astype(np.float16)
    check(body, [by_columns(a, 32), by_columns(b, 32), X[:16]],
          [product / 2, product * X[:16]], chip)


@both_chips
def test_a_scale_may_be_a_scalar_or_zero(chip):
    def body(t, a, b, halved, zeroed):
        sums = t.Tensor("int32", halved.shape, L0C, "sums")
        t.matmul(sums, to_l1(t, a), to_l1(t, b), 32, 64, 32)
        for to, scale in ((halved, t.Scalar("float16", init_value=0.5)), (zeroed, 0.0)):
            t.fixpipe(to, sums, 2, 64, 0, 0,
                      {"quantize_params": {"mode": "int322fp16", "mode_param": scale}})

    a, b = np.random.default_rng(0).integers(-5, 5, (2, 32, 64), np.int8)
    product = by_columns(a.astype(int) @ b.T).astype(np.float16)
    check(body, [by_columns(a, 32), by_columns(b, 32)], [product / 2, product * 0], chip)


@both_chips
def test_conv2d_with_bias_and_relu(chip):
    def body(t, x, w, bias, y):
        sums = t.Tensor("float32", (2, 48, 16), L0C, "sums")
        t.conv2d(sums, to_l1(t, x), to_l1(t, w), x.shape, w.shape, (1, 2), (1, 0, 2, 1), (2, 1))
        t.fixpipe(y, sums, 2, 35 * 2, 0, 0, {"bias": to_l1(t, bias), "relu": True})

    x, w = (rng.integers(-2, 3, shape).astype(np.float16)
            for shape in ((2, 8, 9, 16), (2, 3, 2, 32, 16)))
    bias = rng.normal(size=32).astype(np.float32)
    padded = np.pad(x.astype(np.float32), [(0, 0), (2, 1), (1, 0), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 2), (1, 2))[:, :, ::2, :, ::2]
    y = np.einsum("chwkij,cijok->hwo", windows, w).reshape(35, 32) + bias
    check(body, [x, w, bias], [by_columns(np.maximum(y, 0))], chip)


@both_chips
def test_vector_and_cube_work_by_turns(chip):
    def body(t, x, out):
        with t.for_range(0, 2, block_num=2) as block, t.for_range(0, 2) as i:
            ub, staged = (t.Tensor("float16", [256], scope, "x") for scope in (UB, L1))
            a, b = (t.Tensor("float16", [256], scope, "operand") for scope in (L0A, L0B))
            sums, result = (t.Tensor("float32", [256], scope, "sums") for scope in (L0C, UB))
            t.data_move(ub, x[block * 2 + i, 0, 0], 0, 1, 16, 0, 0)
            t.vec_adds(128, ub, ub, t.Scalar("float16", init_value=ub[0]), 2, 8, 8)
            t.data_move(staged, ub, 0, 1, 16, 0, 0)
            t.load2dv1(a, staged, 0, 1, 1, 0)
            t.load2dv1(b, staged, 0, 1, 1, 0, True)
            t.mmad(sums, a, b, 16, 16, 16, 0)
            t.data_move(result, sums, 0, 1, 1, 0, 0, 5)
            t.vec_muls(64, result, result, 2, 4, 8, 8)
            t.data_move(out[block * 2 + i, 0, 0], result, 0, 1, 32, 0, 0)

    x = rng.integers(-3, 3, (4, 16, 16)).astype(np.float16)
    shifted = (x + x[:, :1, :1]).astype(np.float32)
    check(body, [x], [2 * np.maximum(shifted @ shifted, 0)], chip)


@pytest.mark.parametrize("mistake, message", [
    (lambda t, ub, gm: t.vrpsort16(ub, ub, 1), "aicsim does not support TIK's vrpsort16"),
    (lambda t, ub, gm: t.vec_add(128, ub, ub, gm, 1, 8, 8, 8), "vadd takes a tensor in UB, but"),
    (lambda t, ub, gm: t.vec_abs(128, ub, ub, 1, 8), r"vec_abs\(\) missing 1 required"),
    (lambda t, ub, gm: t.vec_dup(129, ub, 0, 1, 8), "the mask is 129, but a repeat has 128"),
    (lambda t, ub, gm: t.vec_dup(128, ub, 0, 3, 8), "this writes up to byte 768 of 'ub'"),
    (lambda t, ub, gm: t.vec_dup(128, ub, 0, 256, 0), "operand repeat of vector_dup.f16 is 0 to"),
    (lambda t, ub, gm: t.vec_conv(8, "up", ub, ub, 1, 8, 8), "there is no rounding 'up'"),
    (lambda t, ub, gm: 1 if t.Scalar() > 0 else 0, "only when the kernel runs; use if_scope"),
    (lambda t, ub, gm: t.else_scope().__enter__(), "else_scope must follow if_scope"),
    (lambda t, ub, gm: t.vlrelu(8, ub, ub, 1, 1, 1, 1, 8, 8), "ascend910a has no vlrelu for"),
])
def test_mistakes_name_their_line(mistake, message):
    with pytest.raises(Exception, match=message) as caught:
        run(lambda t, gm: mistake(t, t.Tensor("float16", [256], UB, "ub"), gm), [], [X],
            "ascend910a")
    assert f"test_tik.py:{mistake.__code__.co_firstlineno}: " in str(caught.value)


def test_the_cube_of_a_split_chip_cannot_wait_for_a_value_in_ub():
    def body(t, x, out):
        ub, staged = t.Tensor("int32", [8], UB, "ub"), t.Tensor("float16", [16], L1, "staged")
        t.vec_dup(8, ub, 1, 1, 8)
        t.data_move(staged, x, 0, 1, t.Scalar(init_value=ub[0]), 0, 0)
        t.data_move(out, staged, 0, 1, 1, 0, 0)

    check(body, [X], [X[:16]], "ascend910a")
    with pytest.raises(Exception, match="depends on a value from UB, which only a coupled chip"):
        run(body, [X], [X[:16]])


def records(scores, indices, dtype=np.float32):
    """As the sorts keep them, in descending order: a score in four bytes, and then its index."""
    order = np.argsort(-scores, kind="stable")
    bits = scores.astype(dtype).view(f"uint{np.dtype(dtype).itemsize * 8}")
    return np.stack([bits[order], indices[order]], 1).astype(np.uint32).ravel()


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_sorting_and_merging(dtype):
    scores, indices = rng.permutation(128).astype(dtype) - 60, np.arange(128, dtype=np.uint32)
    run_length = 256 // scores.itemsize

    def body(t, x, index, runs, whole, three, two, taken):
        runs, whole, three, two = (each.reinterpret_cast_to(dtype)
                                   for each in (runs, whole, three, two))
        t.vsort32(runs, x, index, 4)
        lists = [runs[at * run_length:(at + 1) * run_length] for at in range(4)]
        t.vmrgsort(whole, lists, 32, False)
        t.vmrgsort(three, lists[:3], [32, t.Scalar(init_value=32), 32, 0], False, 1)
        counts = [t.Scalar("int32") for _ in range(2)]
        t.vmrgsort(two, lists[:2], [32, 32], True, 1, counts)
        for at, count in enumerate(counts):
            taken[at].set_as(count)

    def sort(first, last):
        return records(scores[first:last], indices[first:last], dtype)

    # The merge that stops does so at the higher of the two lists' last scores.
    taken = (scores[:64].reshape(2, 32) >= max(scores[:32].min(), scores[32:64].min())).sum(1)
    check_in_ub(body, [scores, indices], [
        np.concatenate([sort(at, at + 32) for at in range(0, 128, 32)]), sort(0, 128), sort(0, 96),
        sort(0, 64) * (np.arange(128) < 2 * taken.sum()), np.int32([*taken, 0, 0, 0, 0, 0, 0])])


@pytest.mark.parametrize("dtype", ["uint16", "uint32"])
def test_gathering_and_filling_blocks(dtype):
    lanes = 32 // np.dtype(dtype).itemsize
    x, order = rng.integers(1, 999, (16, lanes)).astype(dtype), rng.permutation(16)

    def body(t, x, offsets, gathered, filled):
        t.vgatherb(gathered, x, offsets, 2, 1, 8)
        t.vbcb(filled, x, 2, 2, 1)

    check_in_ub(body, [x, (order * 32).astype(np.int32)],
                [x[order], x.ravel()[:16].reshape(2, 8).T.repeat(lanes).reshape(16, lanes)])


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "int64"])
def test_padded_moves(dtype):
    x, lanes = rng.integers(1, 99, (3, 5)).astype(dtype), 32 // np.dtype(dtype).itemsize
    size, row = x.itemsize, -(-6 // lanes) * lanes
    value = 0 if dtype == "int64" else -7

    def body(t, x, padded, packed):
        rows = t.Tensor(dtype, [3, row], UB, "rows")
        t.data_move_pad(rows, x, 3, 3 * size, 0, 2 * size, 1, 2, value)
        t.data_move(padded, rows, 0, 1, blocks_of(rows), 0, 0)
        t.data_move_pad(packed, rows, 3, 5 * size, 0, 0)

    wanted = np.pad(x[:, :3], [(0, 0), (2, row - 5)], constant_values=value)
    check(body, [x], [wanted, wanted[:, :5]])


@pytest.mark.parametrize("call, cause", [
    (lambda t, x, ub: t.vmrgsort(ub, [ub], [4], False), "vmrgsort takes two to four lists"),
    (lambda t, x, ub: t.vmrgsort(ub, [ub] * 3, [4, 4], False), "3 lists, but 2 counts"),
    (lambda t, x, ub: t.vsort32(ub, ub, ub, 1), "vsort32's indices are uint32, not float32"),
    (lambda t, x, ub: t.vgatherb(ub, ub, ub, 1, 1, 8), "vgatherb's offsets are .* not float32"),
    (lambda t, x, ub: t.vbcb(*[ub.reinterpret_cast_to("int8")] * 2, 1, 1, 8), "vbcb takes 16-bit"),
    (lambda t, x, ub: t.data_move_pad(ub.reinterpret_cast_to("int64"), x, 1, 8, 0, 0, 1, 0, 5),
     "does not support data_move_pad with a 64-bit padding_value"),
])
def test_misused_sorts_gathers_and_pads_are_refused_by_name(call, cause):
    with pytest.raises(aicsim.InputError, match=cause) as raised:
        run(lambda t, x, y: call(t, x, t.Tensor("float32", [256], UB, "ub")), [X], [X])
    assert raised.value.file.endswith("test_tik.py")
