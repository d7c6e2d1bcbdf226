"""aicsim-c++, host programs, jobs that name an Ascend C source, and operator projects."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM

SOURCES = Path(__file__).parent / "ascend_c_host"
COMPILER = str(Path(PROGRAM).with_name("aicsim-c++"))
COUNT = 5003

JOB = f"""\
kernel:
  source: {SOURCES}/kernels.cpp
  entry: add
  blocks: 4
  tiling_data: {{total: {COUNT}, tile: 256}}
  args: [x, y, z, tiling_data]
inputs: {{x: x.npy, y: x.npy}}
outputs: {{z: {{expect: z.npy}}}}
"""

PROJECT_JOB = f"""\
project: {SOURCES}/project
op: AddTwice
inputs: {{x: x.npy, y: x.npy}}
"""


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AICSIM_CACHE", str(folder))
        patch.setenv("AICSIM_CXXFLAGS", "-O0")
        patch.setenv("AICSIM_CXX", "c++")
        yield folder


@pytest.fixture
def ramp(shell):
    x = np.arange(COUNT, dtype=np.float32)
    np.save(shell.folder / "x.npy", x)
    np.save(shell.folder / "z.npy", 2 * x)
    return x


def call(folder, *words, status=0, **environment):
    done = subprocess.run([str(word) for word in words], cwd=folder, capture_output=True, text=True,
                          timeout=300, env={**os.environ, **environment})
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def app(tmp_path_factory, cache):
    folder = tmp_path_factory.mktemp("program")
    call(folder, COMPILER, "-g", "-c", SOURCES / "second.cpp")
    call(folder, COMPILER, "-g", SOURCES / "main.cpp", SOURCES / "kernels.cpp", "second.o",
         "-lascendcl", "--npu-arch=dav-2201", "-o", "app")
    return folder / "app"


def place(name, comment):
    """FILE:LINE of the line that ends in that comment."""
    lines = (SOURCES / name).read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
    return f"{Path(name).name}:{number}"


def finding(summary, kind):
    return next(found for found in summary["findings"] if found["kind"] == kind)


def objects_in(cache):
    return set(cache.glob("ascend-c/*.o"))


# Host programs.

def test_a_program_gives_the_results_of_a_job(shell, app, ramp):
    done = call(shell.folder, app, "add")
    assert done.stdout == f"status 0\n{COUNT} right\n"
    assert "add on ascend910b1" in done.stderr and "out/app/report.html" in done.stderr
    shell.write("job.yaml", JOB)
    shell.aicsim("run", "job.yaml")
    program, job = shell.summary("out/app"), shell.summary("out/job")
    assert job["reference"]["passed"] and program.keys() == job.keys()
    for key in "cycles instructions pipes memory roofline_us verdict findings kernels".split():
        assert program[key] == job[key], key
    assert "Add(sum, a, b, count);" in (shell.folder / "out/app/report.html").read_text()
    assert place("add.h", "STORE") in (shell.folder / "out/app/kernel.s").read_text()


def test_the_forms_of_kernels_and_launches(shell, app):
    # Vector cores mark places 0 to 3, and cube cores 4 and 5.
    assert call(shell.folder, app, "forms").stdout.split() == [
        "660000", "000011", "111111", "110011", "500000"]
    names = [kernel["name"] for kernel in shell.summary("out/app")["kernels"]]
    assert names == ["scaled", "on_cube", "on_both", "by_statement", "exp"]


def test_events_order_streams_and_measure_simulated_time(shell, app):
    last, microseconds = map(float, call(shell.folder, app, "events").stdout.split())
    assert last == 2 * (COUNT - 1)
    assert 0 <= microseconds - shell.summary("out/app")["time_us"] < 20


def test_the_environment_picks_the_chip_and_the_folder(shell, app):
    assert call(shell.folder, app, "platform").stdout == "Ascend910B1 24 48 196608\n"
    assert call(shell.folder, app, "platform",
                AICSIM_CHIP="ascend910b4").stdout == "Ascend910B4 20 40 196608\n"
    done = call(shell.folder, app, "add", AICSIM_CHIP="ascend910b4", AICSIM_OUT="there",
                AICSIM_QUIET="1", AICSIM_NO_TRACE="1")
    assert shell.summary("there")["chip"] == "ascend910b4" and done.stderr == ""
    assert "report.html" not in shell.files("there")
    assert "AICSIM_CHIP" in call(shell.folder, app, "add", status=2, AICSIM_CHIP="x").stderr
    call(shell.folder, app, "add", status=1, AICSIM_MAX_CYCLES="100")
    assert "AICSIM_MAX_CYCLES" in finding(shell.summary("out/app"), "max_cycles")["message"]


@pytest.mark.parametrize("scenario, status, kind, source, words", [
    ("overrun", 1, "out_of_bounds", "add.h:", "past the end of 'x'"),
    ("unwritten", 1, "uninitialized", place("add.h", "LOAD_Y"), "reach the output 'z'"),
    ("crash", 1, "crash", place("kernels.cpp", "CRASH"), ""),
    ("host_pointer", 1, "host_pointer", place("kernels.cpp", "LAUNCH"), "'y' of add"),
    ("unsynchronized", 0, "unsynchronized", place("main.cpp", "COPY_BACK"), "'z'"),
    ("tail", 0, "out_of_bounds", place("kernels.cpp", "WHOLE_BLOCKS"), "52 bytes past"),
])
def test_a_program_s_findings(shell, app, scenario, status, kind, source, words):
    done = call(shell.folder, app, scenario, status=status)
    found = finding(shell.summary("out/app"), kind)
    assert source in found["source"] and words in found["message"]
    assert done.stderr.count(found["message"]) == 1
    if scenario in ("overrun", "crash"):
        assert done.stdout.startswith("status 507015")


def test_a_crash_names_its_file_as_the_calls_do(shell):
    shell.write("crash.asc", """\
