"""ONNX models that are built here, against NumPy."""

import os

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

RANDOM = np.random.default_rng(1)


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def graph_of(nodes, inputs, outputs=("y",), weights=None):
    """An input is an array, or the shape of a float32 one."""
    def declare(name, x):
        if not isinstance(x, np.ndarray):
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, x)
        return helper.make_tensor_value_info(name, numpy_helper.from_array(x).data_type, x.shape)
    return helper.make_graph(
        nodes, "graph", [declare(*entry) for entry in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(x), name) for name, x in (weights or {}).items()])


def model_of(*graph, opset=17, **options):
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("own", 1)]
    return helper.make_model(graph_of(*graph, **options), opset_imports=opsets)


def run(shell, model, inputs=None, *words, status=0):
    shell.write("model.onnx", model if isinstance(model, bytes) else model.SerializeToString())
    for name, array in (inputs or {}).items():
        np.save(shell.folder / f"{name}.npy", array)
        words += ("--input", f"{name}={name}.npy")
    return shell.aicsim("run", "model.onnx", "-o", "out", "--no-trace", *words, status=status)


def refusal(shell, model, inputs=None, *words):
    message = run(shell, model, inputs, *words, status=2).stderr
    assert "model.onnx" in message and not (shell.folder / "out").exists()
    return message


def launches(shell):
    return [(kernel["op"], kernel["engine"]) for kernel in shell.summary()["kernels"]]


def close(got, expected, tolerance=1e-5):
    np.testing.assert_allclose(got, expected, tolerance, tolerance)


def test_add_maps_one_to_one(shell):
    inputs = {"a": floats(3, 5), "b": floats(5)}
    run(shell, model_of([node("Add", ["a", "b"], ["y"], "the sum")], inputs), inputs)
    assert np.array_equal(shell.output("y"), inputs["a"] + inputs["b"])
    assert launches(shell) == [("Add", "ai_core")]


@pytest.mark.parametrize("opset, attrs", [
    (1, {"consumed_inputs": [0]}), (6, {"alpha": 0.123456789}), (16, {}), (22, {"alpha": 1e-7})])
def test_leaky_relus_alpha_keeps_every_bit(shell, opset, attrs):
    x = {"x": np.float32([-1, 2, -4])}
    run(shell, model_of([node("LeakyRelu", ["x"], ["y"], **attrs)], x, opset=opset), x)
    alpha = np.float32(attrs.get("alpha", 0.01))
    assert shell.output("y").tolist() == [-alpha, 2, -4 * alpha]


def test_add_n_becomes_a_chain_of_adds(shell):
    inputs = {name: floats(4, 6) for name in "abcd"}
    model = model_of([node("AddN", list(inputs), ["y"])], inputs, opset=11)
    run(shell, model, inputs, "--no-fusion")
    assert np.array_equal(shell.output("y"), inputs["a"] + inputs["b"] + inputs["c"] + inputs["d"])
    assert launches(shell) == [("Add", "ai_core")] * 3


@pytest.mark.parametrize("opset, dtype", [(9, np.float32), (15, np.float32), (15, np.float64)])
def test_batch_normalization_in_training_keeps_the_biased_variance(shell, opset, dtype):
    x = (floats(2, 3, 2) * 3 + 1).astype(dtype)
    weights = dict(zip(["scale", "bias", "mean", "var"], np.abs(floats(4, 3)).astype(dtype)))
    outputs = ["y", "new_mean", "new_var"]
    mode = {"training_mode": 1} if opset >= 14 else {}
    norm = node("BatchNormalization", ["x", *weights], outputs, momentum=0.75, **mode)
    run(shell, model_of([norm], {"x": x}, outputs, weights, opset=opset), {"x": x})
    mean, variance = x.mean((0, 2)), x.var((0, 2))
    gain = weights["scale"] / np.sqrt(variance + 1e-5)
    close(shell.output("y"), (x - mean[:, None]) * gain[:, None] + weights["bias"][:, None])
    close(shell.output("new_mean"), 0.75 * weights["mean"] + 0.25 * mean)
    close(shell.output("new_var"), 0.75 * weights["var"] + 0.25 * variance)


