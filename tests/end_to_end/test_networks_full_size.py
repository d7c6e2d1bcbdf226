"""Whole networks and the built-in layers against PyTorch, with seeded random weights."""

import json
import subprocess
import sys

import numpy as np
import pytest

from conftest import PROJECT

torch = pytest.importorskip("torch")
F = torch.nn.functional


def scaled_error(got, expected):
    expected = np.asarray(expected, np.float64)
    scale = np.maximum(np.abs(expected), np.sqrt(np.mean(expected ** 2)))
    return (np.abs(got - expected) / scale).max()


def run_layer(shell, layer, attrs, tensors, dtype, varying):
    inputs = {}
    for name, tensor in tensors.items():
        np.save(shell.folder / f"{name}.npy", tensor.numpy().astype(dtype))
        inputs[name] = {"file": f"{name}.npy", "constant": name not in varying}
    shell.run(json.dumps({"op": layer, "attrs": attrs, "inputs": inputs}), "--no-trace")
    assert {kernel["engine"] for kernel in shell.summary()["kernels"]} == {"ai_core"}


def test_resnet50_in_float16(shell):
    subprocess.run([sys.executable, PROJECT / "tests/benchmarks/resnet50.py", shell.folder],
                   check=True)
    shell.aicsim("run", "resnet50.onnx", "--input", "x=x.npy", "--precision", "fp16",
                 "--no-reference", "--no-trace", "-o", "out")
    expected = np.load(shell.folder / "y.npy")
    assert scaled_error(shell.output("y"), expected) < 1e-2
    assert shell.output("y").argmax() == expected.argmax()
    summary = shell.summary()
    assert summary["findings"] == []
    nodes = {each["op"]: each["nodes"] for each in summary["operators"]}
    assert nodes["Conv2D+BatchNorm+Relu"] == 33 and nodes["Conv2D+BatchNorm+Add+Relu"] == 16
    assert nodes["TransData"] == 1 and nodes["Cast"] <= 2
    assert {kernel["engine"] for kernel in summary["kernels"]} == {"ai_core"}


@pytest.mark.parametrize("sizes, stride", [((3, 3), 1), ((1, 3, 1), 2)])
def test_residual_block(shell, sizes, stride):
    torch.manual_seed(0)
    tensors = {"x": torch.randn(2, 24, 10, 10)}

    def stage(name, x, size, step):
        tensors.update({f"{name}_{part}": torch.randn(24) for part in ("scale", "offset", "mean")})
        tensors[f"{name}_variance"] = torch.rand(24) + 0.5
        tensors[f"{name}_filter"] = torch.randn(24, 24, size, size) / 10
        weights, *statistics = (tensors[f"{name}_{part}"]
                                for part in ("filter", "mean", "variance", "scale", "offset"))
        return F.batch_norm(F.conv2d(x, weights, None, step, size // 2), *statistics, eps=0.01)

    y = x = tensors["x"]
    for i, size in enumerate(sizes):
        y = stage(f"conv{i + 1}", y.relu() if i else y, size, stride if i == len(sizes) - 2 else 1)
    y = (y + (stage("shortcut", x, 1, stride) if stride > 1 else x)).relu()
    attrs = {"stride": stride, "epsilon": 0.01}
    run_layer(shell, "ResidualBlock", attrs, tensors, np.float32, ["x"])
    assert scaled_error(shell.output("y"), y) < 1e-4


def decoder_layer(t, heads, shared, size, epsilon):
    """Over the whole sequence, with no cache."""
    def norm(x, name):
        return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + epsilon) * t[name + "_norm_weight"]

    def project(x, name):
        return F.linear(x, t[name + "_weight"])

    def rotate(x):
        turned = torch.cat([-x[..., size // 2:], x[..., :size // 2]], -1)
        return x * t["cos"][:, None] + turned * t["sin"][:, None]

    x = t["x"]
    query, key, value = (project(norm(x, "input"), name).unflatten(-1, (-1, size))
                         for name in ("query", "key", "value"))
    query, key = rotate(query), rotate(key)
    keys, values = (each.repeat_interleave(heads // shared, 2) for each in (key, value))
    scores = torch.einsum("bqhd,bkhd->bhqk", query, keys) / size ** 0.5
    scores = scores.masked_fill(torch.ones(scores.shape[-2:]).triu(1) > 0, -torch.inf)
    mixed = torch.einsum("bhqk,bkhd->bqhd", scores.softmax(-1), values)
    x = x + project(mixed.flatten(2), "output")
    hidden = norm(x, "post")
    return x + project(F.silu(project(hidden, "gate")) * project(hidden, "up"), "down"), key, value


@pytest.mark.parametrize("dtype, heads, shared, size, tolerance",
                         [(np.float32, 3, 3, 32, 1e-4), (np.float16, 4, 2, 64, 6e-3)])
def test_decoder_layer_fills_its_cache_and_then_decodes_from_it(shell, dtype, heads, shared, size,
                                                                tolerance):
    torch.manual_seed(0)
    hidden, tokens, wide = heads * size, 21, 176
    rates = 1e4 ** (-torch.arange(0, size, 2) / size)
    angles = torch.outer(torch.arange(tokens), rates).repeat(1, 2)
    t = {"x": torch.randn(2, tokens, hidden), "cos": angles.cos(), "sin": angles.sin(),
         "input_norm_weight": torch.rand(hidden) + 0.5,
         "post_norm_weight": torch.rand(hidden) + 0.5}
    for name, shape in {"query": (hidden, hidden), "key": (shared * size, hidden),
                        "value": (shared * size, hidden), "output": (hidden, hidden),
                        "gate": (wide, hidden), "up": (wide, hidden),
                        "down": (hidden, wide)}.items():
        t[name + "_weight"] = torch.randn(shape) / shape[1] ** 0.5
    t = {name: torch.from_numpy(each.numpy().astype(dtype)).double() for name, each in t.items()}
    y, key, value = decoder_layer(t, heads, shared, size, 0.05)

    attrs = {"head_num": heads, "kv_head_num": shared, "head_size": size, "epsilon": 0.05}
    cache = {}
    for part in (slice(0, tokens - 1), slice(tokens - 1, tokens)):
        step = {"x": t["x"][:, part], "cos": t["cos"][part], "sin": t["sin"][part], **cache}
        run_layer(shell, "DecoderLayer", attrs, {**t, **step}, dtype, step)
        assert scaled_error(shell.output("y"), y[:, part]) < tolerance
        cache = {"past_" + name: torch.from_numpy(shell.output(name)) for name in ("key", "value")}
    assert scaled_error(shell.output("key"), key) < tolerance
    assert scaled_error(shell.output("value"), value) < tolerance
