"""Frozen graphs that are built here, against NumPy."""

import struct

import numpy as np
import pytest

RANDOM = np.random.default_rng(2)
TYPES = {np.dtype(name): number for name, number in
         {"float32": 1, "float64": 2, "int32": 3, "int64": 9, "float16": 19}.items()}


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def shape_proto(shape):
    return b"".join(field(2, field(1, extent)) for extent in shape)


def attr_value(value):
    if isinstance(value, np.ndarray):
        return field(8, field(1, TYPES[value.dtype]) + field(2, shape_proto(value.shape))
                     + field(4, value.tobytes()))
    if isinstance(value, np.dtype):
        return field(6, TYPES[value])
    if isinstance(value, tuple):
        return field(7, shape_proto(value))
    if isinstance(value, list):
        return field(1, b"".join(attr_value(entry) for entry in value))
    return value if isinstance(value, bytes) else field(
        {str: 2, int: 3, float: 4, bool: 5}[type(value)], value)


class Graph:
    def __init__(self, **inputs):
        self.inputs = inputs
        self.nodes = []
        for name, array in inputs.items():
            self.add("Placeholder", name, dtype=array.dtype, shape=(-1, *array.shape[1:]))

    def add(self, op, name, *inputs, **attrs):
        """An input that is not a name becomes a constant: float32 or int32, if it has no type."""
        names = list(inputs)
        for i, x in enumerate(inputs):
            if not isinstance(x, (str, np.ndarray)):
                x = np.array(x, np.float32 if np.array(x).dtype.kind == "f" else np.int32)
            if not isinstance(x, str):
                names[i] = self.add("Const", f"{name}/{i}", value=x, dtype=x.dtype)
        self.nodes.append(
            field(1, name) + field(2, op) + b"".join(field(3, x) for x in names) + b"".join(
                field(5, field(1, key) + field(2, attr_value(x))) for key, x in attrs.items()))
        return name

    def serialised(self):
        return b"".join(field(1, node) for node in reversed(self.nodes))  # any order is legal

    def run(self, shell, *words, status=0):
        shell.write("graph.pb", self.serialised())
        for name, array in self.inputs.items():
            np.save(shell.folder / f"{name}.npy", array)
            words += ("--input", f"{name}:0={name}.npy")
        return shell.aicsim("run", "graph.pb", "-o", "out", "--no-trace", *words, status=status)


def launches(shell):
    return [(kernel["op"], kernel["engine"]) for kernel in shell.summary()["kernels"]]


def close(got, expected, tolerance=1e-5):
    np.testing.assert_allclose(got, expected, tolerance, tolerance)


def box_decoder(scales, half=2.0):
    """The nodes that TensorFlow's object detection models have, under their names."""
    corner = RANDOM.uniform(0, 1, (37, 2))
    anchors = np.float32(np.hstack([corner, corner + RANDOM.uniform(0.1, 1, (37, 2))]))
    graph = Graph(codes=floats(37, 4), anchors=anchors)

    def add(op, name, *inputs, **attrs):
        return graph.add(op, "Postprocessor/Decode/" + name, *inputs, **attrs)

    def coordinates(scope, boxes):
        columns = add("Transpose", scope + "transpose", boxes, [1, 0])
        name = add("Unpack", scope + "unstack", columns, num=4, axis=0)
        return [name, *(f"{name}:{k}" for k in (1, 2, 3))]

    inner = "get_center_coordinates_and_sizes/"
    anchor, t = coordinates(inner, "anchors"), coordinates("", "codes")
    if scales:
        t = [add("RealDiv", f"div_{k}", t[k], scales[k]) for k in range(4)]
    corners = [None] * 4
    for k in (1, 0):
        span = add("Sub", f"{inner}sub_{k}", anchor[k + 2], anchor[k])
        middle = add("Add", f"{inner}add_{k}", anchor[k],
                     add("RealDiv", f"{inner}div_{k}", span, 2.0))
        size = add("Mul", f"mul_{k}", add("Exp", f"Exp_{k}", t[k + 2]), span)
        centre = add("Add", f"add_{k}", add("Mul", f"mul_{k + 2}", t[k], span), middle)
        corners[k] = add("Sub", f"sub_{k}", centre, add("RealDiv", f"div_{k + 4}", size, half))
        corners[k + 2] = add("Add", f"add_{k + 2}", centre,
                             add("RealDiv", f"div_{k + 6}", size, half))
    rows = add("Transpose", "transpose_1", add("Pack", "stack", *corners, N=4), [1, 0])
    graph.add("Identity", "boxes", rows)

    codes = graph.inputs["codes"] / np.float64(scales or 1)
    span = anchors[:, 2:] - anchors[:, :2]
    centre = codes[:, :2] * span + anchors[:, :2] + span / 2
    reach = np.exp(codes[:, 2:]) * span / half
    return graph, np.hstack([centre - reach, centre + reach])


