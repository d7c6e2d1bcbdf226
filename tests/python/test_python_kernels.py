"""Jobs whose kernel is a Python function, and operators that are declared in Python."""

import json
import os

import numpy as np
import pytest

import aicsim
from aicsim import TensorSpec
from samples import AXPY, line_of

X, Y = np.random.default_rng(3).uniform(-1, 1, (2, 8, 512)).astype(np.float32)
JOB = """
kernel: {source: ops/axpy.py, entry: axpy}
attrs: {alpha: 2}
inputs: {x: x.npy, y: y.npy}
"""


@pytest.fixture
def project(write):
    np.save("x.npy", X)
    np.save("y.npy", Y)
    write("job.yaml", JOB)
    write("ops/axpy.py", AXPY)


def test_the_command_runs_a_python_kernel(project, command):
    command("run", "job.yaml", "-o", "out", "--set", "tiling.cores=2")
    assert np.array_equal(np.load("out/outputs/z.npy"), 2 * X + Y)
    summary = json.load(open("out/summary.json"))
    assert summary["tiling"]["cores"] == 2 and summary["reference"] is None
    assert "dsl.vadd(scaled, data_y)" in open("out/report.html").read()
    assert f"axpy.py\", {line_of(AXPY, 'vadd')}" in open("out/kernel.s").read().replace(":", '", ')
    assert not os.path.exists("ops/__pycache__")

    command("run", "out/kernel.yaml", "-o", "again")
    assert np.array_equal(np.load("again/outputs/z.npy"), 2 * X + Y)
    assert json.load(open("again/summary.json"))["cycles"] == summary["cycles"]


def test_an_operator_is_its_reference(project, command, write):
    write("add.yaml", "{op: Add, kernel: {source: ops/axpy.py}, inputs: {x1: x.npy, x2: y.npy}}")
    command("run", "add.yaml", "-o", "out")
    assert json.load(open("out/summary.json"))["reference"]["passed"]
    command("run", "add.yaml", "--set", "op=Sub", status=1)


def test_an_expect_file_is_too(project, command):
    np.save("z.npy", 2.0 * X.astype(np.float64) + Y)
    command("run", "job.yaml", "--set", "outputs.z.expect=z.npy")
    command("run", "job.yaml", "--set", "outputs.z.expect=z.npy", "--set", "attrs.alpha=3",
            status=1)


def test_the_function_sees_a_variant_of_a_chip(project, write):
    write("ops/axpy.py", AXPY.replace("    data_x =", """\
    from tbe.common.platform import get_soc_spec
    alpha = float(get_soc_spec("CORE_NUM"))
    data_x ="""))
    for cores in (1, 2):
        kind = next(iter(aicsim.chips()["ascend310"]["cores"]))
        result = aicsim.run("job.yaml", chip="ascend310",
                            settings={f"chip.cores.{kind}.count": cores})
        assert np.array_equal(result.output, cores * X + Y)


@pytest.mark.parametrize("old, new, words", [
    ("scaled = data_x", "scaled = data_x + missing", "NameError: name 'missing'"),
    ("scaled = data_x", "scaled = = data_x", "SyntaxError"),
    ("scaled = data_x", "import numpy; numpy.zeros(3).reshape(2); scaled = 0", "ValueError"),
    ("scaled = data_x", "raise SystemExit(0); scaled = 0", "SystemExit"),
    ("from tbe import dsl, tvm", "import no_such_module", "ModuleNotFoundError"),
    ("dsl.vadd(", "dsl.no_such_call(", "no_such_call"),
])
def test_an_exception_is_exit_2_at_the_users_line(project, command, write, old, new, words):
    write("ops/axpy.py", AXPY.replace(old, new))
    error = command("run", "job.yaml", status=2).stderr
    assert error.startswith(f"ops/axpy.py:{line_of(AXPY, old)}:") and words in error
    assert "Traceback" not in error and not os.path.exists("out")


@pytest.mark.parametrize("setting, words", [
    ("kernel.entry=axpi", "no function 'axpi'; it has axpy"),
    ("kernel.source=gone.py", "gone.py: there is no such file"),
    ("kernel.blocks=2", "unknown key"),
    ("attrs.beta=1", "no parameter for the attribute 'beta'"),
    ("outputs.z={shape: [8, 512], dtype: int32}", "builds 'z' as float32"),
    ("tiling.tyle=4", "unknown knob 'tyle'"),
    ("kernel=[{source: ops/axpy.py}]", "error"),
])
def test_a_bad_job_says_what_is_wrong(project, command, setting, words):
    assert words in command("run", "job.yaml", "--set", setting, status=2).stderr


