"""The DSL's calls against NumPy."""

import numpy as np
import pytest

import aicsim
import aicsim.tbe
from aicsim.tbe.support import shapes

rng = np.random.default_rng(2)
A, B, C = rng.uniform(-2, 2, (3, 6, 40)).astype(np.float32)
P = np.abs(A) + 0.1
N, M = rng.integers(-50, 50, (6, 40), np.int32), rng.integers(1, 9, (6, 40), np.int32)
MAP = rng.uniform(-1, 1, (1, 2, 7, 7, 16)).astype(np.float16)


def run(formula, *arrays):
    """The results of formula(tbe.dsl, tvm, placeholders...)."""
    def entry(kernel_name="test"):
        from tbe import dsl, tvm
        inputs = [tvm.placeholder(each.shape, each.dtype.name) for each in arrays]
        results = formula(dsl, tvm, *inputs)
        results = results if isinstance(results, list) else [results]
        dsl.build(dsl.auto_schedule(results), {"name": "test", "tensor_list": inputs + results})

    inputs = {f"x{index}": each for index, each in enumerate(arrays)}
    return list(aicsim.run(entry, inputs, trace=False).outputs.values())


def check(results, expected, tolerance=1e-5):
    assert len(results) == len(expected)
    for index, (result, wanted) in enumerate(zip(results, expected)):
        assert result.shape == wanted.shape, index
        np.testing.assert_allclose(result.astype(float), wanted.astype(float), tolerance, tolerance,
                                   err_msg=f"result {index}")


def test_arithmetic():
    check(run(lambda d, tvm, a, b, c, p: [
        d.vsub(a, b), d.vdiv(a, p), d.vmod(a, p), d.vmax(a, b), d.vmins(a, 0.5), d.clip(a, 1, -0.5),
        d.vaxpy(a, b, 3), d.vmla(a, b, c), d.vmadd(a, b, c), d.vmaddrelu(a, b, c), d.vsubrelu(a, b),
        d.vlrelu(a, 0.1), d.vabs(a), 1 - a * b / 2, d.vmuls(a, -tvm.const(3, "float32") / 2),
    ], A, B, C, P), [
        A - B, A / P, A % P, np.maximum(A, B), np.minimum(A, 0.5), A.clip(-0.5, 1), 3 * A + B,
        A * B + C, A * C + B, np.maximum(A * C + B, 0), np.maximum(A - B, 0),
        np.where(A > 0, A, A / 10), abs(A), 1 - A * B / 2, A * -1.5])


def test_functions_and_roundings():
    check(run(lambda d, tvm, a, p: [
        d.vexp(a), d.vlog(p, "high_precision"), d.vsqrt(p, priority_flag=1), d.vrec(p), d.vrsqrt(p),
        d.floor(a), d.ceil(a), d.round(a), d.trunc(a), d.cast_to(a, "int8"),
    ], A, P), [np.exp(A), np.log(P), np.sqrt(P), 1 / P, P ** -0.5, np.floor(A), np.ceil(A),
               np.rint(A), np.trunc(A), np.trunc(A)])


