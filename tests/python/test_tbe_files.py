"""Operator files: how they are imported and called, and what is said when they are wrong."""

import collections
import json
import pickle
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import aicsim
from aicsim import tbe

BATCH_NORM = Path(__file__).with_name("tbe_batch_norm.py")
HALVES = {"shape": (4, 32), "dtype": "float16"}
LAYOUTS = {"NCHW": ((3, 5, 6, 7), (5,)), "NHWC": ((3, 6, 7, 20), (20,)),
           "NC1HWC0": ((2, 2, 5, 7, 16), (1, 2, 1, 1, 16)),
           "NDC1HWC0": ((2, 3, 2, 4, 5, 16), (1, 1, 2, 1, 1, 16))}
DOUBLE = """
    {imports}

    def double(x, y, kernel_name="double"):
        data = tvm.placeholder(x["shape"], name="data", dtype=x["dtype"])
        result = {formula}
        with tvm.target.cce():
            schedule = {schedule}(result)
        {build}(schedule, {{"name": kernel_name, "tensor_list": [data, result]}})
"""


def double(formula="tbe.vmuls(data, 2)", imports="import tbe.dsl as tbe; from tbe import tvm",
           schedule="tbe.auto_schedule", build="tbe.build"):
    return DOUBLE.format(**locals())


def error_of(file, inputs={"x": HALVES}, **options):
    with pytest.raises(tbe.TbeError) as caught:
        tbe.build_operator(tbe.load_entry(file.name), inputs, **options)
    return str(caught.value)


