"""Framework plugins written in Python."""

import functools
import struct

import numpy as np
import pytest

import aicsim
from aicsim import plugins
from samples import line_of

onnx = pytest.importorskip("onnx")
from_array = pytest.importorskip("onnx.numpy_helper").from_array
A, B, C = np.random.default_rng(9).uniform(-1, 1, (3, 4, 16)).astype(np.float32)


def save_onnx(kind, inputs, opset=1, **attrs):
    """One node of the domain `test`, whose arrays are constants and whose names are inputs."""
    helper = onnx.helper
    names = [name if isinstance(name, str) else f"c{i}" for i, name in enumerate(inputs)]
    graph = helper.make_graph(
        [helper.make_node(kind, names, ["y"], domain="test", **attrs)], "graph",
        [helper.make_tensor_value_info(name, 1, A.shape) for name in inputs
         if isinstance(name, str)],
        [helper.make_tensor_value_info("y", 1, None)],
        [from_array(array, name) for array, name in zip(inputs, names)
         if not isinstance(array, str)])
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("test", opset)]
    onnx.save(helper.make_model(graph, opset_imports=opsets), "model.onnx")
    return "model.onnx"


def test_one_to_one_on_either_engine(folder):
    for engine in ("ai_core", "ai_cpu"):
        plugins.map_operator("onnx", "Minus", op="Sub", domain="test", engine=engine)
        result = aicsim.run(save_onnx("Minus", "ab"), {"a": A, "b": B})
        assert np.array_equal(result.output, A - B)
        assert [kernel["engine"] for kernel in result.summary["kernels"]] == [engine]


def test_attributes_are_converted_by_opset(folder):
    plugins.convert("onnx", "Leak", op="LeakyRelu", domain="test", opsets=(1, 2))(
        lambda node: {"negative_slope": node.attrs["leak"]})
    plugins.convert("onnx", "Leak", op="LeakyRelu", domain="test", opsets=(3, None))(
        lambda node: {"negative_slope": node.attrs["table"][1]})
    table = from_array(np.float32([9, 0.7]))
    for opset, slope in ((2, 0.1), (3, 0.7)):
        y = aicsim.run(save_onnx("Leak", "a", opset, leak=0.1, table=table), {"a": A}).output
        assert np.array_equal(y, np.where(A > 0, A, A * np.float32(slope)))


def test_one_to_many(folder):
    @plugins.expand("onnx", "Mean", domain="*")
    def mean(node):
        *terms, shape = node.operands
        assert shape.is_constant and not terms[0].is_constant and terms[0].shape == A.shape
        total = functools.reduce(lambda a, b: plugins.emit("Add", [a, b]), terms)
        share = plugins.constant(1 / len(terms), total.dtype)
        return plugins.reshape(plugins.emit("Mul", [total, share]), shape.read())

    y = aicsim.run(save_onnx("Mean", [*"abc", np.int64([8, -1])]), dict(a=A, b=B, c=C)).output
    np.testing.assert_allclose(y, np.mean([A, B, C], 0).reshape(8, 8), atol=1e-6)


@pytest.mark.parametrize("function, words", [
    (lambda node: node.attrs["absent"], "KeyError: 'absent'"),
    (lambda node: plugins.emit("Rleu", node.operands), "did you mean 'Relu'"),
    (lambda node: plugins.emit("Relu", node.operands, slope=1), "unknown key 'slope'"),
    (lambda node: plugins.emit("Add", [node.operands[0], A]), "plugins.constant makes a value"),
    (lambda node: None, "expected an operand")], ids=range(5))
def test_a_plugins_mistake_is_at_its_line(folder, function, words):
    plugins.expand("onnx", "Faulty", domain="test")(function)
    with pytest.raises(aicsim.InputError, match=words) as caught:
        aicsim.run(save_onnx("Faulty", "a"))
    assert f"test_plugins.py:{function.__code__.co_firstlineno}" in str(caught.value)
    with pytest.raises(aicsim.InputError, match="only a function under"):
        plugins.constant(1.0)


def field(number, value):
    """Of a protocol buffer, for numbers and lengths below 128 and 16,384."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    data = value.encode() if isinstance(value, str) else value
    return bytes([number << 3 | 2, len(data) & 127 | 128, len(data) >> 7]) + data


def tensorflow_node(name, kind, *inputs, **attrs):
    return field(1, field(1, name) + field(2, kind) + b"".join(field(3, one) for one in inputs)
                 + b"".join(field(5, field(1, key) + field(2, value))
                            for key, value in attrs.items()))


def test_a_scope_becomes_one_node(folder):
    single = field(6, 1)
    quarter = field(8, field(1, 1) + field(2, b"") + field(4, struct.pack("<f", 0.25)))
    (folder / "model.pb").write_bytes(
        tensorflow_node("x", "Placeholder", dtype=single)
        + tensorflow_node("leaky/slope", "Const", dtype=single, value=quarter)
        + tensorflow_node("leaky/scaled", "Mul", "x", "leaky/slope", T=single)
        + tensorflow_node("leaky/y", "Maximum", "x", "leaky/scaled", T=single))

    @plugins.fuse_scope("test_leaky")
    def fuse(scope):
        if scope.name == "leaky" and scope.count("Maximum") == 1:
            [slope] = scope.constant("leaky/slope")
            return plugins.SourceNode("LeakyRelu", scope.inputs, {"alpha": slope})

    for fuses, operators in ((True, ["LeakyRelu"]), (False, ["Mul", "Maximum"])):
        result = aicsim.run("model.pb", {"x": A}, scope_fusion=fuses, fusion=False)
        assert [kernel["op"] for kernel in result.summary["kernels"]] == operators
        assert np.array_equal(result.output, np.maximum(A, A / 4))


def test_the_command_loads_a_packages_plugins_and_skips_a_broken_one(command, write):
    broken = "from aicsim import plugins\nplugins.map_operator('caffe', 'Minus')\n"
    command("new", "Scale", "-o", "project")
    write("project/framework/broken.py", broken)
    write("project/framework/minus.py", """
        from aicsim import plugins
        plugins.map_operator("onnx", "Minus", op="Sub", domain="test")""")
    command("install", "project")
    np.save("a.npy", A)
    done = command("run", save_onnx("Minus", "ab"), "--input=a=a.npy", "--input=b=a.npy",
                   "-o", "out")
    assert f"broken.py:{line_of(broken, 'caffe')}: the framework is 'caffe'" in done.stderr
    assert not np.load("out/outputs/y.npy").any()
