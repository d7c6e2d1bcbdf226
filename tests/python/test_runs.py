"""aicsim.run and what it returns."""

import concurrent.futures
import contextlib
import gc
import html
import json
import os
import pickle
import re
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import aicsim
from aicsim import Tensor, TensorSpec
from conftest import PROJECT

RNG = np.random.default_rng(7)
A, B = RNG.uniform(-1, 1, (2, 4, 1000)).astype(np.float16)
JOBS = PROJECT / "configs" / "jobs"
SPIN = ".kernel spin\nagain:\n    add r1, r1, 1\n    bne r1, 0, again\n"


def test_a_run_is_the_commands_run(command, write):
    np.save("a.npy", A)
    np.save("b.npy", B)
    write("job.yaml", "{op: Add, inputs: {x1: a.npy, x2: b.npy}, tiling: {cores: 2}}")
    command("run", "job.yaml", "-o", "out")
    summary = json.load(open("out/summary.json"))

    result = aicsim.run("Add", [A, B], tiling={"cores": 2})
    assert np.array_equal(result.output, A + B) and result["y"].dtype == np.float16
    assert (result.cycles, result.time_us, result.instructions) == (
        summary["cycles"], summary["time_us"], summary["instructions"])
    assert result.counters["pipes"] == summary["pipes"] and result.tiling == summary["tiling"]
    assert result.counters["memory"]["gm_write_bytes"] == A.nbytes
    assert result.passed and result.findings == []
    assert result.assembly == open("out/kernel.s").read() == aicsim.Job("job.yaml").compile()
    assert f"{result.cycles:,} cycles" in str(result)


def test_the_written_folder_runs_the_same_values_again(command):
    first = aicsim.run("Sub", {"x1": A, "x2": Tensor(B, format="ND")})
    assert (first.write("out") / "report.html").is_file()
    command("run", "out/kernel.yaml", "-o", "again")
    assert np.array_equal(np.load("again/outputs/y.npy"), A - B)
    assert json.load(open("again/summary.json"))["cycles"] == first.cycles


def test_a_job_file_takes_arrays_and_settings():
    x = np.ones((1024, 1024), np.float16)
    result = aicsim.run(JOBS / "add.yaml", {"x1": x, "x2": 2 * x}, chip="ascend310p",
                        settings={"tiling.cores": 3})
    assert (result.output == 3).all()
    assert (result.summary["chip"], result.tiling["cores"]) == ("ascend310p", 3)


@pytest.mark.parametrize("x", [
    A.T, A[::-1, ::3], np.asfortranarray(A), A.astype(">f4"), np.broadcast_to(A[0], (3, 1000)),
    np.float32(-2.5), np.arange(-9, 9, dtype=np.int32)], ids=range(7))
def test_any_layout_of_array_works(x):
    before = np.array(x)
    assert np.array_equal(aicsim.run("Neg", x).output, -before) and np.array_equal(x, before)


def test_bfloat16_rounds_to_nearest_even():
    x = np.array([1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-20, np.inf, np.nan, 3.4e38], np.float32)
    y = aicsim.run("Cast", Tensor(x, "bfloat16"), attrs={"dst_type": np.float32}).output
    np.testing.assert_array_equal(y, [1, 1 + 2**-6, 1 + 2**-7, np.inf, np.nan, np.inf])
    halves = Tensor([0.5, -3], "bfloat16")
    assert aicsim.run("Add", [halves, halves]).output.tolist() == [1, -6]


def test_variadic_inputs_and_outputs():
    for inputs in ([A, B], {"x": [A, B]}):
        joined = aicsim.run("Concat", inputs, attrs={"concat_dim": np.int64(0)}).output
        assert np.array_equal(joined, np.concatenate([A, B]))


def test_timing_only_needs_no_arrays():
    spec = TensorSpec(A.shape, np.float16)
    result = aicsim.run("Add", [spec, spec], timing_only=True)
    assert result.cycles == aicsim.run("Add", [A, B]).cycles and result.outputs == {}
    with pytest.raises(KeyError, match="no values"):
        result.output