def test_a_type_that_a_call_lacks_widens_and_comes_back():
    small = N.astype(np.int8)
    results = run(lambda d, tvm, n, m, s, a: [
        d.floor(d.vdiv(n, m)), d.vmuls(d.vmuls(s, 0.5), 2), d.vadd(n, a), d.vmul(n, m)],
        N, M, small, A)
    check(results, [N // M, small, N + A, N * M])
    assert [each.dtype.name for each in results] == ["int32", "int8", "float32", "int32"]


def test_comparisons_and_bits():
    check(run(lambda d, tvm, a, b, n, m: [
        d.vcmp(a, b, "ge"), d.vsel(d.vcmp(a, 0, "gt", "bit"), a, b), d.vcmpsel(a, b, "lt"),
        d.vcmpsel(a, 1), d.vcmpsel(a), d.vsel(d.vcmp(a, b), 3, 4),
        d.vlogic(d.vcmp(a, 0), d.vcmp(b, 0), "logic_or"), d.vand(n, m), d.vnot(n),
    ], A, B, N, M), [A >= B, np.where(A > 0, A, B), np.minimum(A, B), np.where(A < 1, A, 0), A,
                     np.where(A < B, 3, 4), (A < 0) | (B < 0), N & M, ~N])


def test_reductions():
    check(run(lambda d, tvm, a, b: [
        d.sum(a, 0), d.reduce_max(a, [-1], True), d.reduce_min(a, (0, 1)), d.reduce_mean(a, 1),
        d.reduce_prod(a, 0), *d.tuple_sum([a, b], 0), d.sum(a, []),
    ], A, B), [A.sum(0), A.max(1, keepdims=True), A.min().reshape(1), A.mean(1), A.prod(0),
               A.sum(0), B.sum(0), A])


def test_moves_between_computations():
    updated = A.copy()
    np.add.at(updated, [4, 1, 4], B[:3])
    check(run(lambda d, tvm, a, b, i: [
        d.vexp(d.transpose(d.vabs(a), [1, 0])), d.concat([a, d.vmuls(b, 2)], 1),
        *d.split(a, 1, [7, 33]), d.slice(a, [1, 0], [5, 40], [2, 3]), d.gather(a, i, 1),
        d.inplace_add(a, [4, 1, 4], d.slice(b, [0, 0], [3, 40])),
        d.unsorted_segment_sum(a, [0, 2, 0, 2, 2, 0], 3),
    ], A, B, M[0]), [np.exp(abs(A)).T, np.hstack([A, 2 * B]), A[:, :7], A[:, 7:], A[1:5:2, ::3],
                     A[:, M[0]], updated,
                     np.stack([A[[0, 2, 5]].sum(0), 0 * A[0], A[[1, 3, 4]].sum(0)])])


def test_formulas_for_one_element():
    def formulas(d, tvm, a, b, row):
        k = tvm.reduce_axis((0, 40))
        return [
            tvm.compute(a.shape, lambda *i: tvm.select(a(*i) > 0, a(*i) + 1, tvm.exp(b(*i)))),
            tvm.compute((40, 5), lambda i, j: a[j + 1, i] * row[i]),
            tvm.compute((6,), lambda i: tvm.sum(a[i, k] * row[k], axis=k)),
            tvm.compute(a.shape, lambda i, j: tvm.select(tvm.all(j >= i, 9 > j), a[i, j], 0.0))]

    check(run(formulas, A, B, C[0]), [np.where(A > 0, A + 1, np.exp(B)), A[1:].T * C[0][:, None],
                                      A @ C[0], np.triu(A) * (np.arange(40) < 9)])


def test_a_phony_sum_is_its_first_term():
    def zeros_like(d, tvm, a):
        zeros = d.broadcast(0, a.shape, a.dtype)
        with tvm.tag_scope("elewise_binary_phony"):
            return tvm.compute(a.shape, lambda *i: zeros[i] + a[i])

    check(run(zeros_like, A), [0 * A])


def test_products():
    a, b = (rng.uniform(-1, 1, shape).astype(np.float16) for shape in ((32, 64), (48, 64)))
    product = a.astype(float) @ b.T

    def blocked(matrix):
        return matrix.reshape(-1, 16, matrix.shape[1] // 16, 16).transpose(2, 0, 1, 3).copy()

    check(run(lambda d, tvm, a, b: d.vrelu(d.matmul(a, b, trans_b=True, dst_dtype="float32")),
              a, b), [np.maximum(product, 0)])
    check(run(lambda d, tvm, a, b: d.matmul(a, b, True, False, "FRACTAL_NZ", "FRACTAL_NZ"),
              blocked(a), blocked(b)), [blocked(product)], 2e-3)


def test_windows():
    weights = rng.uniform(-1, 1, (2, 3, 3, 16, 16)).astype(np.float16)
    padded = np.pad(MAP.astype(float), [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)],
                    constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))[:, :, ::2, ::2]
    options = {"filter_h": 3, "filter_w": 3, "stride_h": 2, "stride_w": 2, "pad_h": [1, 1],
               "pad_w": 1}
    check(run(lambda d, tvm, x, w: [
        d.pooling2d(x, (3, 3), (2, 2), "MAX"), d.pooling2d(x, (3, 3), (2, 2), "AVG"),
        d.pooling2d(x, (3, 3), (2, 2), "AVG", pad=(1, 1, 1, 1), data_mode=0), d.conv(x, w, options),
    ], MAP, weights.reshape(18, 1, 16, 16)), [
        np.nanmax(windows, (5, 6)), np.nanmean(windows, (5, 6)), np.nansum(windows, (5, 6)) / 9,
        np.einsum("nchwkij,cijok->nhwo", np.nan_to_num(windows), weights).reshape(1, 1, 16, 16),
    ], 2e-3)


def test_an_operator_written_for_dynamic_shapes():
    def add(x, y, z, kernel_name="add"):
        from impl.util.platform_adapter import OpPatternMode, classify, shape_util, tbe, tvm
        schedules, tensors = [], []
        for case in classify([x, y], OpPatternMode.ELEWISE_WITH_BROADCAST):
            with tbe.compute():
                a, b = map(tvm.placeholder, shape_util.variable_shape(case))
                tensors.append([a, b, tbe.vadd(a, b)])
            schedules.append(tbe.auto_schedule(tensors[-1][-1]))
        tbe.build(schedules, {"name": kernel_name, "tensor_list": tensors})

    check([aicsim.run(add, [A, B[0]]).output], [A + B[0]])


@pytest.mark.parametrize("seed", range(40))
def test_refined_shapes_compute_the_same(seed):
    chance = np.random.default_rng(seed)
    shape = list(chance.integers(1, 4, chance.integers(2, 6)))
    x = chance.integers(0, 99, shape)
    axes = [axis for axis in range(len(shape)) if chance.random() < 0.5] or [0]
    for refine in (shapes.shape_refine, shapes.simplify_axis_shape, shapes.refine_shape_axes):
        refined, moved = refine(shape, axes)
        assert list(x.reshape(refined).sum(tuple(moved)).flat) == list(x.sum(tuple(axes)).flat)
    y = chance.integers(0, 99, [extent if chance.random() < 0.5 else 1 for extent in shape][1:])
    first, second = shapes.refine_shapes_for_broadcast(shape, y.shape)
    assert list((x.reshape(first) - y.reshape(second)).flat) == list((x - y).flat)


def fractals(matrix):
    rows, columns = matrix.shape
    return matrix.reshape(rows // 16, 16, columns // 16, 16).transpose(2, 0, 1, 3)


def test_gemm():
    a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in [(16, 32), (32, 48)])
    c, alpha, beta = rng.integers(-9, 9, (16, 48)).astype(np.float16), *np.float16([[0.5], [-2]])
    blocked = {"format_a": "FRACTAL_NZ", "format_b": "FRACTAL_NZ", "trans_a": True, "trans_b": True}

    def scaled(options):
        return lambda d, tvm, a, b, c, alpha, beta: d.gemm(
            a, b, {"tensor_c": c, "alpha": alpha, "beta": beta, **options})

    wanted = a @ b / 2 - 2 * c
    check(run(scaled({"trans_b": True}), a, b.T, c, alpha, beta), [wanted])
    check(run(scaled(blocked), *map(fractals, (a, b, c)), alpha, beta), [fractals(wanted)])
    check(run(lambda d, tvm, a, b, c: d.gemm(a, b, {
        "tensor_c": c, "alpha": tvm.const(0.5, "float16"), "beta": -2}), a, b, c), [wanted])
    check(run(lambda d, tvm, a, b, bias: d.gemm(a, b, {"tensor_c": bias, "dst_dtype": "float32"}),
              a, b, c[0].astype(np.float32)), [a @ b + c[0]])


@pytest.mark.parametrize("key", ["offset_a", "offset_b", "compress_index"])
def test_gemm_refuses_what_would_change_its_values(key):
    with pytest.raises(aicsim.InputError, match=f"does not support .*{key}"):
        run(lambda d, tvm, a: d.gemm(a, a, {key: 3}), np.ones((16, 16), np.float16))


def test_a_types_extremes_are_exact():
    with aicsim.tbe.vendor_modules():
        from tbe import tvm
    assert (tvm.min_value("int64"), tvm.max_value("int64")) == (-2**63, 2**63 - 1)
    assert (tvm.min_value("float16"), tvm.max_value("float16")) == (-65504, 65504)