@pytest.mark.parametrize("scales", [[10.0, 8.0, 5.0, 4.0], None])
def test_a_decoders_scope_becomes_one_operator_with_the_unfused_results(shell, scales):
    graph, expected = box_decoder(scales)
    graph.run(shell)
    fused = shell.output("boxes")
    assert launches(shell) == [("DecodeBboxV2", "ai_core")]
    graph.run(shell, "--no-scope-fusion")
    assert len(launches(shell)) > 5 and ("DecodeBboxV2", "ai_core") not in launches(shell)
    close(fused, shell.output("boxes"))
    close(fused, expected)


@pytest.mark.parametrize("fault", ["softmax", "odd division", "other formula", "inner reader"])
def test_a_scope_that_only_resembles_a_decoder_stays_as_it_is(shell, fault):
    graph, expected = box_decoder([10.0, 10.0, 5.0, 5.0], 3.0 if fault == "other formula" else 2.0)
    if fault == "softmax":
        graph.add("Softmax", "Postprocessor/Decode/Softmax", "codes")
    if fault == "odd division":
        graph.add("RealDiv", "Postprocessor/Decode/extra", "codes", 2.0)
    if fault == "inner reader":
        graph.add("Neg", "heights", "Postprocessor/Decode/mul_0")
    graph.run(shell)
    assert ("DecodeBboxV2", "ai_core") not in launches(shell)
    close(shell.output("boxes"), expected)


@pytest.mark.parametrize("op, layout, attrs", [
    ("FusedBatchNorm", "NHWC", {}), ("FusedBatchNormV2", "NCHW", {"is_training": False}),
    ("FusedBatchNormV3", "NCHW", {"exponential_avg_factor": 0.25, "epsilon": 0.125})])
def test_fused_batch_norm_reports_the_unbiased_variance(shell, op, layout, attrs):
    x = floats(2, 2, 1, 3) * 3 + 1
    scale, offset, old_mean, old_variance = np.abs(floats(4, 3))
    order = (0, 1, 2, 3) if layout == "NHWC" else (0, 3, 1, 2)
    graph = Graph(x=x.transpose(order).copy())
    graph.add(op, "norm", "x", scale, offset, old_mean, old_variance, data_format=layout, **attrs)
    graph.run(shell)
    is_training = attrs.get("is_training", True)
    mean = x.mean((0, 1, 2)) if is_training else old_mean
    variance = x.var((0, 1, 2)) if is_training else old_variance
    y = (x - mean) / np.sqrt(variance + attrs.get("epsilon", 1e-4)) * scale + offset
    close(shell.output("norm"), y.transpose(order))
    factor = attrs.get("exponential_avg_factor", 1) if is_training else 0
    close(shell.output("norm_1"), (1 - factor) * old_mean + factor * mean)
    close(shell.output("norm_2"), (1 - factor) * old_variance + factor * variance * 4 / 3)


def test_a_custom_operator_maps_by_its_name(shell):
    graph = Graph(x=floats(3, 8))
    graph.add("RmsNorm", "y", "x", np.ones(8, np.float32), epsilon=0.5, T=np.dtype("float32"))
    graph.run(shell)
    x = graph.inputs["x"]
    close(shell.output("y"), x / np.sqrt((x * x).mean(1, keepdims=True) + 0.5))
    graph.add("RmsNorm", "z", "y", np.ones(8, np.float32), gain=2.0)
    assert "RmsNorm has no attribute 'gain'" in graph.run(shell, status=2).stderr


