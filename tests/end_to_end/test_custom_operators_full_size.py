"""Packages and system tests that run the user's Python or C++."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM
from test_system_tests import case, input_of, run_cases, tensor

SCALE_INFO = """\
[{op}]
input0.name=data
input0.dtype={dtypes}
output0.name=result
output0.dtype={dtypes}
attr.list=factor
attr_factor.type=float
attr_factor.paramType=optional
opFile.value=scale
opInterface.value=scale
"""
SCALE = """\
import te.lang.cce
from te import tvm

def scale(x, y, factor=3.0, kernel_name="scale"):
    data = tvm.placeholder(x["shape"], dtype=x["dtype"], name="data")
    result = te.lang.cce.vmuls(te.lang.cce.vrelu(data), factor)
    with tvm.target.cce():
        schedule = te.lang.cce.auto_schedule(result)
    te.lang.cce.cce_build_code(schedule, {"name": kernel_name, "tensor_list": [data, result]})
"""
AWKWARD = [{
    "op": "Awkward",
    "input_desc": [{"name": "var", "type": ["fp16", "int8"], "format": ["NC1HWC0", "ND"]},
                   {"name": "lambda", "type": "int32"},
                   {"name": "bias", "type": "fp32", "param_type": "optional"},
                   {"name": "rest", "type": "fp16", "param_type": "dynamic"}],
    "output_desc": [{"name": "var", "type": ["fp16", "int8"]},
                    {"name": "total", "type": ["fp32", "int32"]}],
    "attr": [{"name": "axes", "type": "list_int", "default_value": "[0, 1]"},
             {"name": "mode", "type": "string", "default_value": 'a "b"'},
             {"name": "count", "type": "int"},
             {"name": "hint", "type": "list_float", "param_type": "optional"},
             {"name": "exact", "type": "bool", "default_value": True}]}]


def install_scale(shell, op="Scale", **dtypes_by_chip):
    for chip, dtypes in (dtypes_by_chip or {"ascend310": "float"}).items():
        shell.write(f"old/tbe/op_info_cfg/ai_core/{chip}/scale.ini",
                    SCALE_INFO.format(op=op, dtypes=dtypes))
    shell.write("old/tbe/impl/scale.py", SCALE)
    shell.write("old/op_proto/scale.cc", "REG_OP(Scale)")
    assert "op_proto/ are for CANN" in shell.aicsim("install", "old").stderr


def test_an_information_file_and_an_implementation_are_enough(shell):
    install_scale(shell, ascend910b="float", ascend910="float16", ascend310="float16")
    np.save(shell.folder / "x.npy", np.float32([[-1, 2], [3, -4]]))
    job = "op: Scale\ninputs: {data: x.npy}"
    shell.run(job)
    assert shell.output("result").tolist() == [[0, 6], [9, 0]]
    assert shell.summary()["reference"] is None
    assert b"te.lang.cce.vmuls" in shell.files()["report.html"]
    shell.run(job, "--set", "attrs.factor=0.5")
    assert shell.output("result").tolist() == [[0, 1], [1.5, 0]]
    assert "does not list (data float32)" in shell.run(job, "--chip", "ascend910a", status=2).stderr
    assert "no expectation" in run_cases(shell, [case(op="Scale")])[0]["message"]


def test_an_output_that_nothing_describes_has_the_built_shape_and_the_listed_type(shell):
    shell.write("flat/row_sum.ini", "[RowSum]\ninput0.name=x\ninput0.dtype=float16\n"
                                    "output0.name=y\noutput0.dtype=float")
    shell.write("flat/row_sum.py", """
from tbe import dsl, tvm
def row_sum(x, y, kernel_name="k"):
    data = tvm.placeholder(x["shape"], dtype=x["dtype"], name="data")
    sums = dsl.reduce_sum(dsl.cast_to(data, y["dtype"]), [1])
    dsl.build(dsl.auto_schedule(sums), {"name": kernel_name, "tensor_list": [data, sums]})