def test_what_has_no_ai_core_kernel_is_marked_and_may_decide_a_shape(shell):
    x = {"x": np.float32([3, -1, 3, 2, -1])}
    nodes = [node("Unique", ["x"], ["distinct"]), node("Relu", ["distinct"], ["y"])]
    run(shell, model_of(nodes, x), x)
    assert shell.output("y").tolist() == [0, 2, 3]
    assert launches(shell) == [("UniqueWithCounts", "ai_cpu"), ("Relu", "ai_core")]


def test_float64_windows_run_on_the_ai_cpu(shell):
    x, w = RANDOM.standard_normal((1, 2, 5, 6)), RANDOM.standard_normal((3, 2, 2, 3))
    nodes = [node("Conv", ["x", "w"], ["c"]),
             node("AveragePool", ["c"], ["y"], kernel_shape=[2, 2], strides=[2, 2])]
    run(shell, model_of(nodes, {"x": x}, weights={"w": w}), {"x": x})
    windows = np.lib.stride_tricks.sliding_window_view(x[0], (2, 3), (1, 2))
    convolved = np.einsum("chwij,ocij->ohw", windows, w)
    close(shell.output("y")[0], convolved.reshape(3, 2, 2, 2, 2).mean((2, 4)), 1e-13)
    assert ("BatchMatMul", "ai_cpu") in launches(shell)


def test_a_model_of_a_current_opset_with_a_function_of_its_own(shell):
    body = [node("LeakyRelu", ["in"], ["t"]), node("Gelu", ["t"], ["out"], approximate="tanh")]
    body[0].attribute.add(name="alpha", ref_attr_name="slope", type=onnx.AttributeProto.FLOAT)
    function = helper.make_function("own", "Gate", ["in"], ["out"], body, [], ["slope"])
    default = helper.make_attribute("slope", 0.25).SerializeToString()
    function.MergeFromString(bytes([11 << 3 | 2, len(default)]) + default)  # new in IR 9
    x = {"x": floats(2, 7)}
    model = model_of([node("Gate", ["x"], ["a"], domain="own", slope=0.5),
                      node("Gate", ["a"], ["b"], domain="own"),
                      node("ReduceMax", ["b", "axes"], ["c"], keepdims=0),
                      node("Split", ["c"], ["y", "z"], num_outputs=2)],
                     x, "yz", {"axes": np.int64([0])}, opset=23)
    model.ir_version = 11
    model.functions.append(function)
    run(shell, model, x)
    t = x["x"]
    for slope in (0.5, 0.25):
        t = np.maximum(t, slope * t)
        t = t / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (t + 0.044715 * t ** 3)))
    close(shell.output("y"), t.max(0)[:4])
    close(shell.output("z"), t.max(0)[4:])


def test_symbolic_dimensions_come_from_flags_or_from_data(shell):
    model = model_of([node("Add", ["a", "b"], ["y"])], {"a": ["batch", 3], "b": ["batch", None]})
    message = refusal(shell, model)
    assert "--dim batch=" in message and "--input-shape b=" in message
    assert "did you mean 'batch'" in refusal(shell, model, {}, "--dim", "bacth=2")
    assert "takes [batch, 3]" in refusal(shell, model, {"a": floats(2, 4)})
    run(shell, model, {}, "--dim", "batch=5", "--input-shape", "b=5,1")
    assert shell.output("y").shape == (5, 3)
    run(shell, model, {"b": floats(7, 3).astype(np.float64)})
    assert shell.output("y").shape == (7, 3)


def test_a_weight_can_be_fed_and_any_tensor_fetched(shell):
    nodes = [node("Mul", ["x", "w"], ["t"]), node("Mystery", ["t"], ["y"])]
    inputs = {"x": floats(4), "w": floats(4)}
    run(shell, model_of(nodes, {"x": [4]}, weights={"w": floats(4)}), inputs, "--fetch", "t")
    assert np.array_equal(shell.output("t"), inputs["x"] * inputs["w"])