#include "kernel_operator.h"
#include "tikicpulib.h"
__global__ __aicore__ void crash(int* nowhere) {
  AscendC::PipeBarrier<PIPE_ALL>();
  *nowhere = 1;
}
int main() { ICPU_RUN_KF(crash, 1, nullptr); }
""")
    call(shell.folder, COMPILER, "crash.asc", "-o", "app")
    assert call(shell.folder, "./app", status=1).stderr.startswith("crash.asc:5: error")


def test_a_write_past_a_local_array_ends_only_its_launch(shell):
    shell.write("smash.asc", """\
#include "kernel_operator.h"
#include "tikicpulib.h"
#include <cstdlib>
__global__ __aicore__ void smash(int count) {
  AscendC::TPipe pipe;
  volatile float few[4];
  for (int i = 0; i < count; ++i) few[i] = 1;
}
int main(int, char** words) { ICPU_RUN_KF(smash, 2, atoi(words[1])); }
""")
    call(shell.folder, COMPILER, "smash.asc", "-o", "app")
    call(shell.folder, "./app", 4)
    # The first is seen as the function returns, and the last as it leaves the stack.
    for count, lines in (16, "8"), (200, "78"), (100000, "7"):
        call(shell.folder, "./app", count, status=1)
        assert finding(shell.summary("out/app"), "crash")["source"] in [
            f"smash.asc:{line}" for line in lines]


def test_data_copy_counts_int4_in_bytes(shell):
    shell.write("nibbles.cpp", """\
