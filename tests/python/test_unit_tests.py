"""Files in op_test_frame's style, under the runner and under pytest."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import aicsim
from aicsim.ut import files, precision, runner
from aicsim.ut.precision import PrecisionStandard, find_mismatch
from samples import AXPY, line_of

FILE = "testcases/ut/ops_test/axpy/test_axpy_impl.py"
HEAD = '''
import numpy as np
from op_test_frame.common import precision_info
from op_test_frame.ut import BroadcastOpUT

ut_case = BroadcastOpUT("Axpy")


def params(dtype="float32", other=None, **x):
    tensor = {"shape": (8, 64), "ori_shape": (8, 64), "format": "ND", "ori_format": "ND",
              "dtype": dtype, "param_type": "input"}
    return [tensor | x, tensor | {"dtype": other or dtype}, tensor | {"param_type": "output"}]


def axpy(x, y, z, alpha=1.0):
    return alpha * x["value"] + y["value"]

'''
GOOD = HEAD + '''
def test_custom(soc):
    from impl.axpy import axpy
    assert soc == "Ascend310" and axpy.__name__ == "axpy"


ut_case.add_case("all", {"params": params(), "case_name": "builds"})
ut_case.add_case("all", {"params": params(other="int32"), "expect": TypeError})
ut_case.add_broadcast_case_simple(["Ascend910"], ["float16", "float32"], (4, 16), (4, 16))
ut_case.add_case(["Hi3796CV300ES"], {"params": params(), "case_name": "elsewhere"})
ut_case.add_precision_case(["Ascend310", "Ascend910A"], {
    "params": params("float16") + [2.0], "case_name": "values", "calc_expect_func": axpy,
    "precision_standard": precision_info.PrecisionStandard(0, 0)})
ut_case.add_cust_test_func("Ascend310", test_custom)
ut_case.run("Ascend910")
'''


@pytest.fixture
def run(write):
    write("tbe/impl/axpy.py", AXPY)

    def run_text(text, **options):
        write(FILE, text)
        return runner.run_files([FILE], "out", **options)
    return run_text


def statuses(report):
    return {case["name"].removeprefix("Axpy_"): case["status"] for case in report["cases"]}


def test_cases_of_every_kind_run(run, folder):
    report = run(GOOD)
    assert statuses(report) == {
        "static_builds": "passed", "static_elsewhere": "skipped", "static_values": "passed",
        "test_custom": "passed"} | {f"static_test_Axpy_auto_case_name_{n}": "passed" for n in "123"}
    assert report == json.load(open("out/ut_report.json")) and report["format_version"] == 1
    values = report["cases"][5]
    assert (values["chip"], values["line"]) == ("ascend310", line_of(GOOD, "add_precision_case"))
    summary = json.load(open((folder / "out" / values["report"]).with_name("summary.json")))
    assert summary["cycles"] == values["cycles"] and (folder / "out" / values["report"]).is_file()
    suite = ElementTree.parse("out/ut_junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("7", "0", "1")
    assert "op_test_frame" not in sys.modules and "tvm" not in sys.modules


def test_coverage_tells_the_lines_that_ran(run):
    refusals = [line_of(AXPY, "differ in type"), line_of(AXPY, "is not a float")]
    [source] = run(GOOD)["coverage"]
    assert (source["file"], source["missed"]) == ("tbe/impl/axpy.py", refusals[1:])
    assert len(source["covered"]) == 14
    [source] = run(GOOD, case_names=["builds"])["coverage"]
    assert source["missed"] == refusals + [line_of(AXPY, "vmuls")]


def test_the_functional_mode_checks_values_without_timelines(run, folder):
    wrong = GOOD.replace("alpha * x", "x")
    for mode in ("Simulator_Function", "Simulator_TMModel"):
        assert not (folder / "out" / "cases").exists()
        [case] = run(wrong, mode=mode, case_names=["values"])["cases"]
        assert case["status"] == "failed" and "z: 512 of 512 elements are off" in case["message"]
    assert (folder / "out" / case["report"]).is_file()


def test_a_chip_leaves_out_the_cases_of_others(run):
    report = run(GOOD, chip="Ascend910A")
    assert {case["chip"] for case in report["cases"]} == {"ascend910a", None}
    assert [name for name, status in statuses(report).items() if status != "passed"] == [
        "static_elsewhere", "test_custom"]


def test_each_way_to_fail_is_told_and_the_rest_still_run(run, write):
    write("tbe/impl/lacking.py", AXPY.replace("dsl.vadd", "dsl.no_such_call"))
    report = run(HEAD + '''
ut_case.add_case("all", {"params": params(other="int32")})
ut_case.add_case("all", {"params": params(), "expect": RuntimeError})
ut_case.add_case("all", {"params": params(other="int32"), "expect": RuntimeError})
ut_case.add_case("all", {"params": params(), "expect": "sucess"})
ut_case.add_precision_case("all", {"params": params()})
ut_case.add_precision_case("all", {"params": params(), "calc_expect_func": lambda *_: None})
ut_case.add_precision_case("all", {"params": params(), "calc_expect_func": lambda *_: np.ones(3)})
ut_case.add_precision_case("all", {"params": params(), "calc_expect_func": lambda *_: 1 / 0})
ut_case.add_cust_test_func(test_func=lambda soc: exit(0))
BroadcastOpUT("Gone").add_case("all", {"params": params(), "expect": Exception})
BroadcastOpUT("Lacking", None, "axpy").add_case("all", {"params": params(), "expect": RuntimeError})
''', mode="pv")
    words = [f"axpy.py:{line_of(AXPY, 'differ in')}: TypeError: x and y differ",
             "expected RuntimeError, but the kernel was built", "expected RuntimeError, but got",
             "expect is 'sucess'", "needs a calc_expect_func", "0 array(s) for 1 output(s)",
             "gives the shape [3]", "ZeroDivisionError", "test_axpy_impl.py:",
             "no module impl.gone", "does not support tbe.dsl.no_such_call"]
    assert report["failed"] == len(words)
    for case, expected in zip(report["cases"], words):
        assert expected in case["message"]


def test_inputs_come_from_files_values_and_dynamic_shapes(run, folder):
    (folder / FILE).parent.mkdir(parents=True)
    np.arange(512, dtype=np.float32).tofile((folder / FILE).with_name("x.bin"))
    report = run(HEAD + '''
def case(low, high, **x):
    def expect(x, y, z):
        assert low <= x["value"].min() < x["value"].max() <= high and x["value"].shape == (8, 64)
        return [axpy(x, y, z)]
    ut_case.add_precision_case("all", {"params": params(**x), "calc_expect_func": expect})

case(0, 511, data_path="x.bin")
case(-1, 0, value=-np.eye(8, 64))
case(7, 9, value_range=[7, 9], distribution="triangular")
case(0.1, 1, shape=(-1, 64), range=[(1, None), (64, 64)], run_shape=(8, 64))
''', mode="function")
    assert [case["message"] for case in report["cases"]] == [""] * 4 and report["passed"] == 4


@pytest.mark.parametrize("text, options, words", [
    (HEAD, {}, "declares no cases"),
    (HEAD + "ut_case.add_case('all', {})", {}, "a list of 'params'"),
    (HEAD + "import tensorflow_1", {}, f"{FILE}:17: ModuleNotFoundError"),
    (GOOD, {"mode": "fast"}, "there is no mode 'fast'"),
    (GOOD, {"chip": "ascend9"}, "neither a chip file")], ids=range(5))
def test_what_cannot_run_at_all_is_bad_input(run, folder, text, options, words):
    with pytest.raises(aicsim.InputError, match=words):
        run(text, **options)
    assert not (folder / "out").exists()


def test_the_vendors_rule():
    def judge(got, expected, *standard):
        return find_mismatch(np.array(got, float), np.array(expected, float),
                             PrecisionStandard(*standard))

    assert judge([101, 100, 100, 100], [100] * 4, 0, 0.01) is None
    assert "1 of 4 elements" in judge([102, 100, 100, 100], [100] * 4, 0.24, 0.01)
    assert judge([102, 100, 100, 100], [100] * 4, 0.25, 0.01, 0.02) is None
    assert "at [1] it is 103.0, not 100.0" in judge([100, 103, 100, 100], [100] * 4, 1, 0.01, 0.02)
    assert judge([1e-30], [0], 0, 1) and not judge([1e-30], [0], 0, 1, None, "absolute")
    assert judge([np.nan, np.inf, 0], [np.nan, np.inf, 0], 0, 0) is None
    for got, expected in ((np.nan, 1), (1, np.nan), (np.inf, 1), (np.inf, -np.inf), (1, np.inf)):
        assert "NaN or infinite" in judge([got], [expected], 1, 1)


def test_a_normal_distributions_range_is_its_centre_and_scale():
    tensor = {"shape": (9999,), "dtype": "float32", "distribution": "normal", "value_range": [5, 2]}
    values = precision.input_values(tensor, "", np.random.default_rng(0))
    assert abs(values.mean() - 5) < 0.1 and abs(values.std() - 2) < 0.1


def test_pytest_collects_each_case(run, write):
    write(FILE, GOOD.replace("alpha * x", "x") + "\ndef test_plain():\n    import te.lang.cce\n")
    write("test_other.py", "import sys\ndef test_other():\n    assert 'te' not in sys.modules\n")
    assert runner.find_files(".") == [FILE]
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", "--aicsim-output=out"],
                          capture_output=True, text=True)
    assert "1 failed, 7 passed, 1 skipped" in done.stdout, done.stdout + done.stderr
    assert f"FAILED {FILE}::Axpy_static_values" in done.stdout
    report = json.load(open("out/ut_report.json"))
    assert report["failed"] == 1 and len(report["coverage"][0]["covered"]) == 14


def test_a_file_runs_as_a_script(run, write, monkeypatch):
    write(FILE, GOOD.replace("alpha * x", "x"))
    monkeypatch.setenv("PYTHONPATH", files.MODULES, prepend=":")
    done = subprocess.run([sys.executable, FILE], capture_output=True, text=True)
    assert done.returncode == 1 and "4 passed, 1 failed, 2 skipped" in done.stdout, done.stderr