""")
    shell.aicsim("install", "flat")
    shell.run("op: RowSum\ninputs: {x: {shape: [2, 2049], dtype: float16, fill: 1}}")
    assert shell.output("y").tolist() == [2049, 2049]
    wrong, = run_cases(shell, [case("T", "RowSum", [tensor(dtype="float16")], [tensor([5])])],
                       status=1)
    assert wrong["outcome"] == "failed"


def test_an_operator_that_hides_a_built_in_one_is_held_to_its_reference(shell):
    install_scale(shell, "Relu")
    wrong, = run_cases(shell, [case()], status=1)
    assert "400 of 400 elements" in wrong["message"] and wrong["package"].endswith("customize")
    shell.run("op: Relu\ninputs: {data: {shape: [8], dtype: float32}}", status=1)
    other, = run_cases(shell, [case(attr=[{"name": "factor", "type": "float", "value": 2}])])
    assert "no expectation" in other["message"]


def test_a_built_in_operator_that_came_later_leaves_users_theirs_of_that_name(shell):
    install_scale(shell, "DynamicQuant", ascend310="float16")
    shell.run("op: DynamicQuant\ninputs: {data: {shape: [8], dtype: float16}}")
    shell.write("layers.py", "import aicsim\n"
                "aicsim.layer('SwiGLU')(lambda graph, x: graph.emit('Relu', [x]))\n")
    relu = "{inputs: [x], outputs: [y], nodes: [{op: Relu, inputs: [x], outputs: [y]}]}"
    for use in ("op: SwiGLU\nlayers: [layers.py]", f"graph: SwiGLU\nlayers: {{SwiGLU: {relu}}}"):
        shell.run(use + "\ninputs: {x: {shape: [7], dtype: float32}}")
        assert [kernel["op"] for kernel in shell.summary()["kernels"]] == ["Relu"]


def test_a_project_made_for_cann_is_tested_as_it_is_and_not_the_built_in_operator(shell):
    shell.write("old/tbe/op_info_cfg/ai_core/ascend910/scale.ini",
                SCALE_INFO.format(op="Relu", dtypes="float"))
    shell.write("old/tbe/impl/scale.py", SCALE)
    shell.write("old/testcases/st/relu/relu_case.json", json.dumps([case()]))
    assert "400 of 400 elements" in shell.aicsim("test", "old", "--no-trace", status=1).stderr


def test_a_running_python_finds_a_package_and_its_replacement(shell):
    install_scale(shell)
    script = f"""