#include "kernel_operator.h"
using namespace AscendC;
__global__ __aicore__ void nibbles(__gm__ int4b_t* x, __gm__ int4b_t* y) {
  GlobalTensor<int4b_t> from, to;
  from.SetGlobalBuffer(x);
  to.SetGlobalBuffer(y);
  LocalTensor<int4b_t> local(TPosition::VECIN, 0, 64);
  DataCopy(local, from, 32);
  PipeBarrier<PIPE_ALL>();
  DataCopy(to, local, 32);
}
""")
    np.save(shell.folder / "x.npy", np.arange(1, 33, dtype=np.uint8))
    shell.run("kernel: {source: nibbles.cpp, args: [x, y]}\n"
              "inputs: {x: x.npy}\noutputs: {y: {expect: x.npy}}\n")
    assert shell.output("y").tolist() == list(range(1, 33))


def test_a_macro_that_rewrites_the_headers_is_named(shell):
    shell.write("empty.cpp", '#include "kernel_operator.h"\n')
    done = call(shell.folder, COMPILER, "-c", "empty.cpp", "-DN=2", "-DTILE=8", status=1)
    assert done.stderr.startswith("error: the macro 'N' is also a name")
    assert "TILE'" not in done.stderr


def test_a_bad_runtime_call_fails_and_names_its_line(shell, app):
    done = call(shell.folder, app, "misuse")
    assert done.stdout.split() == ["100000", "100000", "107001", "100000", "207001"]
    for comment, cause in [("TOO_LONG", "aclrtMemcpy: 20016 bytes do not fit"),
                           ("NOT_DEVICE", "aclrtFree: this is not the start of device memory"),
                           ("NO_DEVICE", "aclrtSetDevice: there is no device 3"),
                           ("NO_STREAM", "aclrtSynchronizeStream: the stream was destroyed"),
                           ("TOO_LARGE", "aclrtMalloc: the chip's memory is full")]:
        assert f"{place('main.cpp', comment)}: error: {cause}" in done.stderr


@pytest.mark.parametrize("scenario, complaint", [
    ("no_blocks", place("kernels.cpp", "LAUNCH") + ": error: add is launched on 0 blocks"),
    ("too_few", place("main.cpp", "TOO_FEW") + ": error: add takes 4 arguments"),
])
def test_a_refused_launch_sets_the_exit_status(shell, app, scenario, complaint):
    assert complaint in call(shell.folder, app, scenario, status=2).stderr


def test_the_debugger_s_lines_are_the_user_s(app):
    symbols = call(app.parent, "nm", "-C", app).stdout.splitlines()
    [address] = [line.split()[0] for line in symbols if line.endswith(" T fill")]
    lines = (SOURCES / "kernels.cpp").read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if "void fill(" in line]
    assert call(app.parent, "addr2line", "-e", app, address).stdout.strip().endswith(
        f"kernels.cpp:{number}")


def test_cmake_builds_a_cpu_debug_program_for_both_kinds_of_core(shell):
    shutil.copy(SOURCES / "debugging.asc", shell.folder)
    shell.write("CMakeLists.txt", """cmake_minimum_required(VERSION 3.25)
project(user CXX)
find_package(aicsim REQUIRED)
add_executable(app debugging.asc)
aicsim_ascend_c(app)
""")
    call(shell.folder, "cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_CXX_COMPILER_WORKS=ON",
         f"-DCMAKE_PREFIX_PATH={Path(PROGRAM).parents[1]}")
    call(shell.folder, "ninja", "-C", "build")
    assert call(shell.folder, "build/app").stdout == "11 0\n0 21\n12 22\n"
    assert "kernel_operator.h" in call(shell.folder, "ninja", "-C", "build", "-t", "deps").stdout


# The compiler.

@pytest.mark.parametrize("text, complaint", [
    ('#include "acl/acl.h"\nvoid k();\nvoid f() { k<<<1,\n0, 0>>>();\naclrtMapMem(); }',
     "bad.cpp:5:"),
    ("void f() {\n k<<<1, 0, 0>>(); }", "bad.cpp:2: error: expected kernel<<<"),
    ("__global__ void k() {\nKERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLX); }",
     "bad.cpp:2: error: unknown kernel type 'KERNEL_TYPE_AIV_ONLX'; did you mean"),
    ("__global__ __mix__(2, 2) void k() {}", "bad.cpp:1: error: __mix__ takes"),
    ('#include "aclrtlaunch_gone.h"\nint main() { ACLRT_LAUNCH_KERNEL(gone)(1, nullptr); }',
     "ascend_c_kernel_gone"),
])
def test_compile_errors(shell, text, complaint):
    shell.write("bad.cpp", text)
    done = call(shell.folder, COMPILER, "bad.cpp", status=1)
    assert complaint in done.stderr and ("aclrtMapMem" in done.stderr) == ("aclrtMapMem" in text)
    assert not (shell.folder / "a.out").exists()


@pytest.mark.parametrize("words, complaint", [
    ([], "no input files"), (["gone.cpp"], "no such file"), (["a.cpp", "-o"], "-o needs a value"),
    (["a.cpp", "-o", "a.cpp"], "would replace"), (["a.cpp", "--npu-arch=dav-3510"], "dav-2201"),
    (["a.cpp", "--compiler", "no-such-c++"], "not on PATH"),
    (["a.cpp", "--project", "."], "op_host"),
])
def test_bad_usage(shell, words, complaint):
    shell.write("a.cpp", "int main() {}")
    assert complaint in call(shell.folder, COMPILER, *words, status=2).stderr


def test_a_kernel_s_cores_follow_from_the_calls_that_it_reaches(shell):
    shell.write("k.cpp", """\ufeff#define __aicore__ [aicore]\r