def test_a_wrong_kernel_raises_and_keeps_its_result():
    with pytest.raises(aicsim.KernelError, match=r"y\[0, 0\] is") as caught:
        aicsim.run("Add", [A, B], expect={"y": A - B})
    assert np.array_equal(caught.value.result.output, A + B)
    assert not aicsim.run("Add", [A, B], expect={"y": A - B}, check=False).passed
    assert aicsim.run("Add", [A, B], expect={"y": A + B}).passed


def test_findings_name_their_lines(write):
    source = (JOBS / "hand_written_add.s").read_text()
    write("racy.s", re.sub(r"(set|wait)_flag MTE2, V.*", "", source))
    result = aicsim.run(JOBS / "hand_written_add.yaml", kernel={"source": "racy.s"}, check=False)
    race = next(finding for finding in result.findings if finding.kind == "race")
    assert race.severity == "error" and re.fullmatch(r"racy\.s:\d+", race.source)


@pytest.mark.parametrize("arguments, keywords, words", [
    (("Ad", [A, B]), {}, "unknown operator 'Ad'; did you mean 'Add'"),
    (("Add", [A]), {}, "inputs: Add needs the input 'x2'"),
    (("Add", [A, A, A]), {}, "Add takes 2 input(s)"),
    (("Add", [A, B[:, :7]]), {}, "inputs.x2"),
    (("Add", [A, B.astype(complex)]), {}, "inputs.x2: a tensor cannot have the type complex128"),
    (("Relu", A[:0]), {}, "inputs.x.shape"),
    (("Relu", A), {"tilling": {"cores": 1}}, "unknown key 'tilling'"),
    (("Relu", A), {"tiling": {"cores": 999}}, "tiling.cores: cores is 999"),
    (("Relu", A), {"chip": "ascend9"}, "'ascend9' is neither"),
    (("Relu", A), {"max_cycles": 0}, "max_cycles is 0"),
    (("Relu", A), {"attrs": {"alpha": object()}}, "expected a number"),
    (("Relu", A), {"expect": {"z": A}}, "outputs: there is no output 'z'"),
    (("Relu", A), {"expect": {"y": A[0]}}, "outputs.y: the expected array is float16 [1000]"),
    (("absent.yaml",), {}, "absent.yaml"),
])
def test_bad_input_is_an_exception(arguments, keywords, words):
    with pytest.raises(aicsim.InputError) as caught:
        aicsim.run(*arguments, **keywords)
    assert str(caught.value).startswith(words)


def test_an_error_in_a_file_has_its_place(write):
    write("job.yaml", "op: Relu\ninputs:\n  x: {shape: [4], dtype: flot16}\n")
    with pytest.raises(aicsim.InputError) as caught:
        aicsim.run("job.yaml")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.file, copy.line, str(copy)) == ("job.yaml", 3, str(caught.value))


def test_a_notebook_shows_the_report_in_a_frame():
    result = aicsim.run("Relu", A)
    page = html.unescape(re.fullmatch(r'<iframe srcdoc="([^"<]*)".*</iframe>',
                                      result._repr_html_(), re.DOTALL)[1])
    assert page.replace('<base href="about:srcdoc">', "") == result.html()
    assert 'id="data-timeline"' in page
    assert aicsim.run("Relu", A, trace=False)._repr_html_().startswith("<pre>Relu")


def test_operators_and_chips_are_listed(command):
    assert list(aicsim.operators().values())[0] == json.loads(command("ops", "--json").stdout)[0]
    assert aicsim.chips()["ascend310"] == json.loads(command("chips", "ascend310", "--json").stdout)


def test_threads_may_run_at_once_and_drop_each_others_results():
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: aicsim.run("Mul", [A, np.full_like(A, n)]), range(12)))
    assert all(np.array_equal(one.output, A * np.float16(n)) for n, one in enumerate(results))
    assert len({result.cycles for result in results}) == 1


