"""The Ascend C examples: their values, planted bugs, and cycles beside the builder's."""

import shutil

import numpy as np
import pytest

from conftest import PROJECT

EXAMPLES = PROJECT / "kernels" / "ascendc" / "examples"
HALF, SINGLE = np.float16, np.float32


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("AICSIM_CACHE", str(tmp_path_factory.getbasetemp() / "examples_cache"))


def batch_norm(x, scale, offset):
    axes = (0, 2, 3)
    normal = (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-4)
    return normal * scale[:, None, None] + offset[:, None, None]


def softmax(x):
    powers = np.exp(x - x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


def mat_mul_gelu(a, b, bias):
    x = a @ b + bias
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x ** 3)))


# The inputs, the output, its reference, and the kind of finding that the bug is.
CASES = {
    "add": ({"x": ([1000003], HALF), "y": ([1000003], HALF)}, "z", lambda x, y: x + y, "race"),
    "batch_norm": ({"x": ([8, 64, 27, 27], SINGLE), "scale": ([64], SINGLE),
                    "offset": ([64], SINGLE)}, "y", batch_norm, "uninitialized"),
    "softmax": ({"x": ([1001, 777], HALF)}, "y", softmax, "race"),
    "mat_mul": ({"a": ([1024, 1024], HALF), "b": ([1536, 1024], HALF)}, "c",
                lambda a, b: a.astype(SINGLE) @ b.T.astype(SINGLE), "queue"),
    "mat_mul_gelu": ({"a": ([2000, 300], HALF), "b": ([300, 500], HALF), "bias": ([500], SINGLE)},
                     "y", mat_mul_gelu, "race"),
}


def run_example(shell, name, *settings, status=0):
    words = [word for setting in settings for word in ("--set", setting)]
    shell.aicsim("run", EXAMPLES / f"{name}.yaml", "-o", "out", "--no-trace", *words, status=status)
    return shell.summary()


@pytest.mark.parametrize("name", CASES)
def test_an_example_matches_numpy(shell, name):
    inputs, output, reference, _ = CASES[name]
    random = np.random.default_rng(0)
    arrays = {key: random.normal(0.5, 2, shape).astype(dtype)
              for key, (shape, dtype) in inputs.items()}
    for key, array in arrays.items():
        np.save(shell.folder / f"{key}.npy", array)
    summary = run_example(
        shell, name, *(f"inputs.{key}={{file: '{shell.folder / key}.npy'}}" for key in arrays))
    assert summary["findings"] == []
    got = shell.output(output)
    expected = reference(**{key: array.astype(np.float64) for key, array in arrays.items()})
    scale = np.maximum(np.abs(expected), np.sqrt(np.mean(np.square(expected, dtype=np.float64))))
    assert np.all(np.abs(got - expected) <= (2e-3 if got.dtype == HALF else 1e-4) * scale)


@pytest.mark.parametrize("name", CASES)
def test_the_checkers_locate_an_examples_bug(shell, name):
    lines = (EXAMPLES / f"{name}.cpp").read_text().splitlines()
    marked, = (number for number, line in enumerate(lines, 1) if "// The bug" in line)
    findings = run_example(shell, name, "kernel.defines.BUG=1", status=1)["findings"]
    assert any(finding["kind"] == CASES[name][3] and f"{name}.cpp:{marked}" in finding["message"]
               for finding in findings), findings
    if name == "add":
        assert any("SetFlag<HardEvent::V_MTE3>" in finding["message"] for finding in findings)


def builder_cycles(shell, job):
    shell.run(job, "--timing-only", "--no-trace")
    return shell.summary()["cycles"]


@pytest.mark.parametrize("tile", [256, 4096, 16384])
def test_add_takes_the_builders_cycles(shell, tile):
    tensor = "{shape: [1536, 2048], dtype: float16}"
    places = ("x_at", "next_x_at", "y_at", "next_y_at", "z_at", "next_z_at")
    layout = ", ".join(f"{place}: {2 * tile * i}" for i, place in enumerate(places))
    expected = builder_cycles(shell, f"op: SampleAdd\ninputs: {{x: {tensor}, y: {tensor}}}\n"
                                     f"tiling: {{cores: 48, tile: {tile}, buffers: 2, {layout}}}")
    summary = run_example(shell, "add", f"inputs.x={tensor}", f"inputs.y={tensor}",
                          f"outputs.z={tensor}", f"kernel.args=[x, y, z, {1536 * 2048}]",
                          f"kernel.defines.TILE={tile}")
    assert summary["cycles"] == pytest.approx(expected, rel=0.05)


def test_mat_mul_takes_the_builders_cycles(shell):
    a, b = "{shape: [1024, 1024], dtype: float16}", "{shape: [1536, 1024], dtype: float16}"
    expected = builder_cycles(shell, f"op: SampleMatMul\ninputs: {{x1: {a}, x2: {b}}}\n"
                                     "tiling: {band_rows: 256, band_columns: 256}")
    assert run_example(shell, "mat_mul")["cycles"] == pytest.approx(expected, rel=0.05)


def test_a_missing_call_fails_to_compile_by_name(shell):
    shutil.copy(EXAMPLES / "add.yaml", shell.folder)
    source = (EXAMPLES / "add.cpp").read_text()
    shell.write("add.cpp", source.replace("Add(sum,", "AscendC::Digamma(sum,"))
    line = source[:source.index("Add(sum,")].count("\n") + 1
    error = shell.aicsim("run", "add.yaml", status=2).stderr
    assert f"add.cpp:{line}" in error and "Digamma" in error