struct Product { void run(); };\r
__aicore__ inline void Product::run() { Mmad(); }
void stream() { TQue<VECIN> queue; }
__global__ void plain() { stream(); }
__global__ void cube() { Product().run(); }
__global__ void both() { Product().run(); stream(); }
__global__ void served() { Matmul<MatmulType<>> product; }
""")

    def cores(*flags):
        text = call(shell.folder, COMPILER, "-E", "k.cpp", *flags).stdout
        assert "aicore" not in text
        return [part.split(",")[0]
                for part in text.split("Cores::Unstated, ::aicsim::abi::Cores::")[1:]]

    assert cores() == ["Vector", "Cube", "CubeAndTwoVectors", "CubeAndTwoVectors"]
    assert cores("-DASCENDC_CUBE_ONLY")[3] == "Cube"


def test_the_cache_follows_headers_and_flags(shell, cache):
    shell.write("main.cpp", '#include "value.h"\nint main() { return VALUE + MORE; }')

    def compilations(value, more):
        if value is not None:
            shell.write("value.h", f"#define VALUE {value}")
        before = objects_in(cache)
        call(shell.folder, COMPILER, "main.cpp", "-D", f"MORE={more}")
        return len(objects_in(cache) - before), subprocess.call(shell.folder / "a.out")

    assert compilations(1, 10) == (1, 11)
    assert compilations(None, 10) == (0, 11)
    assert compilations(2, 10) == (1, 12)
    assert compilations(None, 20) == (1, 22)
    assert compilations(1, 10) == (0, 11)


# Jobs.

def test_tuning_searches_fields_and_definitions_and_survives_bad_ones(shell, ramp, cache):
    shell.write("job.yaml", JOB.replace("  blocks", "  defines: {STRETCH: 1}\n  blocks")
                + "tune: {tile: [8, 24, 512, 65536], STRETCH: [1, 2]}")
    before = objects_in(cache)
    shell.aicsim("tune", "job.yaml", "--exhaustive", "-j", "2", "-o", "tuned")
    assert len(objects_in(cache) - before) <= 2  # a field costs no compilation
    rows = list(csv.DictReader((shell.folder / "tuned/trials.csv").open(encoding="utf-8-sig")))
    said = [" ".join(row.values()) for row in rows]
    assert sum(place("kernels.cpp", "CRASH") in text for text in said) == 2
    assert sum(place("add.h", "BUFFERS") in text for text in said) == 2
    shell.aicsim("run", "tuned/best.yaml", "-o", "best")
    shell.aicsim("run", "job.yaml", "--set", "kernel.tiling_data.tile=8", "-o", "slow")
    assert shell.summary("best")["reference"]["passed"]
    assert 2 * shell.summary("best")["cycles"] < shell.summary("slow")["cycles"]


def test_a_job_supplies_the_struct_and_the_template_s_arguments(shell):
    shell.write("k.cpp", """#include "add.h"
template <typename T>
__global__ __aicore__ void add(GM_ADDR x, GM_ADDR z, GM_ADDR unused, GM_ADDR tiling, half total) {
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(3) && unused == nullptr && data.sizes.scale == 0.5F)
    Adder<T>().run(x, x, z, float(total), data.sizes.tiles[1]);
}""")
    shell.run(f"""
kernel:
  source: k.cpp
  entry: add<DT>
  include: {SOURCES}
  defines: {{UNUSED: 1}}
  tiling_key: 3
  tiling_data: {{flag: {{uint8: 1}}, sizes: {{scale: 0.5, tiles: [0, 64]}}}}
  args: [x, z, null, tiling_data, 100]