def test_unique_and_scatter_nd_add_run_on_the_ai_cpu(shell):
    graph = Graph(x=np.int32([7, 3, 7, 7, 1]), weights=np.float32([1, 2, 4, 8, 16]))
    graph.add("Unique", "unique", "x")
    rows = graph.add("ExpandDims", "rows", "unique:1", -1)
    graph.add("ScatterNdAdd", "totals", [0.5, 0.5, 0.5], rows, "weights", use_locking=False)
    graph.run(shell, "--fetch", "unique:0", "--fetch", "totals")
    assert shell.output("unique").tolist() == [7, 3, 1]
    assert shell.output("totals").tolist() == [13.5, 2.5, 16.5]
    assert launches(shell) == [("Unique", "ai_cpu"), ("ScatterNdAdd", "ai_cpu")]


def test_array_operators_and_windows_match_numpy(shell):
    x, taps = floats(2, 4, 6, 3), floats(2, 2, 3, 2)
    graph = Graph(x=x)
    padded = np.pad(x, [(0, 0), (0, 1), (0, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2, 2), (1, 2))
    widths = [[0, 0], [1, 2], [2, 0], [0, 0]]
    short_list = field(8, field(1, 1) + field(2, shape_proto([3])) + field(5, 1.0) + field(5, 2.0))
    spread = graph.add("SpaceToBatchND", "spread", "x", [2, 3], [[1, 1], [0, 0]])
    transposed = graph.add("Conv2DBackpropInput", "d", [2, 8, 12, 2], taps.swapaxes(2, 3), "x",
                           strides=[1, 2, 2, 1], padding="VALID")
    masks = {"shrink_axis_mask": 1, "new_axis_mask": 2, "ellipsis_mask": 4, "end_mask": 8}
    bounds = [1, 0, 0, 4, 0], [2, 0, 0, 0, 2], [1, 1, 1, -2, 1]
    expected = {
        graph.add("StridedSlice", "a", "x", *bounds, **masks): x[1, None, ..., 4::-2, :2],
        graph.add("MirrorPad", "b", "x", widths, mode="SYMMETRIC"): np.pad(x, widths, "symmetric"),
        graph.add("DepthwiseConv2dNative", "c", "x", taps, strides=[1, 1, 1, 1], padding="SAME"):
            np.einsum("nhwcij,ijcm->nhwcm", windows, taps).reshape(2, 4, 6, 6),
        transposed: np.einsum("nhwc,ijcm->nhiwjm", x, taps).reshape(2, 8, 12, 2),
        graph.add("BatchToSpaceND", "e", spread, [2, 3], [[1, 1], [0, 0]]): x,
        graph.add("ResizeNearestNeighbor", "f", "x", [8, 3]): x.repeat(2, 1)[:, :, ::2],
        graph.add("Mean", "g", "x", [1, -2], keep_dims=True): x.mean((1, 2), keepdims=True),
        graph.add("Mul", "h", "x", graph.add("Const", "gains", value=short_list)): x * [1, 2, 2],
        graph.add("SpaceToDepth", "i", "x", block_size=2):
            x.reshape(2, 2, 2, 3, 2, 3).swapaxes(2, 3).reshape(2, 2, 3, 12),
    }
    graph.add("Assert", "check", graph.add("Mystery", "condition", "x"))
    graph.run(shell)
    assert len(shell.files("out/outputs")) == len(expected)
    for name, y in expected.items():
        close(shell.output(name), y)


def test_bad_graphs_are_refused(shell):
    graph = Graph(x=floats(2, 3))
    graph.add("Bar", "b", graph.add("Foo", "a", "x"), graph.add("VariableV2", "w"))
    message = graph.run(shell, status=2).stderr
    assert "Foo 'a'" in message and "Bar 'b'" in message and "not frozen" in message
    assert "--input-shape x=" in shell.aicsim("run", "graph.pb", status=2).stderr
    shell.write("cut.pb", graph.serialised()[:-3])
    assert "truncated" in shell.aicsim("run", "cut.pb", status=2).stderr
    graph.add("Add", "p", "x", graph.add("Relu", "q", "p"))
    assert "cycle" in graph.run(shell, status=2).stderr