def test_python_starts_only_when_needed_and_says_if_it_cannot(project, command, write):
    write("plain.yaml", "{op: Relu, inputs: {x: x.npy}}")
    command("run", "plain.yaml", PYTHONHOME="/no/such/folder")
    error = command("run", "job.yaml", status=2, PYTHONHOME="/no/such/folder").stderr
    assert "needs Python with NumPy, which did not start" in error
    write("hidden/numpy.py", "raise ModuleNotFoundError(\"No module named 'numpy'\")")
    error = command("run", "job.yaml", status=2, PYTHONPATH="hidden").stderr
    assert "did not start: No module named 'numpy'" in error


def test_in_python_the_users_exception_is_the_cause(project):
    with pytest.raises(aicsim.InputError, match="x and y differ") as caught:
        aicsim.run("job.yaml", {"y": Y.astype(np.float16)})
    assert caught.value.line == line_of(AXPY, "differ in type")
    assert isinstance(caught.value.__cause__, TypeError)


def test_an_edited_file_is_read_again(project, write):
    assert np.array_equal(aicsim.run("job.yaml").output, 2 * X + Y)
    write("ops/axpy.py", AXPY.replace("vadd", "vsub"))
    assert np.array_equal(aicsim.run("job.yaml").output, 2 * X - Y)


@pytest.fixture
def axpy():
    """As in a notebook's cell, which is in no file."""
    names = {}
    with aicsim.tbe.vendor_modules():
        exec(compile(AXPY, "<cell>", "exec"), names)
    return names["axpy"]


def test_a_function_runs_as_it_is(axpy):
    assert np.array_equal(aicsim.run(axpy, [X, Y], attrs={"alpha": 4.0}).output, 4 * X + Y)
    assert aicsim.run("Add", [X, Y], kernel=axpy).summary["reference"]["passed"]


def test_a_functions_parameters_can_be_knobs(axpy):
    @aicsim.knobs(times=(1, 4))
    def scaled(x, y, z, times=2, kernel_name="scaled"):
        axpy(x, y, z, float(times), kernel_name)

    assert aicsim.run(scaled, [X, Y]).tiling["times"] == 2
    assert np.array_equal(aicsim.run(scaled, [X, Y], tiling={"times": 4}).output, 4 * X + Y)
    with pytest.raises(aicsim.InputError, match="must be from 1 to 4"):
        aicsim.run(scaled, [X, Y], tiling={"times": 5})
    with pytest.raises(aicsim.InputError, match="the knob 'alpha' needs"):
        aicsim.knobs(alpha=(1, 2))(axpy)


@pytest.fixture
def declared(axpy):
    op = aicsim.Operator("TestAxpy", inputs={"x": ["float32"], "y": aicsim.Input(fill=(4, 5))},
                         outputs=["z"], attrs={"alpha": 1.0})
    op.implementation(axpy)

    @op.verify
    def verify(x, y):
        if x.shape != y.shape:
            raise aicsim.InputError("the shapes differ", key="inputs.y")

    op.reference(lambda x, y, alpha: alpha * x + y)
    return op


def test_a_declared_operator_is_like_any_other(declared):
    result = aicsim.run(declared, [X, TensorSpec(X.shape, "float32")], attrs={"alpha": 0})
    assert result.summary["reference"]["passed"] and 4 <= result["z"].min() < result["z"].max() <= 5
    assert aicsim.operators()["TestAxpy"]["attrs"][0]["default"] == 1
    for inputs, keywords, words in (([X, Y[0]], {}, "inputs.y: the shapes differ"),
                                    ([X.astype(np.float16), Y], {}, "it takes float32"),
                                    ([X, Y], {"attrs": {"alpha": "big"}}, "attrs.alpha")):
        with pytest.raises(aicsim.InputError, match=words):
            aicsim.run("testaxpy", inputs, **keywords)

    declared.reference(lambda x, y: x - y)
    assert not aicsim.run(declared, [X, Y], check=False).passed


def test_a_prototypes_mistakes_are_named(declared):
    with pytest.raises(aicsim.InputError, match="'w' is not an input or an attribute"):
        declared.infer(lambda w: w)
    for role, function, words in (
            ("reference", lambda x: x[0], r"the shape \[512\] for an output of \[8, 512\]"),
            ("reference", lambda x: None, "1 output"),
            ("infer", lambda x: TensorSpec(x.shape, "int32"), "builds 'z' as float32"),
            ("infer", lambda x: "x", "expected aicsim.TensorSpecs")):
        getattr(declared, role)(function)
        with pytest.raises(aicsim.InputError, match=words):
            aicsim.run(declared, [X, Y])
    with pytest.raises(aicsim.InputError, match="neither an implementation nor"):
        aicsim.Operator("Empty", inputs={"x": "float16"}).register()