inputs: {{x: {{shape: [100], dtype: int32, fill: 21}}}}
outputs: {{z: {{shape: [100], dtype: int32}}}}
""".replace("DT", "int32_t"))
    assert (shell.output("z") == 42).all()
    assert [found["kind"] for found in shell.summary()["findings"]] == ["unused_define"]
    shell.aicsim("run", "out/kernel.yaml", "-o", "again")
    assert shell.summary("again")["cycles"] == shell.summary()["cycles"]


@pytest.mark.parametrize("old, new, complaint", [
    ("entry: add", "entry: adds",
     "job.yaml:3:3: error: kernel.entry: the source has no kernel 'adds'"),
    ("  entry: add\n", "", "has the kernels add, exp, fill"),
    ("kernels.cpp", "gone.cpp", "there is no file"),
    ("tile: 256", "tyle: 256", "job.yaml:5: "),
    ("tile: 256", "tile: -1", "kernel.tiling_data.tile"),
    ("tile: 256", "tile: [1, 2]", "the field holds only 1"),
    ("tiling_data]", "tiling_data, 1]", "add(x, y, z, tiling) takes 4 arguments"),
    ("[x, y", "[x, 7", "the kernel's 'y' is a pointer"),
    ("z, tiling_data]", "z, z]", "nothing takes this"),
])
def test_bad_source_jobs(shell, ramp, old, new, complaint):
    assert complaint in shell.run(JOB.replace(old, new), status=2).stderr


# Operator projects.

def test_a_project_is_an_operator_for_a_job(shell, ramp):
    np.save(shell.folder / "z.npy", 3 * ramp)
    shell.run(PROJECT_JOB + "attrs: {twice: true}\noutputs: {z: {expect: z.npy}}")
    assert shell.summary()["reference"]["passed"] and shell.summary()["kernels"][0]["blocks"] == 6
    assert "Add(sum, a, b, count);" in (shell.folder / "out/report.html").read_text()
    instructions = shell.summary()["instructions"]
    shell.aicsim("run", "job.yaml", "-o", "out", "--set", "tiling.cores=16",
                 "--set", "inputs.tile={shape: [1], dtype: int64, fill: 1024}")
    assert shell.summary()["reference"]["passed"] and shell.summary()["kernels"][0]["blocks"] == 2
    assert 4 * shell.summary()["instructions"] < instructions


def test_a_project_s_kernel_is_compiled_for_the_call_s_types(shell):
    x = np.arange(-300, 301, dtype=np.int16).reshape(1, -1)
    np.save(shell.folder / "x.npy", x)
    shell.run(PROJECT_JOB)
    assert shell.output("z").dtype == np.int16 and np.array_equal(shell.output("z"), 2 * x)


@pytest.mark.parametrize("setting, complaint", [
    ("attrs.fault=crash", place("project/op_host/add_twice.cpp", "CRASH")
     + ": error: the tiling function of AddTwice crashed"),
    ("attrs.fault=spin", place("project/op_host/add_twice.cpp", "SPIN")
     + ": error: the tiling function of AddTwice was still running after 0.2 s"),
    ("attrs.fault=throw", "threw: no luck"),
    ("attrs.fault=refuse", "refuses this call"),
    ("attrs.fault=no_blocks", "chose 0 blocks"),
    ("inputs.y={shape: [5003], dtype: int16}", "declares no form that has float32 x, int16 y"),
    ("op=AddTwise", "AddTwice"),
    ("project=.", "has no op_host/"),
])
def test_bad_projects(shell, ramp, monkeypatch, setting, complaint):
    monkeypatch.setenv("AICSIM_TILING_SECONDS", "0.2")
    assert complaint in shell.run(PROJECT_JOB, "--set", setting, status=2).stderr


def test_a_program_calls_a_project_through_aclnn(shell):
    call(shell.folder, COMPILER, SOURCES / "aclnn_main.cpp", "--project", SOURCES / "project")
    assert call(shell.folder, "./a.out").stdout == "21 42\n11 25\n"
    names = [kernel["name"] for kernel in shell.summary("out/a.out")["kernels"]]
    assert names == ["add_twice", "clear", "total"]


def test_a_list_of_tensors_and_an_input_that_the_tiling_function_reads(shell):
    shell.run(f"""