def test_ctrl_c_stops_an_endless_kernel(write):
    write("spin.s", SPIN)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            aicsim.run({"kernel": {"source": "spin.s"}}, max_cycles=2**62)
    finally:
        timer.join()
        signal.signal(signal.SIGINT, before)
    assert np.array_equal(aicsim.run("Add", [A, B]).output, A + B)


def test_ctrl_c_does_not_wait_for_a_long_reference():
    def is_at_reference():
        for name in Path("/proc/self/task").glob("*/comm"):
            with contextlib.suppress(OSError):
                if name.read_text() == "aicsim-ref\n":
                    return True
        return False

    def interrupt(number, frame):
        if is_at_reference():
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    x, before = TensorSpec((1024, 1024), "float16"), signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        with pytest.raises(KeyboardInterrupt):
            aicsim.run("MatMul", [x, x])
        assert is_at_reference()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    while is_at_reference():  # so that the next test's memory is its own
        time.sleep(0.05)


def usage():
    gc.collect()
    status = open("/proc/self/status").read()
    sizes = {name: int(kib) for name, kib in re.findall(r"(VmRSS|VmSize):\s*(\d+)", status)}
    return sizes | {"files": len(os.listdir("/proc/self/fd")), "objects": len(gc.get_objects())}


def test_a_thousand_runs_do_not_leak():
    x = np.arange(-8, 8, dtype=np.float16)

    def work(runs):
        # A named input saves looking the operator up, and a whole tiling saves choosing one.
        for count in range(runs):
            result = aicsim.run("Relu", {"x": x}, chip="ascend310",
                                tiling={"cores": 1, "buffers": 1, "tile": 128})
            assert result.output.min() == 0
            if count % 50 == 0:
                assert result.html()
                with pytest.raises(aicsim.InputError):
                    aicsim.run("Add", {"x1": A})

    work(50)
    before = usage()
    work(1000)
    grown = {name: value - before[name] for name, value in usage().items()}
    assert grown["VmRSS"] < 1000 and grown["VmSize"] < 4000, grown  # in KiB, so under one a run
    assert grown["files"] == 0 and grown["objects"] < 100, grown


def test_a_chip_may_be_a_files_keys():
    job = aicsim.Job("Relu", A, chip="ascend910a")
    slow = {"extends": "ascend310", "hbm": {"gb_per_s": 5}}
    by_keys = aicsim.run(job, chip=slow)
    assert by_keys.summary["chip"] == "ascend310-variant"
    assert by_keys.cycles == aicsim.run(job, chip="ascend310",
                                        settings={"chip.hbm.gb_per_s": 5}).cycles


def test_a_type_has_the_names_that_it_has_in_a_job():
    assert [TensorSpec([1], name).dtype for name in ("F16", "bf16", "s8", "boolean")] == [
        "float16", "bfloat16", "int8", "bool"]


def test_a_core_to_trace_must_exist():
    with pytest.raises(aicsim.InputError, match="has 2, but the cores of ascend310 are 0 to 1"):
        aicsim.run("Relu", A, chip="ascend310", trace_cores=[2])


def test_a_network_without_a_trace_writes_no_report(folder):
    graph = {"outputs": "y", "nodes": [{"op": "Relu", "inputs": "x", "outputs": "y"}]}
    written = aicsim.run({"graph": graph}, {"x": A}, trace=False).write("out")
    assert (written / "summary.json").exists() and not (written / "report.html").exists()


def test_a_forked_child_can_drop_a_result():
    spec = TensorSpec([4096, 4096], "float16")
    results = [aicsim.run("Add", [spec, spec], tiling={"tile": 2048}, timing_only=True)]
    child = os.fork()
    if child == 0:
        status = 1
        try:
            signal.alarm(20)
            # These take the handles of the parent's threads.
            for _ in range(16):
                threading.Thread(target=threading.Event().wait, daemon=True).start()
            results.clear()
            gc.collect()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
