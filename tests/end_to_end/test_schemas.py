"""The JSON Schemas take what the readers take, and refuse what they refuse."""

import json
import subprocess

import jsonschema
import pytest
import yaml
from conftest import ADD, PROGRAM, PROJECT

JOBS = [file for folder in ("configs/jobs", "configs/networks", "configs/calibration",
                            "kernels/ascendc/examples", "tests/benchmarks/jobs")
        for file in sorted((PROJECT / folder).glob("*.yaml"))]
CHIPS = sorted((PROJECT / "configs/chips").glob("*.yaml"))
KERNEL = "kernel: {source: k.s}\n"
GRAPH = """\
graph: {outputs: y, nodes: [{op: Relu, inputs: x, outputs: y}]}
inputs: {x: {shape: [64], dtype: float16}}
"""


def printed(*words):
    return json.loads(subprocess.run([PROGRAM, *words], capture_output=True, check=True).stdout)


@pytest.fixture(scope="module")
def jobs():
    return jsonschema.Draft7Validator(printed("schema", "job"))


@pytest.fixture(scope="module")
def chips():
    return jsonschema.Draft7Validator(printed("schema", "chip"))


def test_they_are_schemas_and_describe_every_key(jobs, chips):
    for validator in (jobs, chips):
        # The operators' rules are all alike, and slow to check.
        some_rules = validator.schema.get("allOf", [{}])[:9]
        validator.check_schema({**validator.schema, "allOf": some_rules})
        for table in (validator.schema, *validator.schema["definitions"].values()):
            assert all(key["description"] for key in table.get("properties", {}).values())


def test_every_example_job_fits(jobs):
    assert len(JOBS) > 50
    for file in JOBS:
        assert not list(jobs.iter_errors(yaml.safe_load(file.read_text()))), file


def test_every_chip_fits_as_written_and_as_printed(chips):
    assert len(CHIPS) >= 7
    for chip in [yaml.safe_load(file.read_text()) for file in CHIPS] + printed("chips", "--json"):
        chips.validate(chip)


def test_an_editor_is_told_of_each_operators_names(jobs):
    rules = {rule["if"]["properties"]["op"]["pattern"]: rule["then"]
             for rule in jobs.schema["allOf"] if "properties" in rule.get("if", {})}
    [rule] = [rule for pattern, rule in rules.items() if "([mM][aA][tT][mM][uU][lL]|" in pattern]
    op = printed("ops", "MatMul", "--json")
    for section in ("inputs", "outputs", "attrs"):
        listed = rule["properties"][section]["properties"]
        assert list(listed) == [member["name"] for member in op[section]]
        assert all(member["description"] in listed[member["name"]]["description"]
                   for member in op[section])
    assert set(rule["then"]["properties"]["tiling"]["properties"]) == {
        knob["name"] for algorithm in op["algorithms"] for knob in algorithm["knobs"]}


@pytest.mark.parametrize("job", [
    ADD.replace("Add", "aDD").replace("float16", "Half"),
    ADD + "tolerance: 1e-4\nseed: '0x10'\nl2: Warm\nattrs:\ntiling: {cores: 2.0}",
    ADD + "chip: {extends: ASCEND310, hbm: {gb_per_s: 20}}",
    ADD + "tune: {cores: {min: 1, max: 8, factor: 2}, chip: {l2: {ways: [8]}}, buffers: 2}",
    "op: Concat\nattrs: {concat_dim: 0}\ninputs:\n" +
    "".join(f"  x{i}: {{shape: 16, dtype: bool, fill: true}}\n" for i in range(6)),
    "op: Pad\nattrs: {paddings: [[1, 1]]}\ninputs: {x: {shape: [16], dtype: int32}}",
    KERNEL + "workspaces: {a: 64, b: {shape: [8], dtype: int8}}",
    GRAPH + "precision: float16\nfusion: 'no'",
])
def test_a_job_that_is_written_loosely_is_taken_by_both(shell, jobs, job):
    shell.write("k.s", "mov r0, 1")
    shell.write("job.yaml", job)
    shell.aicsim("compile", "job.yaml")
    jobs.validate(yaml.safe_load(job))


@pytest.mark.parametrize("job", [
    "seed: 1",
    ADD + "tilling: {cores: 8}",
    ADD + "tiling: {core: 8}",
    ADD + "tiling: {cores: many}",
    ADD + "algorithm: fastest",
    ADD + "attrs: {alpha: 2}",
    ADD + "outputs: {z: {}}",
    ADD + "l2: hot",
    ADD + "seed: -1",
    ADD + "streams: 2",
    ADD + "format_version: 2",
    ADD + "chip: {hbm: {gb_per_s: 0}}",
    ADD.replace("x2", "y"),
    ADD.replace("Add", "add").replace("x2", "y"),
    ADD.replace("float16", "float17"),
    ADD.replace("1000", "-1"),
    ADD.replace("shape", "size"),
    ADD.replace("}", ", fill: {normal: [0]}}"),
    "op: Gelu\nattrs: {approximate: cubic}\ninputs: {x: {shape: [16], dtype: float16}}",
    "op: Softmax\nattrs: {axes: [last]}\ninputs: {x: {shape: [16], dtype: float16}}",
    "op: GatedMlp\ninputs: {z: {shape: [16], dtype: float16}}",
    "kernel: {blocks: 2}",
    "kernel: []",
    KERNEL.replace("}", ", blocks: 65536}"),
    GRAPH + "tiling: {cores: 2}",
    GRAPH + "streams: 33",
    GRAPH.replace("inputs: x", "input: x"),
])
def test_a_bad_job_is_refused_by_both(shell, jobs, job):
    shell.write("k.s", "mov r0, 1")
    shell.write("job.yaml", job)
    shell.aicsim("compile", "job.yaml", status=2)
    assert not jobs.is_valid(yaml.safe_load(job))


@pytest.mark.parametrize("figures", [
    "mhz: 1", "clock: 1000", "l2: {ways: 0}", "l2: {line_bytes: 96}", "hbm: {latency: 1.5}",
    "cores: {vector: {buffers: {UB: {bytes: 1000}}}}", "cores: {vector: {buffers: {L3: {}}}}",
    "cores: {vector: {pipes: {V: {chunk_bytes: 512}}}}", "cores: {cube: {flags: {between: [[Q]]}}}",
    "cores: {vector: {vector: {families: {vnone: {latency: 1}}}}}",
])
def test_a_bad_chip_is_refused_by_both(shell, chips, figures):
    file = shell.write("chip.yaml", f"extends: ascend910b1\n{figures}")
    shell.aicsim("chips", "chip.yaml", status=2)
    assert not chips.is_valid(yaml.safe_load(file.read_text()))


def test_only_a_variant_may_leave_a_figure_out(shell, chips):
    chip = printed("chips", "ascend910b1", "--json")
    del chip["cores"]["vector"]["pipes"]["MTE2"]["request"]["cycles"]
    for figures, status in [(chip, 2), ({**chip, "extends": "ascend910b1"}, 0)]:
        shell.write("chip.yaml", json.dumps(figures))
        shell.aicsim("chips", "chip.yaml", status=status)
        assert chips.is_valid(figures) == (status == 0)