project: {SOURCES}/project
op: Total
inputs:
  x0: {{shape: [8], dtype: float32, fill: 1}}
  x1: {{shape: [2, 4], dtype: float32, fill: 20}}
  x2: {{shape: [8], dtype: float32, fill: 300}}
  count: {{shape: [], dtype: int32, fill: 2}}
outputs: {{y: {{shape: [8], dtype: float32}}}}
""")
    assert (shell.output("y") == 21).all()


def test_an_installed_project_serves_system_tests_and_graphs(shell, ramp):
    shutil.copytree(SOURCES / "project", shell.folder / "mine")
    kernel = shell.folder / "mine/op_kernel/add_twice.cpp"
    kernel.write_text(kernel.read_text().replace("../..", str(SOURCES)))
    shell.aicsim("install", "mine")
    shutil.rmtree(shell.folder / "mine")

    tensor = {"format": "ND", "type": "float", "shape": [7, 33]}
    case = {"case_name": "Test_add", "op": "AddTwice",
            "input_desc": [{"name": name, **tensor} for name in "xy"],
            "output_desc": [{"name": "z", **tensor}]}
    crash = {**case, "case_name": "Test_crash",
             "attr": [{"name": "fault", "type": "string", "value": "crash"}]}
    shell.write("cases.json", json.dumps([crash, case]))
    done = shell.aicsim("test", "cases.json", "--no-trace", status=1)
    assert "the tiling function of AddTwice crashed" in done.stderr and "1 passed" in done.stdout

    np.save(shell.folder / "z.npy", -3 * ramp)
    shell.run("""
graph:
  outputs: [z]
  nodes:
    - {op: AddTwice, inputs: [x, x], outputs: [double]}
    - {op: AddTwice, inputs: [double, x], outputs: [triple]}
    - {op: Neg, inputs: [triple], outputs: [z]}
inputs: {x: x.npy}
outputs: {z: {expect: z.npy}}
""")
    assert np.array_equal(shell.output("z"), -3 * ramp)


LIBRARY_JOB = """\
project: {}/scale_each
inputs:
  x0: {{shape: [8], dtype: int32, fill: 1}}
  x1: {{shape: [2, 4], dtype: int32, fill: 20}}
  scales: {{shape: [2], dtype: int32, fill: 3}}
  calls: {{shape: [1], dtype: int32, fill: 4}}
"""


def test_a_project_shares_its_library_s_code_and_gives_a_list(shell):
    done = shell.run(LIBRARY_JOB.format(SOURCES / "library"))
    assert shell.output("y0").tolist() == [3] * 8 and shell.output("y1").tolist() == [[60] * 4] * 2
    assert shell.output("calls") == [5]
    assert "a block for each tensor" in done.stderr and "a detail" not in done.stderr


def test_a_folder_that_anyone_can_add_to_is_no_library(shell):
    shutil.copytree(SOURCES / "library", shell.folder / "public").chmod(0o1777)
    assert "list_log.h" in shell.run(LIBRARY_JOB.format("public"), status=2).stderr


def test_two_definitions_of_one_function_are_refused(shell):
    host = shutil.copytree(SOURCES / "library", shell.folder / "rivals") / "scale_each/op_host"
    for blocks in (1, 2):
        (host / f"tiling{blocks}.cpp").write_text(
            f'#include "register/tilingdata_base.h"\nint blocks() {{ return {blocks}; }}\n')
    said = shell.run(LIBRARY_JOB.format("rivals"), status=2).stderr
    assert "blocks() is defined both at" in said
    assert "tiling1.cpp:2" in said and "tiling2.cpp:2" in said


def test_a_program_passes_lists_and_survives_destroying_a_tensor_twice(shell):
    call(shell.folder, COMPILER, SOURCES / "library/main.cpp", "--project",
         SOURCES / "library/scale_each")
    done = call(shell.folder, "./a.out")
    assert done.stdout == "3 20 7\n100000\n"
    twice = place("library/main.cpp", "TWICE")
    assert f"{twice}: error: aclDestroyTensor: this has been destroyed already" in done.stderr