import subprocess, aicsim, numpy
def run(): return aicsim.run("Scale", {{"data": numpy.float32([2])}}).outputs["result"][0]
assert run() == 6
open("old/tbe/impl/scale.py", "w").write({SCALE.replace("3.0", "5.0")!r})
subprocess.run([{PROGRAM!r}, "install", "old"], check=True)
assert run() == 10
"""
    subprocess.run([sys.executable, "-c", script], cwd=shell.folder, check=True,
                   env={**os.environ, "PYTHONPATH": str(Path(PROGRAM).parents[1] / "python")})


def test_tuning_does_not_recall_the_trials_of_a_package_that_was_replaced(shell):
    install_scale(shell)
    shell.write("job.yaml", "op: Scale\ninputs: {data: {shape: [20000], dtype: float32}}")
    tables = []
    for source in (SCALE, SCALE.replace("vrelu", "vexp")):
        shell.write("old/tbe/impl/scale.py", source)
        shell.aicsim("install", "old")
        shell.aicsim("tune", "job.yaml", "--trials", "2", "-j", "2", "-o", "out")
        rows = csv.DictReader(shell.files()["trials.csv"].decode("utf-8-sig").splitlines())
        tables.append([row["cycles"] for row in rows])
    assert tables[0][0] != tables[1][0]


def test_the_comparison_is_msopsts_without_its_holes(shell):
    shell.write("helper.py", "import numpy\nas_array = numpy.float32")
    rows = [  # what the operator gives, what is expected, the thresholds, and whether that passes
        ([1] * 20, [1.05] + [1] * 19, None, True),
        ([1] * 20, [1.05] * 2 + [1] * 18, None, False),
        ([1] * 20, [1.2] + [1] * 19, None, False),
        ([1000] * 2, [1009] * 2, None, True),
        ([1000] * 2, [1009] * 2, [0.001, 0.05], False),
        ([0] * 2, [0.009] * 2, None, True),
        ([1] * 2, [1] * 2, [0, 0], True),
        ([1] * 2, [1.000001] * 2, [0, 0], False),
        (["nan"] * 2, [1] * 2, None, False),
        ([1] * 99 + ["inf"], [1] * 100, [0.5, 1], False),
        ([1] * 2, ["nan", 1], [0.5, 1], False),
        (["nan", "inf"], ["nan", "inf"], None, True),
        (["inf"], ["-inf"], None, False)]
    shell.write("expect.py", "from helper import as_array\n" + "".join(
        f"def f{i}(x, y): return as_array({row[1]})\n" for i, row in enumerate(rows)))
    entries = run_cases(shell, [
        case(f"T{i}", "Abs", [tensor([len(got)], value=got)], [tensor([len(got)])],
             calc_expect_func_file=f"expect.py:f{i}", error_threshold=thresholds)
        for i, (got, _, thresholds, _) in enumerate(rows)], status=1)
    assert [entry["comparisons"][0]["passed"] for entry in entries] == [row[3] for row in rows]
    assert [entry["outcome"] == "passed" for entry in entries] == [row[3] for row in rows]


def test_expectation_functions_get_keywords_and_their_faults_name_their_lines(shell):
    shell.write("expect.py", """\
def LeakyRelu(out, negative_slope, a):
    assert (a["dtype"], a["shape"], a["format"]) == ("float32", [4, 100], "ND")
    assert "value" not in out
    a["value"][a["value"] < 0] *= negative_slope
    return a["value"].astype("float64")
def throws(**given): return 1 / 0
def forgets(**given): pass
def short(**given): return [[1, 2]]
def other(x): pass
""")
    functions = {"": "matches LeakyRelu", ":throws": "expect.py:6: ZeroDivisionError",
                 ":forgets": "expect.py:7: forgets must return", ":short": "but 2 are expected",
                 ":other": "keywords (a, out, negative_slope)", ":gone": "no function 'gone'"}
    entries = run_cases(shell, [
        case(f"T{i}", "LeakyRelu", [tensor(name="a", value_range=[-1, 1])], [tensor(name="out")],
             attr=[{"name": "negative_slope", "type": "float", "value": 0.25}],
             calc_expect_func_file="C:\\Users\\me\\expect.py" + function)
        for i, function in enumerate(functions)], status=1)
    for entry, words in zip(entries, functions.values()):
        assert words in entry["message"]
    assert [entry["outcome"] for entry in entries] == ["passed"] + ["error"] * 5
    shell.aicsim("run", f"out/st/{entries[0]['case_name']}/job.yaml", "-o", "again")


def test_fuzzing_draws_each_case_from_the_seed(shell):
    shell.write("fuzz.py", """
import random, numpy
def fuzz_branch():
    shape = [random.randint(1, 1000)]
    return {"input_desc": {"x": {"shape": shape, "value": -numpy.arange(shape[0])}},
            "output_desc": {"y": {"shape": shape}}, "attr": {"negative_slope": 0.5}}
