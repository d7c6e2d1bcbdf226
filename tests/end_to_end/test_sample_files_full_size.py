"""The vendor's own case files, information files and msopgen files, which are not in the project.

AICSIM_SAMPLES names a folder with st_cases/, op_info/, op_json/ and st_report/.
"""

import configparser
import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import PROJECT

SAMPLES = Path(os.environ.get("AICSIM_SAMPLES", PROJECT.parent / "shared/samples"))
pytestmark = pytest.mark.skipif(not (SAMPLES / "st_cases").is_dir(),
                                reason="AICSIM_SAMPLES does not name the vendor's sample files")

# Stands in for any operator: it notes what it is called with, and gives the sum of its first input.
STAND_IN = """
import json
from tbe import dsl, tvm

def entry({parameters}, kernel_name="k"):
    given = [{parameters}]
    with open("{op}.json", "w") as file:
        json.dump(given, file)
    x = tvm.placeholder(given[0]["shape"] or [1], dtype=given[0]["dtype"], name="x")
    total = dsl.reduce_sum(dsl.cast_to(x, "float32"), list(range(len(x.shape))))
    y = dsl.cast_to(dsl.broadcast(total, given[{inputs}]["shape"]), given[{inputs}]["dtype"])
    dsl.build(dsl.auto_schedule(y), {{"name": kernel_name, "tensor_list": [x, y]}})
"""


def one(choices):
    return choices[0] if isinstance(choices, list) else choices


def numpy_name(dtype):
    return {"float": "float32", "fp16": "float16"}.get(dtype, dtype)


def read_ini(file):
    parser = configparser.ConfigParser()
    parser.optionxform = str
    parser.read(file)
    return {op: dict(parser[op]) for op in parser.sections()}


def write_stand_in(shell, case):
    op, inputs, attrs = case["op"], case["input_desc"], case.get("attr", [])
    lines = [f"[{op}]", "output0.name=out", f"opFile.value={op}", "opInterface.value=entry",
             "attr.list=" + ",".join(attr["name"] for attr in attrs)]
    lines += [f"input{i}.name=in{i}\ninput{i}.paramType=optional" for i in range(len(inputs))]
    lines += [f"attr_{attr['name']}.type={attr['type']}" for attr in attrs]
    shell.write(f"project/{op}.ini", "\n".join(lines))
    parameters = [f"in{i}" for i in range(len(inputs))] + ["out"] + [a["name"] for a in attrs]
    shell.write(f"project/{op}.py",
                STAND_IN.format(op=op, parameters=", ".join(parameters), inputs=len(inputs)))


def test_every_complete_case_runs_once_its_operator_exists(shell):
    shutil.copytree(SAMPLES / "st_cases", shell.folder / "cases", copy_function=shutil.copyfile)
    (shell.folder / "cases").chmod(0o755)
    cases = [json.loads(file.read_text())[0] for file in sorted(shell.folder.glob("cases/*"))]
    shell.aicsim("test", "cases", "--no-trace", status=1)
    entries = shell.json("out/test/st_report.json")["report_list"]
    assert len(entries) == len(cases) == 10
    for case, entry in zip(cases, entries):
        cause = "skeleton" if case["op"] == "Conv2D" else f"unknown operator '{case['op']}'"
        assert cause in entry["message"]
    theirs = json.loads(next(SAMPLES.glob("st_report/*.json")).read_text())["report_list"][0]
    assert set(theirs) <= set(entries[0])
    assert set(theirs["trace_detail"]["st_case_info"]) == set(
        entries[0]["trace_detail"]["st_case_info"])

    # Two of the files name others, which were not published with them.
    shell.write("cases/test_value_add_input_1.bin", np.float16([7]).tobytes())
    shell.write("cases/exp_data.py", "def get_exp_data(seq1, seq2, scores, out):\n"
                                     "    return [[seq1['value'].sum()] * out['shape'][0]]")
    for case in cases:
        if case["op"] != "Conv2D":
            write_stand_in(shell, case)
    shell.aicsim("install", "project")
    assert "9 passed, 1 failed" in shell.aicsim("test", "cases", "--no-trace", status=1).stdout

    for case, entry in zip(cases, shell.json("out/test/st_report.json")["report_list"]):
        if case["op"] == "Conv2D":
            continue
        given = shell.json(f"{case['op']}.json")
        tensors = case["input_desc"] + case["output_desc"]
        assert given[len(tensors):] == [attr["value"] for attr in case.get("attr", [])]
        for tensor, seen in zip(tensors, given):
            if one(tensor["type"]) == "UNDEFINED":
                assert seen is None
                continue
            shape = tensor.get("typical_shape", tensor["shape"])
            assert (seen["shape"], seen["dtype"]) == (shape, numpy_name(one(tensor["type"])))
            assert seen["format"] == one(tensor["format"])
            assert seen["ori_shape"] == tensor.get("ori_shape", shape)
            assert seen["ori_format"] == one(tensor.get("ori_format", tensor["format"]))
        first = case["input_desc"][0]
        values = np.fromfile(Path(entry["trace_detail"]["st_case_info"]["input_data_path"])
                             / "in0.bin", given[0]["dtype"])
        if "value" in first:
            assert values.tolist() == first["value"]
        else:
            low, high = np.array(first["value_range"][0], values.dtype)
            assert low <= values.min() < values.max() <= high