@pytest.mark.parametrize("is_training", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_batch_norm_matches_the_built_in_one(layout, is_training):
    rng = np.random.default_rng(1)
    shape, channels = LAYOUTS[layout]
    inputs = {"x": aicsim.Tensor(rng.normal(1, 2, shape).astype(np.float16), format=layout)}
    for name in ("scale", "offset", "mean", "variance")[:2 if is_training else 4]:
        inputs[name] = rng.uniform(0.5, 1.5, channels).astype(np.float32)
    attrs = {"is_training": is_training, "epsilon": 1e-3}
    built_in = aicsim.run("BatchNorm", inputs, attrs=attrs, trace=False)
    ours = aicsim.run("BatchNorm", inputs, attrs=attrs, trace=False,
                      kernel={"source": str(BATCH_NORM), "entry": "batch_norm"})
    assert BATCH_NORM.name in ours.assembly and BATCH_NORM.name not in built_in.assembly
    assert list(ours.outputs) == list(built_in.outputs)
    for name, expected in built_in.outputs.items():
        tolerance = 2e-3 if name == "y" else 1e-5
        np.testing.assert_allclose(ours[name], expected, rtol=tolerance, atol=tolerance)


def test_a_function_may_lack_the_operators_last_outputs(write):
    unbuilt = BATCH_NORM.read_text().replace(", unused]", "]")
    older = unbuilt.replace("reserve_space_3, ", "").replace("OUTPUT] * 6", "OUTPUT] * 5")
    inputs = {"x": aicsim.TensorSpec((2, 2, 2, 16), "float16"), "scale": np.ones(16, np.float32),
              "offset": np.ones(16, np.float32)}

    def run(name, text):
        kernel = {"source": str(write(name, text)), "entry": "batch_norm"}
        return aicsim.run("BatchNorm", inputs, kernel=kernel, trace=False, check=False)

    for result in (run("older.py", older),
                   run("optional.py", unbuilt.replace("REQUIRED_OUTPUT", "OPTION_OUTPUT"))):
        assert result.passed and list(result.outputs)[3:] == ["reserve_space_1", "reserve_space_2"]
    assert not run("swapped.py", older.replace("mean, variance]", "variance, mean]")).passed
    with pytest.raises(aicsim.InputError, match="does not build 'reserve_space_3'"):
        run("required.py", unbuilt)


@pytest.mark.parametrize("spelling", [
    {},
    {"imports": "import te.lang.cce; from te import tvm; from topi import generic",
     "formula": "te.lang.cce.vadd(data, data)", "schedule": "generic.auto_schedule",
     "build": "te.lang.cce.cce_build_code"},
    {"imports": "from impl.util.platform_adapter import tbe, tvm, tbe_platform, shape_util",
     "formula": "tbe.vmuls(data, 1 + tbe_platform.cce_conf.api_check_support("
                "'tbe.dsl.vmuls', 'float16') * (shape_util.shape_to_list(data.shape) == [5]))"},
    {"imports": "from tbe import dsl as tbe, tvm; from tbe.common import platform",
     "formula": "tbe.vmuls(data, 1 + platform.cce_conf.api_check_support("
                "'te.lang.cce.vmuls', 'float16'))"},
])
def test_every_spelling_of_the_modules(write, spelling):
    x = np.arange(5, dtype=np.float16)
    assert list(aicsim.run(write("double.py", double(**spelling)), {"x": x}).output) == list(2 * x)


def test_the_modules_shadow_nothing_afterwards(write, monkeypatch):
    real = types.ModuleType("tvm")
    monkeypatch.setitem(sys.modules, "tvm", real)
    path, had_iterable = list(sys.path), hasattr(collections, "Iterable")
    file = write("double.py", double(
        imports="import tvm, tbe.dsl as tbe; from collections import Iterable"))
    assert tbe.build_operator(tbe.load_entry(file), {"x": HALVES}).name == "double"
    assert sys.modules["tvm"] is real and sys.path == path
    assert hasattr(collections, "Iterable") == had_iterable
    with pytest.raises(ImportError):
        __import__("te")
    assert not list(file.parent.rglob("__pycache__"))


def test_each_project_has_its_own_neighbours(write):
    entries = []
    for factor in (2, 3):
        write(f"p{factor}/impl/__init__.py", f"ONE = {factor} // {factor}")
        write(f"p{factor}/impl/select.py", f"FACTOR = {factor}")
        write(f"p{factor}/impl/util/util_mine.py", "ZERO = 0")
        write(f"p{factor}/impl/sibling.py", f"SAME = {factor}")
        entries.append(tbe.load_entry(write(f"p{factor}/impl/double.py", double(
            "tbe.vmuls(data, select.FACTOR * ONE + util_mine.ZERO + sibling.SAME"
            " - __import__('sibling').SAME)",
            "from impl.util.platform_adapter import tbe, tvm; from . import select;"
            " from impl import ONE; from impl.util import util_mine; import sibling"))))
    assert [aicsim.run(entry, [np.ones(1, np.float32)]).output[0] for entry in entries] == [2, 3]


def test_constants_from_import_time_follow_the_chip(write):
    write("limits.py", "from te import platform\nCORES = platform.get_soc_spec('CORE_NUM')")
    entry = tbe.load_entry(write("double.py", double(
        "tbe.vmuls(data, CORES)",
        "import tbe.dsl as tbe; from tbe import tvm; from limits import CORES")))
    for chip, cores in (("ascend310", 2), ("ascend910b1", 48), ("ascend910a", 32)):
        assert aicsim.run(entry, [np.ones(1, np.float32)], chip=chip).output[0] == cores


def test_what_the_platform_says():
    def ask(x, y, kernel_name="ask"):
        from te import platform, tik
        answers.append((platform.get_soc_spec(platform.SOC_VERSION),
                        tik.Dprofile("v100", "mini").get_unified_buffer_size() // 1024,
                        platform.api_check_support("tik.vec_relu", "float32"),
                        platform.api_check_support("te.lang.cce.vrelu", "float32"),
                        platform.api_check_support("tik.vconv", "f322s32r"),
                        platform.api_check_support("tik.vrpsort16", "float16")))

    answers = []
    for chip in ("ascend910a", "ascend910b1"):
        with pytest.raises(tbe.TbeError, match="ask returned without calling build"):
            tbe.build_operator(ask, {"x": HALVES}, chip=chip)
    assert answers == [("Ascend910", 256, False, True, True, False),
                       ("Ascend910B", 192, True, True, True, False)]


def test_mindspore_registration_and_a_build_at_import(write):
    file = write("square_impl.py", """
        import te.lang.cce
        from te import tvm
        from te.platform.fusion_manager import fusion_manager
        from topi.cce import util
        from mindspore.ops.op_info_register import op_info_register, TBERegOp, DataType

        info = TBERegOp("Square").input(0, "x").dtype_format(DataType.F32_Default).get_op_info()

        @fusion_manager.register("square")
        def square_compute(x):
            return te.lang.cce.vmul(x, x)

        @op_info_register(info)
        @util.check_input_type(dict, dict, str)
        def CusSquare(input_x, output_y, kernel_name):
            x = tvm.placeholder(util.shape_refine(input_x["shape"]), "float32")
            y = square_compute(x)
            te.lang.cce.cce_build_code(te.lang.cce.auto_schedule(y), {"tensor_list": [x, y]})

        CusSquare(*[{"shape": [9], "dtype": "float32"}] * 2, "at_import")
    """)
    result = aicsim.run(file, {"input_x": np.full((2, 1, 3), 3, np.float32)})
    assert result.output.tolist() == [[[9] * 3]] * 2


def test_positional_calls_lists_and_absent_inputs():
    def total(xs, bias, y, factor, kernel_name="total"):
        from tbe import dsl, tvm
        terms = [tvm.placeholder([128], "float16") for _ in xs]
        result = dsl.vmuls(dsl.vadd(*terms), factor)
        dsl.build(dsl.auto_schedule(result), {"name": kernel_name, "tensor_list": [*terms, result]})

    built = tbe.call_entry(total, [[HALVES, HALVES], None, HALVES, 2.0, "named"])
    assert [each.name for each in built.inputs + built.outputs] == ["xs0", "xs1", "y"]
    assert (built.name, built.outputs[0].shape, built.files) == ("named", (4, 32), [__file__])
    assert pickle.loads(pickle.dumps(built)) == built
    by_name = tbe.build_operator(total, {"xs0": HALVES, "xs1": HALVES}, {"y": None}, {"k": 2.0},
                                 kernel_name="named")
    assert by_name == built


def test_the_oldest_style_takes_shapes_as_attributes():
    def negate(shape, dtype, kernel_name="negate", need_build=False):
        from te import lang, tvm
        data = tvm.placeholder(shape, dtype)
        result = lang.cce.vmuls(data, -1)
        lang.cce.cce_build_code(lang.cce.auto_schedule(result), {"tensor_list": [data, result]})

    result = aicsim.run(negate, {"x": np.int32([1, 2])}, attrs={"shape": [2], "dtype": "int32"})
    assert list(result.output) == [-1, -2]


@pytest.mark.parametrize("formula, message", [
    ("tbe.conv3d(data)", "double.py:5: aicsim does not support tbe.dsl.conv3d"),
    ("tvm.create_schedule(data.op)", "double.py:5: aicsim does not support tvm.create_schedule"),
    ("tbe.vadd(data, tbe.broadcast(1.0, [5]))", "double.py:5: vadd: the shapes [4, 32] and [5] do"),
    ("tbe.sum(data, 2)", "double.py:5: a tensor of 2 axes has no axis 2"),
    ("tbe.vadd(data, tvm.placeholder([1], 'float16', 'b'))",
     "double.py:8: the placeholder 'b' is not in tensor_list"),
    ("tbe.vcmp(data, 0, 'lt', 'bit')", "double.py:5: aicsim does not support vcmp's packed bits"),
    ("utils.para_check.check_dtype(x['dtype'], ['int8'], 'x')",
     "double.py:5: the dtype of 'x' is float16, but must be one of int8"),
    ("utils.errormgr.raise_err_input_shape_invalid('Double', 'x', 'too flat')",
     "double.py:5: Double: the shape of x is invalid: too flat"),
])
def test_errors_name_the_users_line(write, formula, message):
    imports = "import tbe.dsl as tbe; from tbe import tvm; from tbe.common import utils"
    assert error_of(write("double.py", double(formula, imports))).startswith(message)


def test_arguments_are_checked(write):
    file = write("bn.py", BATCH_NORM.read_text())
    channels = {"shape": (32,), "dtype": "float32"}
    inputs = {"x": HALVES, "scale": channels, "offset": channels}
    assert "'epsilon' must be float, not 'a'" in error_of(file, inputs, attrs={"epsilon": "a"})
    assert "needs 'offset'" in error_of(file, {"x": HALVES, "scale": channels})
    assert "is float32 [1, 32], but its input 'offset' is float16 [32]" in error_of(
        file, inputs | {"offset": {"shape": (32,), "dtype": "float16"}})
    with pytest.raises(aicsim.InputError, match="no function 'norm'; it has batch_norm"):
        tbe.load_entry(file, "norm")


def test_a_job_reports_python_lines(write, command, folder):
    write("double.py", double("tbe.vexp(tbe.vmuls(data, 2))"))
    write("job.yaml", """
        kernel: {source: double.py, entry: double}
        inputs: {x: {shape: [256], dtype: float16, fill: 30}}
    """)
    command("run", "job.yaml", "-o", "out")
    [finding] = json.loads((folder / "out/summary.json").read_text())["findings"]
    assert finding["kind"] == "overflow" and finding["source"].endswith("double.py:5")
    assert "result = tbe.vexp(tbe.vmuls(data, 2))" in (folder / "out/report.html").read_text()


def test_a_script_runs_with_the_debugger(write):
    write("script.py", """
        import numpy as np
        from tbe import tik

        t = tik.Tik(disable_debug=False)
        x, y = (t.Tensor("float32", (8,), tik.scope_gm, name) for name in "xy")
        ub = t.Tensor("float32", (8,), tik.scope_ubuf, "ub")
        t.data_move(ub, x, 0, 1, 1, 0, 0)
        t.vec_muls(8, ub, ub, tik.Dprofile().get_aicore_num(), 1, 8, 8)
        t.data_move(y, ub, 0, 1, 1, 0, 0)
        t.BuildCCE("script", inputs=[x], outputs=[y])
        print(t.tikdb.start_debug({"x": np.ones(8, np.float32)}, interactive=False)[0].sum())
    """)
    done = subprocess.run([sys.executable, "-m", "aicsim.tbe", "--chip", "ascend310", "script.py"],
                          capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("16.0\n", "")