""")
    cases = [case(op="LeakyRelu", inputs=[tensor("fuzz", name="x", value="fuzz")],
                  outputs=[tensor("fuzz", name="y")], fuzz_impl="fuzz.py", fuzz_case_num=3,
                  attr=[{"name": "negative_slope", "type": "float", "value": "fuzz"}])]
    sizes = [[len(input_of(shell, entry)) for entry in run_cases(shell, cases)] for _ in range(2)]
    assert sizes[0] == sizes[1] and len(set(sizes[0])) == 3
    assert shell.output("y", "out/st/T_fuzz_001_case_001_ND_float")[-1] == (1 - sizes[0][0]) / 2


@pytest.mark.parametrize("source, passed", [("MyAdd", 5), ("ops.json", 5)])
def test_a_new_python_project_passes_both_kinds_of_test_in_one_report(shell, source, passed):
    shell.write("ops.json", json.dumps(AWKWARD))
    shell.aicsim("new", source, "-o", "project")
    assert f"{passed} passed on" in shell.aicsim("test", "project", "--no-trace").stdout
    files = shell.files("out/test")
    assert files["junit.xml"].count(b"<testsuite ") == 2 and "ut/ut_report.html" in files
    assert "unknown operator" in shell.aicsim("test", "project/testcases/st", status=1).stderr


def test_an_incompatible_or_damaged_library_is_named_and_skipped(shell, opp):
    install_scale(shell)
    library = opp / "vendors/native/aicsim/lib/libscale.so"
    library.parent.mkdir(parents=True)
    (library.parents[1] / "package.json").write_text(json.dumps({
        "format_version": 1,
        "prototypes": {"Scale": {"source": "aicsim/lib/libscale.so", "aliases": []}}}))
    (opp / "vendors/config.ini").write_text("load_priority=native,customize")
    declared = ("const unsigned long aicsim_package_interface[] = {%d, 0};\n"
                "void aicsim_declare_package(void) { __builtin_trap(); }")
    for source, kept, cause in [(declared % 99, None, "built for version 99"),
                                (declared % 2, None, "built with other headers"),
                                ("int unrelated;", None, "has no AICSIM_PACKAGE"),
                                (declared % 1, 2000, "truncated")]:
        subprocess.run(["c++", "-xc", "-shared", "-fPIC", "-", "-o", library], input=source,
                       text=True, check=True)
        library.write_bytes(library.read_bytes()[:kept])
        done = shell.aicsim("ops", "Scale")
        assert "skipping Scale of the package native" in done.stderr and cause in done.stderr
        assert "vendors/customize" in done.stdout
        refusal = shell.aicsim("install", library.parents[2], "--install-path", "other", status=2)
        assert cause in refusal.stderr


def test_a_graph_finds_a_package(shell):
    install_scale(shell)
    np.save(shell.folder / "x.npy", np.float32([-1, 2]))
    shell.run("""
inputs: {x: x.npy}
graph:
  nodes:
    - {op: Scale, inputs: [x], outputs: [t]}
    - {op: Neg, inputs: [t], outputs: [y]}
  outputs: [y]
""")
    assert shell.output("y").tolist() == [0, -6]


@pytest.mark.parametrize("language, plugin, old", [
    ("python", "framework/my_add_plugin.py", '"onnx", "MyAdd"'),
    ("cpp", "src/my_add.cpp", '.type = "MyAdd"')])
def test_a_packages_plugin_maps_a_models_node(shell, monkeypatch, language, plugin, old):
    onnx = pytest.importorskip("onnx")
    x, y = (onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2]) for name in "xy")
    node = onnx.helper.make_node("Legacy", ["x", "x"], ["y"], domain="mine")
    model = onnx.helper.make_model(
        onnx.helper.make_graph([node], "g", [x], [y]),
        opset_imports=[onnx.helper.make_opsetid("", 13), onnx.helper.make_opsetid("mine", 1)])
    shell.write("model.onnx", model.SerializeToString())
    np.save(shell.folder / "x.npy", np.float32([1, 2]))
    words = ["run", "model.onnx", "--input", "x=x.npy", "-o", "out"]
    assert "Legacy" in shell.aicsim(*words, status=2).stderr

    shell.aicsim("new", "MyAdd", "--language", language)
    source = shell.folder / "my_add" / plugin
    source.write_text(source.read_text().replace(old, old.replace("MyAdd", "Legacy")))
    monkeypatch.setenv("CMAKE_BUILD_TYPE", "Unoptimised")
    shell.aicsim("install", "my_add")
    shell.aicsim(*words)
    assert shell.output("y").tolist() == [2, 4]