def test_every_information_file_is_read(shell):
    expected = {}
    for file in SAMPLES.glob("op_info/*.ini"):
        shell.write(f"project/tbe/op_info_cfg/ai_core/ascend310/{file.name}", file.read_bytes())
        shell.write(f"project/tbe/impl/{file.stem.lower()}.py", "")
        expected.update(read_ini(file))
    assert len(expected) == 7
    assert shell.aicsim("package", "project").stderr == ""
    with zipfile.ZipFile(shell.folder / "project/out/customize.zip") as archive:
        converted = json.loads(archive.read(
            "vendors/customize/op_impl/ai_core/tbe/config/ascend310/aic-ascend310-ops-info.json"))
    assert {op: {f"{group}.{key}": text for group in groups for key, text in groups[group].items()}
            for op, groups in converted.items()} == expected

    shell.aicsim("install", "project/out/customize.zip")
    shell.aicsim("test", "--create", *SAMPLES.glob("op_info/*.ini"), "-o", "cases.json")
    for op, keys in expected.items():
        described = json.loads(shell.aicsim("ops", op, "--json").stdout)
        assert ",".join(attr["name"] for attr in described["attrs"]) == keys.get("attr.list", "")
        cases = [case for case in shell.json("cases.json") if case["op"] == op]
        for i, tensor in enumerate(described["inputs"]):
            assert tensor["name"] == keys[f"input{i}.name"]
            assert tensor["optional"] == (keys[f"input{i}.paramType"] == "optional")
            if column := keys.get(f"input{i}.dtype"):
                assert set(tensor["dtypes"]) == set(map(numpy_name, column.split(",")))
                assert ",".join(case["input_desc"][i]["type"][0] for case in cases) == column


@pytest.mark.parametrize("name", sorted(file.name for file in SAMPLES.glob("op_json/*.json")))
def test_every_msopgen_file_makes_a_project_whose_tests_pass(shell, name):
    file = SAMPLES / "op_json" / name
    shell.aicsim("new", file, "-o", "project")
    assert "3 passed on" in shell.aicsim("test", "project", "--no-trace").stdout
    operator, = json.loads(file.read_text())
    keys = read_ini(next(shell.folder.glob("project/tbe/**/*.ini")))[operator["op"]]
    for stem in ("input", "output"):
        for i, tensor in enumerate(operator[f"{stem}_desc"]):
            assert keys[f"{stem}{i}.name"] == tensor["name"]
            assert numpy_name(keys[f"{stem}{i}.dtype"]) == numpy_name(one(tensor["type"]))
            assert keys[f"{stem}{i}.format"] == one(tensor["format"])
    for attr in operator.get("attr", []):
        assert keys[f"attr_{attr['name']}.paramType"] == attr["param_type"]
        default = json.loads(keys.get(f"attr_{attr['name']}.defaultValue", "null"))
        assert default == attr.get("default_value")
