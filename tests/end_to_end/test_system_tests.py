"""`aicsim test` on case files for built-in operators, which needs no Python."""

import json
import math
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest


def tensor(shape=(4, 100), dtype="float", **more):
    return {"format": ["ND"], "type": dtype, "shape": shape, **more}


def case(name="T", op="Relu", inputs=None, outputs=None, **more):
    return {"case_name": name, "op": op, "input_desc": inputs or [tensor()],
            "output_desc": outputs or [tensor()], **more}


def run_cases(shell, cases, *words, status=0):
    shell.write("cases.json", json.dumps(cases, indent="\t"))
    shell.aicsim("test", "cases.json", "-o", "out", "--no-trace", *words, status=status)
    return shell.json("out/st_report.json")["report_list"]


def input_of(shell, entry, name="x", dtype="float32"):
    return np.fromfile(shell.folder / "out/st" / entry["case_name"] / f"inputs/{name}.bin", dtype)


def test_a_yaml_case_runs_and_leaves_every_kind_of_result(shell):
    shell.write("cases.yaml", """
- case_name: Sum
  op: Add
  input_desc:
    - {type: float16, format: ND, shape: [2, 3], value: [[1, 2, 3], [4, 5, 6]]}
    - {type: float16, format: ND, shape: [3], value: b.bin}
  output_desc: [{type: float16, format: ND, shape: [2, 3]}]
""")
    shell.write("b.bin", np.float16([10, 20, 30]).tobytes())
    assert "1 passed" in shell.aicsim("test", "cases.yaml").stdout
    folder = "out/test/st/Sum_case_001_ND_float16"
    assert shell.output("y", folder).tolist() == [[11, 22, 33], [14, 25, 36]]
    assert {"report.html", "trace.json", "profile/PipeUtilization.csv"} <= set(shell.files(folder))

    report = shell.json("out/test/st_report.json")
    assert report["summary"] == {"test case count": 1, "success count": 1, "failed count": 0}
    entry, = report["report_list"]
    assert (entry["status"], entry["expect"]) == ("success", "success")
    assert entry["trace_detail"]["stage_result"][-1]["stage_name"] == "compare_data"
    expected, = entry["trace_detail"]["st_case_info"]["expect_data_paths"]
    assert np.fromfile(expected, "float16").tolist() == [11, 22, 33, 14, 25, 36]

    shell.aicsim("run", f"{folder}/job.yaml", "-o", "again")
    assert shell.summary("again")["cycles"] == entry["cycles"]


def test_lists_multiply_with_the_last_varying_fastest(shell):
    lists = {"format": ["ND", "NCHW"], "type": ["float16", "float"], "shape": [1, 2, 3, 4]}
    ranges = [[1, 2], [5, 6]]
    entries = run_cases(shell, [case(inputs=[{**lists, "value_range": ranges}], outputs=[lists])])
    assert [entry["case_name"] for entry in entries] == [
        f"T_sub_case_{4 * f + 2 * t + r + 1:03}_{layout}_{dtype}"
        for f, layout in enumerate(["ND", "NCHW"]) for t, dtype in enumerate(["float16", "float"])
        for r in range(2)]
    assert input_of(shell, entries[6]).max() <= 2 and input_of(shell, entries[7]).min() >= 5
    assert len(run_cases(shell, [case("A"), case("B")], "--case", "B")) == 1


def test_each_distribution_has_its_mean_and_deviation(shell):
    grid = np.linspace(-1, 3, 100001)
    laws = {"uniform": ([-1, 3], 1, 4 / math.sqrt(12)), "normal": ([5, 2], 5, 2),
            "laplace": ([5, 2], 5, 2 * math.sqrt(2)),
            "beta": ([0.5, 2], 0.2, math.sqrt(1 / (2.5 ** 2 * 3.5)))}
    for name, values in [("relu", np.maximum(grid, 0)), ("tanh", np.tanh(grid)),
                         ("sigmoid", 1 / (1 + np.exp(-grid))),
                         ("softmax", np.exp(grid) / np.exp(grid).mean() / 40000)]:
        laws[name] = ([-1, 3], values.mean(), values.std())
    laws["triangular"] = ([-1, 3], None, None)
    cases = [case(name, inputs=[tensor([40000], data_distribute=name, value_range=law[0])],
                  outputs=[tensor([40000])]) for name, law in laws.items()]
    for entry, (_, mean, deviation) in zip(run_cases(shell, cases), laws.values()):
        values = input_of(shell, entry).astype("float64")
        if mean is None:  # its peak is random, and follows from its mean
            mean, peak = values.mean(), 3 * values.mean() - 2
            deviation = math.sqrt((13 + peak ** 2 - 2 * peak) / 18)
        assert values.mean() == pytest.approx(mean, abs=0.02 * deviation), entry["case_name"]
        assert values.std() == pytest.approx(deviation, rel=0.02), entry["case_name"]


def test_integers_truncate_and_the_seed_decides_the_values(shell):
    cases = [case(op="Abs", inputs=[tensor(dtype="int32", value_range=[-2, 3])],
                  outputs=[tensor(dtype="int32")])]
    first, again, other = (input_of(shell, run_cases(shell, cases, *words)[0], dtype="int32")
                           for words in ([], [], ["--seed", "1"]))
    assert set(first) == {-1, 0, 1, 2}
    assert (first == again).all() and (first != other).any()