def with_external_weight(location, **keys):
    model = model_of([node("Add", ["x", "w"], ["y"])], {"x": [4]}, weights={"w": floats(4)})
    weight = model.graph.initializer[0]
    weight.ClearField("raw_data")
    weight.data_location = TensorProto.EXTERNAL
    for key, value in {"location": location, **keys}.items():
        weight.external_data.add(key=key, value=str(value))
    return model


def test_external_data_are_read_from_the_models_folder_only(shell):
    data = floats(8)
    shell.write("weights/w.bin", data.tobytes())
    outside = shell.write("../w.bin", data.tobytes())
    os.symlink(outside, shell.folder / "link.bin")
    for location in ("../w.bin", "weights/../../w.bin", outside.resolve(), "link.bin"):
        assert "outside the model's folder" in refusal(shell, with_external_weight(location))
    assert "cannot read" in refusal(shell, with_external_weight("absent.bin"))
    assert "truncated" in refusal(shell, with_external_weight("weights/w.bin", offset=20))
    assert "no count of bytes" in refusal(shell, with_external_weight("weights/w.bin", offset=-4))
    run(shell, with_external_weight("weights/w.bin", offset=8, length=16), {"x": np.zeros(4)})
    assert np.array_equal(shell.output("y"), data[2:6])


def test_every_unsupported_operator_is_listed_at_once(shell):
    branch = graph_of([node("Hidden", ["x"], ["inner"])], {}, ["inner"])
    message = refusal(shell, model_of([
        node("Foo", ["x"], ["a"], "first"), node("Relu", ["a"], ["b"]),
        node("Bar", ["b"], ["c"], domain="own"), node("Foo", ["c"], ["d"]),
        node("Softmax", ["x"], ["e"], temperature=2.0),
        node("If", ["d"], ["y"], then_branch=branch, else_branch=branch)], {"x": [4]}))
    for part in ("Foo 'first' and 1 more: unsupported", "own::Bar", "Hidden", "'temperature'"):
        assert part in message
    assert "Relu" not in message


@pytest.mark.parametrize("nodes, inputs, cause", [
    ([node("Add", ["x", "b"], ["y"], "p"), node("Relu", ["y"], ["b"], "q")], {"x": [4]},
     "cycle: 'p' > 'q' > 'p'"),
    ([node("Relu", ["x"], ["y"])], {"x": None}, "no shape"),
    ([node("Relu", ["ghost"], ["y"])], {"x": [4]}, "'ghost', which nothing makes"),
    ([node("Relu", ["x"], ["y"]), node("Abs", ["x"], ["y"])], {"x": [4]}, "two nodes make"),
    ([node("Relu", ["x"], ["z"])], {"x": [4]}, "nothing makes the output 'y'"),
    ([node("MatMul", ["x", "x"], ["y"], "dense")], {"x": [4, 3]}, "MatMul 'dense': x1 is 4 x 3"),
    ([node("Conv", ["x"], ["y"])], {"x": [1, 1, 4, 4]}, "input 1 is missing"),
    ([node("Reshape", ["x", "s"], ["y"])], {"x": [4], "s": np.int64([2, 2])}, "--input s=FILE"),
    ([node("Constant", [], ["s"], value_ints=[1 << 19, 1 << 19]),
      node("ConstantOfShape", ["s"], ["y"])], {}, "this computer has"),
    ([node("Constant", [], ["i"], value_ints=[1, 4]), node("Gather", ["x", "i"], ["y"])],
     {"x": [4]}, "from -4 to 3"),
])
def test_a_bad_graph_is_refused_with_its_cause(shell, nodes, inputs, cause):
    assert cause in refusal(shell, model_of(nodes, inputs))


def test_a_truncated_file_is_refused(shell):
    model = model_of([node("Add", ["x", "w"], ["y"])], {"x": [4]}, weights={"w": floats(4)})
    whole = model.SerializeToString()
    model.ClearField("opset_import")
    for size in (1, 2, 9, len(whole) // 2, model.ByteSize(), len(whole) - 1):
        assert "truncated" in refusal(shell, whole[:size])
    assert "empty" in refusal(shell, b"")
    assert "Git LFS" in refusal(shell, b"version https://git-lfs.github.com/spec/v1\n")
