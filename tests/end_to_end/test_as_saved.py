"""Files as people save them give the clean file's result, or a message that names the cause."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import Shell

SAMPLES = Path(__file__).parent / "as_saved"
RELU = "op: Relu\ninputs: {x: {shape: [64, 64], dtype: float16}}\n"
NEIGHBOURS = {
    "relu.yaml": RELU,
    "softmax.yaml": "op: Softmax\ninputs: {x: {shape: [6, 33], dtype: float16}}\n",
    "fill.yaml": "kernel: {source: kernel.s, args: [y]}\n"
                 "outputs: {y: {shape: [128], dtype: float16}}\n"}


def run_result(shell):
    summary = shell.summary()
    outputs = shell.files("out/outputs")
    return summary["cycles"], summary["time_us"], summary["tiling"], outputs


def spelt_alike(files):
    return {name: re.sub(rb"fp16|half", b"float16", text.lower()) for name, text in files.items()}


# By sample: the command that reads it, and what it made.
FORMATS = {
    "job.yaml": ("run job.yaml --no-trace -o out", run_result),
    "chip.yaml": ("run relu.yaml --no-trace --chip chip.yaml -o out", run_result),
    "kernel.s": ("run fill.yaml --no-trace -o out", run_result),
    "bank.yaml": ("run softmax.yaml --no-trace --bank bank.yaml -o out", run_result),
    "operator.ini": ("test --create operator.ini -o out/cases.json",
                     lambda shell: spelt_alike(shell.files())),
    "operator.json": ("new operator.json -o out", Shell.files),
    "cases.json": ("test cases.json --no-trace -o out", lambda shell: {
        name.lower().replace("half", "float16").replace("fp16", "float16"): data
        for name, data in shell.files().items() if name.endswith((".bin", ".npy"))}),
    "timings.csv": ("calibrate timings.csv -o out", lambda shell: shell.files()["errors.csv"]),
}
ALL = " ".join(FORMATS)
YAML = "job.yaml chip.yaml bank.yaml"
JSON = "operator.json cases.json"


def encoded(encoding, mark=""):
    return lambda text: (mark + text.replace("\n", "\r\n")).encode(encoding)


def sub(pattern, replacement, count=0):
    return lambda text: re.sub(pattern, replacement, text, count=count, flags=re.M)


def upper(pattern):
    return sub(pattern, lambda match: match[0].upper())


SAME = [
    ("a byte-order mark and CRLF", ALL, encoded("utf-8", "\ufeff")),
    ("UTF-16", ALL, encoded("utf-16-le", "\ufeff")),
    ("UTF-16 with no mark", "job.yaml operator.json", encoded("utf-16-be")),
    ("UTF-32", "job.yaml", encoded("utf-32-le", "\ufeff")),
    ("GBK", f"{YAML} {JSON} kernel.s operator.ini", encoded("gbk")),
    ("CR, and no last one", ALL, lambda text: text.rstrip().replace("\n", "\r")),
    ("an exponent", "job.yaml kernel.s operator.ini timings.csv " + JSON, sub(r"0\.0001", "1E-4")),
    ("quoted numbers", f"{YAML} {JSON} operator.ini timings.csv",
     sub(r"\b(0\.0001|1000)\b", r'"\1"')),
    ("fp16", f"job.yaml bank.yaml operator.ini {JSON}", sub("float16", "fp16")),
    ("half", f"job.yaml bank.yaml operator.ini {JSON}", sub("float16", "half")),
    ("names in capitals", f"{YAML} {JSON} operator.ini",
     upper(r"float16|ascend910b1|LayerNorm|Softmax|LeakyRelu|warm|optional|uniform|\ball$")),
    ("capitals throughout", "kernel.s", str.upper),
    ("keys in capitals", JSON, upper(r'"\w+":')),
    ("keys in capitals", "operator.ini", upper(r"^\w+\.\w+")),
    ("keys in lower case", "operator.ini", sub(r"^\w+\.\w+", lambda key: key[0].lower())),
    ("one key in capitals", "operator.ini", upper(r"^input0.dtype|^attr_alpha.defaultValue")),
    ("a header in capitals", "timings.csv", upper(r"^job.*")),
    ("spaces and comments", "operator.ini", sub("=(.*)", "\u00a0= \\1 ; why")),
    ("tabs", JSON, lambda text: json.dumps(json.loads(text), indent="\t")),
    ("one line, with an emoji", JSON,
     lambda text: json.dumps([json.loads(text)[0] | {"by": "\U0001F600"}], separators=",:")),
    ("comments", JSON, sub(r'^( *"op")', r"/* it's\n */ // a: [b\n\1")),
    ("trailing commas", JSON, sub(r"\}\n\]", "},\n]")),
    ("semicolons and decimal commas", "timings.csv",
     lambda text: "sep=;\n" + re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";"))),
    ("semicolons, points and a shape", "timings.csv",
     lambda text: text.replace(",", ";").replace("\n", ";128,256\n")),
    ("tabs, a title and empty rows", "timings.csv",
     lambda text: "Times, of Monday\n\n" + text.replace(",", "\t") + "\t\t\t\n"),
    ("Windows' paths", "timings.csv", sub("relu", r".\\relu")),
]

REFUSED = [
    ("job.yaml", sub("^l2: warm", "l2: warm\nl2: cold"), "job.yaml:15.*'l2' is given twice"),
    ("chip.yaml", sub("^name", "mhz: 1\nname"), "chip.yaml:5.*'mhz' is given twice"),
    ("bank.yaml", sub("buffers", "cores"), "bank.yaml:12.*'cores' is given twice"),
    ("kernel.s", sub("^.equ.*", r"\g<0>\n.equ blocks, 1"), "kernel.s:4.*already defined"),
    ("operator.ini", sub("input1.name", "input0.name"), "operator.ini:6.*given twice"),
    ("operator.ini", sub("input1.name", "INPUT0.Name"), "operator.ini:6.*given twice"),
    ("operator.ini", sub("input0.format", "input0.DType"), "operator.ini:5.*given twice"),
    ("operator.ini", lambda text: text * 2, r"operator.ini:22.*\[Axpy\] is given twice"),
    ("operator.ini", sub("axes,mode", "axes,axes"), "operator.ini:11.*'axes' is given twice"),
    ("operator.json", sub('"language"', '"op"'), "operator.json:4.*'op' is given twice"),
    ("operator.json", sub('"language"', '"Op"'), "operator.json:4.*'op' is given twice"),
    ("cases.json", sub('"note"', '"op"'), "cases.json:5.*'op' is given twice"),
    ("cases.json", sub('"data_distribute"', '"Type"'), "cases.json:15.*'type' is given twice"),
    ("timings.csv", sub("mte2_us", "Task_us"), "timings.csv:1.*'task_us' is given twice"),
    ("job.yaml", sub("^op", "Op"), "job.yaml:2.*letter case.*'op'"),
    ("chip.yaml", sub("mhz", "MHz"), "chip.yaml:4.*letter case.*'mhz'"),
    ("bank.yaml", sub("op:", "OP:"), "bank.yaml:5.*letter case.*'op'"),
    ("job.yaml", sub(r"0\.0001", "0,0001"), "job.yaml:4.*decimal point"),
    ("job.yaml", sub(r"0\.25", "0,25"), "job.yaml:11.*decimal point"),
    ("timings.csv", sub(r"2\.5", '"2,500"'), "timings.csv:2.*decimal point"),
    ("timings.csv", lambda text: "job;task_us\nrelu.yaml;2,5\nrelu.yaml;1.000", "csv:3.*thousands"),
    ("job.yaml", sub("LayerNorm", "Layerｎorm"), "job.yaml:2.*full-width"),
    ("job.yaml", sub("cores: 2", "cores: ２"), "job.yaml:13.*full-width"),
    ("job.yaml", sub("^  cores", "\u00a0\u00a0cores"), "job.yaml:13.*no-break space"),
    ("job.yaml", sub("warm", "“warm”"), "job.yaml:14.*curly quotes"),
    ("cases.json", sub('"op": ', '"op"：'), "cases.json:4.*full-width colon"),
    ("kernel.s", sub("r1, 0$", "r1，0"), "kernel.s:4.*full-width comma"),
    ("operator.ini", sub("input0.dtype=", "input0.dtype: "), "operator.ini:4.*lacks its '='"),
    ("operator.ini", sub("input0.dtype=", "input0.dtype＝"), "operator.ini:4.*full-width equals"),
    ("operator.ini", sub("NCHW,", "NCHW，"), "operator.ini:5.*full-width comma"),
    ("timings.csv", sub(",", "，"), "timings.csv:1.*full-width comma"),
    ("timings.csv", lambda text: b"PK\3\4\0" + text.encode(), "an Office document"),
    ("job.yaml", lambda text: text.encode() + "seed: 1\r\n".encode("utf-16-le"),
     "job.yaml:15.*changes to UTF-16"),
    ("timings.csv", sub("relu", "Relu"), "letter case matters, and there is a 'relu.yaml'"),
    ("timings.csv", sub("relu", r"C:\\jobs\\relu"), "a drive's letter"),
    ("timings.csv", lambda text: text.replace("relu", "算子").encode("gbk"), "not UTF-8"),
    ("chip.yaml", sub("ascend910b1", r'"chips\\my.yaml"'), "chip.yaml:2.*a backslash"),
    ("chip.yaml", sub("ascend910b1", r'"chips\\new.yaml"'), "a backslash"),
]


def read(shell, sample, change=str, status=0, **options):
    for name, text in NEIGHBOURS.items():
        shell.write(name, text)
    shell.write(sample, change((SAMPLES / sample).read_text("utf-8")))
    command, result = FORMATS[sample]
    done = shell.aicsim(*command.split(), status=status, **options)
    return result(shell) if status == 0 else done.stderr


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    results = {name: read(Shell(tmp_path_factory.mktemp("clean")), name) for name in FORMATS}
    assert all(results.values()) and results["bank.yaml"][2]["cores"] == 3
    return results


@pytest.mark.parametrize("sample, change", [
    pytest.param(sample, change, id=f"{sample}, {name}")
    for name, samples, change in SAME for sample in samples.split()])
def test_the_result_is_the_clean_files(shell, clean, sample, change):
    text = (SAMPLES / sample).read_text("utf-8")
    assert change(text) not in (text, text.encode())
    assert read(shell, sample, change) == clean[sample]


@pytest.mark.parametrize("sample, change, cause", REFUSED, ids=[row[2] for row in REFUSED])
def test_the_message_names_the_cause(shell, sample, change, cause):
    assert re.search(cause, read(shell, sample, change, status=2))


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    """The real definitions of characters and numbers, without the slow ones of sorting."""
    if not shutil.which("localedef") or not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("the package locales is not installed")
    folder = tmp_path_factory.mktemp("locales")
    for name, charset in (("de_DE", "ISO-8859-1"), ("zh_CN", "GBK")):
        source = "".join(f'{part}\ncopy "{name}"\nEND {part}\n'
                         for part in ("LC_CTYPE", "LC_NUMERIC"))
        subprocess.run(["localedef", "-c", "-f", charset, folder / f"{name}.{charset}"],
                       input=source.encode(), capture_output=True)
        assert (folder / f"{name}.{charset}" / "LC_NUMERIC").exists()
    return folder


@pytest.mark.parametrize("locale", ["de_DE.ISO-8859-1", "zh_CN.GBK"])
def test_another_locale_and_a_chinese_folder_change_nothing(tmp_path, clean, locales, locale):
    environment = os.environ | {"LOCPATH": str(locales), "LC_ALL": locale}
    for sample in FORMATS:
        shell = Shell(tmp_path / "我的 文件" / sample)
        assert read(shell, sample, env=environment) == clean[sample], sample


def test_paths_as_people_type_them(shell):
    x = np.arange(-4, 4, dtype=np.float32)
    np.save(shell.write("我的 数据/输入 x.npy", ""), x)
    shell.write("我的 数据/芯片.yaml", "extends: ascend310")
    shell.write("job.yaml", "op: Relu\nchip: 我的 数据\\芯片.yaml\ninputs: {x: ~/我的 数据\\输入 x.npy}")
    shell.aicsim("run", "job.yaml", "-o", "结果 1", env=os.environ | {"HOME": str(shell.folder)})
    assert shell.summary("结果 1")["chip"] == "芯片"
    np.testing.assert_array_equal(shell.output("y", "结果 1"), np.maximum(x, 0))
