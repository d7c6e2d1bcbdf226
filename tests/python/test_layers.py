"""Layers written in Python, and operators on the AI CPU within them."""

import json

import numpy as np
import pytest

import aicsim
from aicsim import TensorSpec
from samples import line_of

RNG = np.random.default_rng(11)
X, W = RNG.uniform(-1, 1, (2, 32, 32)).astype(np.float32)
LAYERS = '''
import aicsim


@aicsim.layer("TestDense")
def dense(graph, x, weight, bias=None, *, slope=0.0):
    """A product, and a leaky ReLU."""
    sums = graph.emit("MatMul", [x, weight, bias], transpose_x2=True)
    return graph.emit("LeakyRelu", {"x": sums}, negative_slope=slope, name="activation")


@aicsim.layer("TestStack", outputs=["y", "flat"])
def stack(graph, x, weight, *, depth, scale=None):
    for _ in range(depth):
        x = graph.emit(dense, [x, weight], slope=0.5)
    if scale is not None:
        x = graph.emit("Mul", [x, graph.constant(scale, x.dtype)])
    return x, graph.reshape(x, [-1])
'''


def leaky(x, slope):
    return np.where(x > 0, x, slope * x)


@pytest.fixture
def dense(write):
    return aicsim.tbe.load_module(write("layers.py", LAYERS)).dense


def test_a_layer_runs_like_an_operator(dense):
    np.testing.assert_allclose(aicsim.run(dense, [X, W]).output, leaky(X @ W.T, 0), atol=1e-5)
    result = aicsim.run("testdense", [X, W, W[0]], attrs={"slope": 1})
    np.testing.assert_allclose(result["y"], X @ W.T + W[0], atol=1e-5)
    assert result.cycles > 0 and 'id="data-' in result.html() and "TestDense" in str(result)
    assert aicsim.registered_layers()["TestDense"] == {
        "name": "TestDense", "description": "A product, and a leaky ReLU.", "outputs": ["y"],
        "inputs": ["x", "weight", "bias?"], "parameters": {"slope": 0}}


def test_layers_nest_and_the_command_runs_them(dense, command, write):
    np.save("x.npy", X)
    np.save("w.npy", W)
    write("job.yaml", "{layers: layers.py, op: TestStack, attrs: {depth: 2, scale: 3}, "
                      "inputs: {x: x.npy, weight: w.npy}}")
    command("run", "job.yaml", "-o", "out")
    wanted = 3 * leaky(leaky(X @ W.T, 0.5) @ W.T, 0.5)
    np.testing.assert_allclose(np.load("out/outputs/flat.npy"), wanted.ravel(), atol=1e-4)

    result = aicsim.run("job.yaml")
    assert result.cycles == json.load(open("out/summary.json"))["cycles"]
    assert (result.write("again") / "report.html").is_file()
    unscaled = aicsim.run("TestStack", [X, W], attrs={"depth": 2})
    np.testing.assert_allclose(3 * unscaled["y"], wanted, atol=1e-4)

    error = command("run", "job.yaml", "--set", "attrs.depth=deep", status=2).stderr
    assert error.startswith(f"layers.py:{line_of(LAYERS, 'range(depth)')}: error: ")


def test_a_jobs_graph_may_use_one(dense):
    graph = {"outputs": ["y"], "nodes": [
        {"op": "Neg", "inputs": ["x"], "outputs": ["t"]},
        {"op": "TestDense", "inputs": ["t", "w"], "outputs": ["y"]}]}
    y = aicsim.run({"graph": graph}, {"x": X, "w": W}).output
    np.testing.assert_allclose(y, leaky(-X @ W.T, 0), atol=1e-5)


def test_a_layers_kernels_are_tuned_into_a_bank(dense):
    tuning = aicsim.tune(dense, [X, W], trials=3, bank="bank.yaml")
    assert tuning.cases and all(case.winner for case in tuning.cases)
    nodes = aicsim.run(dense, [X, W], bank="bank.yaml").summary["nodes"]
    assert any(node["tuned"] for node in nodes)


def test_the_shape_function_is_held_to(dense):
    dense.infer(lambda x, weight: TensorSpec((x.shape[0], weight.shape[0]), x.dtype))
    assert aicsim.run(dense, [X[:8], W]).output.shape == (8, 32)
    dense.infer(lambda weight: weight)
    with pytest.raises(aicsim.InputError, match=r"\[32, 32\]"):
        aicsim.run(dense, [X[:8], W])


def test_mistakes_are_at_their_lines(dense):
    with pytest.raises(aicsim.InputError, match="MatMul") as caught:
        aicsim.run(dense, [X, W[:, :5]])
    assert caught.value.line == line_of(LAYERS, "MatMul")
    with pytest.raises(aicsim.InputError, match="needs the parameter 'depth'"):
        aicsim.run("TestStack", [X, W])
    with pytest.raises(aicsim.InputError, match="as an operator is"):
        aicsim.layer("Add")(lambda graph, x: x)

    kept = []
    keeps = aicsim.layer("TestKeeps")(lambda graph, x: kept.append((graph, x)) or kept[0][1])
    aicsim.run(keeps, X)
    with pytest.raises(aicsim.InputError, match="expected an input of this layer"):
        aicsim.run(keeps, X)
    with pytest.raises(aicsim.InputError, match="only within its layer's function"):
        kept[0][0].emit("Relu", [kept[0][1]])
    with pytest.raises(aicsim.InputError, match="contain itself"):
        aicsim.run(aicsim.layer("TestLoop")(lambda graph, x: graph.emit("TestLoop", [x])), X)


def test_an_operator_with_only_an_ai_cpu_kernel_is_marked():
    sort = aicsim.Operator("TestSort", inputs={"x": ["float32"]}, outputs=["y", "order"])
    sort.infer(lambda x: (x, TensorSpec(x.shape, "int32")))
    sort.ai_cpu(lambda x: {"order": np.argsort(x), "y": np.sort(x)})
    sorted_relu = aicsim.layer("TestSortedRelu")(
        lambda graph, x: graph.emit(sort, [graph.emit("Relu", [x])]))

    assert np.array_equal(aicsim.run(sort, X)["order"], np.argsort(X))
    result = aicsim.run(sorted_relu, X)
    assert np.array_equal(result.output, np.sort(np.maximum(X, 0)))
    assert [kernel["engine"] for kernel in result.summary["kernels"]] == ["ai_core", "ai_cpu"]