def test_optional_variadic_and_dynamic_tensors(shell):
    absent = {"format": "UNDEFINED", "type": "UNDEFINED", "shape": []}
    half = {"dtype": "float16"}
    dynamic = tensor([-1, 8], typical_shape=[5, 8], shape_range=[[2, 16]])
    entries = run_cases(shell, [
        case("absent", "MatMul", [tensor([16, 32], **half), tensor([32, 16], **half), absent],
             [tensor([16, 16], **half)]),
        case("variadic", "Concat", [tensor([2, 8])] * 3, [tensor([6, 8])],
             attr=[{"name": "concat_dim", "type": "int", "value": 0}]),
        case("dynamic", inputs=[dynamic], outputs=[dynamic])])
    assert all(entry["comparisons"][0]["passed"] for entry in entries)
    assert [entry["comparisons"][0]["elements"] for entry in entries] == [256, 48, 40]


def test_a_bad_case_is_reported_and_the_rest_still_run(shell):
    faults = [
        (case(op="Nothing"), "error", "unknown operator 'Nothing'"),
        (case(op="Nothing", expect="failed"), "error", "unknown operator 'Nothing'"),
        (case(inputs=[tensor(value="gone.bin")]), "error", "gone.bin: cannot open"),
        (case(inputs=[tensor(value=[1, 2])]), "error", "has 2 elements"),
        (case(inputs=[tensor(dtype="flaot")]), "error", "'flaot' is not a tensor's type"),
        (case(inputs=[tensor([-1])]), "error", "needs a 'typical_shape'"),
        (case(inputs=[tensor([-1], typical_shape=[9], shape_range=[[1, 8]])]), "error", "not fit"),
        (case(inputs=[tensor(value_range=[2, 1])]), "error", "low bound"),
        (case(inputs=[tensor()] * 2), "error", "Relu has only 1"),
        (case(error_treshold=[0, 0]), "error", "did you mean 'error_threshold'"),
        (case(error_threshold=[2, 0]), "error", "from 0 to 1"),
        (case(outputs=[tensor([400])]), "failed", "this tensor is float32 [4, 100]"),
        (case(outputs=[tensor(dtype="float16")]), "failed", "this tensor is float32"),
        (case(expect="failed"), "failed", "should have failed"),
        (case(outputs=[tensor([400])], expect="failed"), "passed", "failed as expected"),
        (case("<b>&\"\x01/../", st_mode="", fuzz_impl="", unknown=1), "passed", "the reference")]
    entries = run_cases(shell, [fault[0] for fault in faults], status=1)
    assert len(entries) == len(faults)
    for entry, (_, outcome, words) in zip(entries, faults):
        assert entry["outcome"] == outcome and words in entry["message"], entry["message"]
    assert "cases.json:" in entries[4]["message"]
    assert shell.json("out/st_report.json")["summary"]["success count"] == 2
    assert sorted(path.name for path in shell.folder.iterdir()) == ["cases.json", "out"]

    suites = ElementTree.parse(shell.folder / "out/junit.xml").getroot()
    assert [suites.get(key) for key in ("tests", "errors", "failures")] == ["16", "11", "3"]
    assert suites[0][-1].get("name").startswith('<b>&"')


def test_the_command_lines_thresholds_beat_the_cases(shell):
    cases = [case(op="Erf", error_threshold=[0, 0])]
    assert "only 0% may be" in run_cases(shell, cases, status=1)[0]["message"]
    run_cases(shell, cases, "--error-threshold", "[0.001, 0]")
    run_cases(shell, [case(op="Erf")], "--max-cycles", "5", status=1)


def test_a_folder_runs_its_case_files_and_no_others(shell):
    shell.write("a/deep/one.json", b"\xef\xbb\xbf" + json.dumps([case("One")]).encode())
    shell.write("a/two.yml", json.dumps([case("One")]))
    shell.write("a/operators.json", '[{"op": "Add", "output_desc": []}]')
    shell.write("a/build/copy.json", json.dumps([case("Copy")]))
    for _ in range(2):
        assert "2 passed on" in shell.aicsim("test", "a", "-o", "a/results", "--no-trace").stdout
    assert len(list((shell.folder / "a/results/st").iterdir())) == 2
    shell.write("a/torn.json", json.dumps([case()])[:-5])
    assert "torn.json:1" in shell.aicsim("test", "a", "--no-trace", status=1).stderr


@pytest.mark.parametrize("words, cause", [
    (["gone.json"], "no such file"), (["job.yaml"], "expected a list of test cases"),
    (["empty"], "no test cases"), (["cases.json", "-c", "Other"], "no case has the name"),
    (["cases.json", "--error-threshold", "1"], "two numbers"),
    (["cases.json", "--chip", "ascend9"], "ascend9")])
def test_bad_usage_runs_nothing(shell, words, cause):
    shell.write("job.yaml", "op: Add")
    shell.write("cases.json", json.dumps([case()]))
    (shell.folder / "empty").mkdir()
    assert cause in shell.aicsim("test", *words, status=2).stderr
    assert not (shell.folder / "out").exists()


def test_a_case_file_is_created_from_an_information_file(shell):
    shell.write("leaky.ini", """[LeakyRelu]
input0.name=x
input0.dtype=float16,float
input0.format=ND,NC1HWC0
output0.name=y
output0.dtype=float16,float
output0.format=ND,NC1HWC0
attr.list=negative_slope
attr_negative_slope.type=float
attr_negative_slope.defaultValue=0.5
""")
    shell.aicsim("test", "--create", "leaky.ini")
    cases = shell.json("LeakyRelu_case.json")
    assert [one["input_desc"][0]["format"] for one in cases] == [["ND"], ["NC1HWC0"]]
    assert cases[0]["attr"] == [{"name": "negative_slope", "type": "float", "value": 0.5}]
    assert "2 passed" in shell.aicsim("test", "LeakyRelu_case.json", "--no-trace").stdout
    assert "exists already" in shell.aicsim("test", "--create", "leaky.ini", status=2).stderr
