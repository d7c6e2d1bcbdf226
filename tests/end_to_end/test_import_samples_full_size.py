"""Published models with their recorded outputs. AICSIM_SAMPLES names their folder."""

import os
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from conftest import PROJECT

SAMPLES = Path(os.environ.get("AICSIM_SAMPLES", PROJECT.parent / "shared/samples"))
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason=f"there are no samples in {SAMPLES}")

NORM = "batch_normalization/FusedBatchNorm"


def saved(shell, name):
    return shell.output(re.sub(r"[^A-Za-z0-9_.-]", "_", name))


def ran_on(shell, engine):
    return [kernel["op"] for kernel in shell.summary()["kernels"] if kernel["engine"] == engine]


@pytest.mark.parametrize("name, fed, outputs, work", [
    ("bn_infer_nhwc", None, [NORM], "BatchNorm"),
    ("bn_infer_nchw", None, [NORM], "BatchNorm"),
    ("bn_v3_train_f32", None, [f"FusedBatchNormV3{k}" for k in ("", ":1", ":2")], "BatchNorm"),
    ("bn_v3_train_f16", None, [f"FusedBatchNormV3{k}" for k in ("", ":1", ":2")], "BatchNorm"),
    ("bn_unfused_nhwc", None, ["batch_normalization/batchnorm/add_1"], "Add"),
    ("conv_same_stride2", None, ["conv2d/BiasAdd"], "Conv2D"),
    ("conv_pool_matmul", "image", ["output"], "MatMul"),
    ("max_pool", "image", ["output"], "MaxPool"),
    ("mlp", "input", ["output"], "MatMul"),
    ("bias_add", "input", ["output"], "Add"),
])
def test_a_frozen_graph_gives_tensorflows_results(shell, name, fed, outputs, work):
    stem = SAMPLES / "tensorflow" / name
    words = ["--input", f"{fed}={stem}_in.npy"] if fed else []
    shell.aicsim("run", f"{stem}.pb", "-o", "out", "--no-trace", *words)
    for index, output in enumerate(outputs):
        expected = np.load(f"{stem}_out{index}.npy")
        tolerance = 1e-3 if expected.dtype == np.float16 else 2e-6
        assert saved(shell, output).shape == expected.shape
        np.testing.assert_allclose(saved(shell, output), expected, tolerance, tolerance)
    is_float64 = saved(shell, outputs[0]).dtype == np.float64
    assert is_float64 == (name in ("mlp", "bias_add"))
    assert any(work in op for op in ran_on(shell, "ai_cpu" if is_float64 else "ai_core"))
    assert ran_on(shell, "ai_core" if is_float64 else "ai_cpu") == []


@pytest.mark.parametrize("name", ["squeezenet", "shufflenet", "inception_v1", "inception_v2",
                                  "resnet50", "densenet121", "vgg19"])
def test_a_network_gives_its_recorded_output_on_the_ai_cores(shell, name):
    stem = SAMPLES / "networks" / f"light_{name}"
    graph = onnx.load(f"{stem}.onnx").graph
    weights = {weight.name for weight in graph.initializer}
    [fed] = [x for x in graph.input if x.name not in weights]
    shape = [dim.dim_value for dim in fed.type.tensor_type.shape.dim]
    ramp = np.arange(np.prod(shape)) / np.prod(shape)
    np.save(shell.folder / "x.npy", np.float32(ramp).reshape(shape))
    shell.aicsim("run", f"{stem}.onnx", "--input", f"{fed.name}=x.npy", "-o", "out", "--no-trace",
                 "--no-reference")
    expected = numpy_helper.to_array(onnx.load_tensor(f"{stem}_output_0.pb"))
    np.testing.assert_allclose(saved(shell, graph.output[0].name), expected,
                               2e-3 if name == "densenet121" else 1e-3, 1e-7)
    assert ran_on(shell, "ai_cpu") == []
    convolutions = sum(node.op_type == "Conv" for node in graph.node)
    assert sum("Conv2D" in op for op in ran_on(shell, "ai_core")) >= convolutions
