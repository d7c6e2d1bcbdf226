"""Models with sizes that would overflow or fill the memory, of the kinds that fuzzing finds."""

import re

import numpy as np
import pytest
from test_import_onnx import model_of, node, refusal
from test_import_tensorflow import Graph

MOST = (1 << 63) - 1
LONG = [1, 1, 1 << 38]
WIDE = 1 << 24


@pytest.mark.parametrize("op, shape, weights, attrs, cause", [
    ("LRN", [1, 4, 2, 2], {}, {"size": -MOST - 1}, "which no tensor has"),
    ("GroupNormalization", [4, 0, 2], {"s": [1.0], "b": [1.0]}, {"num_groups": MOST},
     "too large|no tensor has"),
    ("Tile", [0, 4], {"r": [1, 1 << 62]}, {}, "too large"),
    ("ConvTranspose", LONG, {"w": np.ones((1, 1, 1), np.float32)},
     {"strides": [WIDE], "auto_pad": "SAME_UPPER"}, "which no tensor has"),
    ("MaxUnpool", LONG, {"i": [0]}, {"kernel_shape": [1], "strides": [WIDE]}, "no tensor has"),
    ("AveragePool", LONG, {}, {"kernel_shape": [2], "dilations": [2]}, "this computer has"),
    ("Resize", LONG, {"r": [0.0], "s": np.float32([]), "z": [1, 1, 2]},
     {"mode": "linear", "antialias": 1}, "this computer has"),
    ("RotaryEmbedding", [1, 1, 1, 2], {"c": [[[1.0]]], "s": [[[1.0]]]},
     {"rotary_embedding_dim": -MOST - 1}, "which no tensor has"),
])
def test_an_onnx_size_that_no_tensor_has_is_refused(shell, op, shape, weights, attrs, cause):
    model = model_of([node(op, ["x", *weights], ["y"], **attrs)], {"x": shape}, weights=weights)
    assert re.search(cause, refusal(shell, model, None, "--timing-only"))


@pytest.mark.parametrize("op, inputs", [
    ("Slice", [np.int64([-MOST, 0, 0, 0]), [-1] * 4]),
    ("BatchToSpaceND", [[2, 2], np.int64([[-MOST - 1, 0], [0, 0]])]),
])
def test_a_tensorflow_size_that_no_tensor_has_is_refused(shell, op, inputs):
    graph = Graph(x=np.zeros((4, 2, 2, 1), np.float32))
    graph.add(op, "y", "x", *inputs)
    assert "which no tensor has" in graph.run(shell, status=2).stderr


def test_a_placeholder_whose_type_is_no_type_is_refused(shell):
    graph = Graph()
    graph.add("Relu", "y", graph.add("Placeholder", "x", dtype=1, shape=(1,)))
    assert "it has no dtype" in graph.run(shell, status=2).stderr
