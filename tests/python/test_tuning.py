"""aicsim.tune, in local processes and on a Dask cluster of this computer."""

import contextlib
import json
import os
import signal
import threading

import numpy as np
import pytest

import aicsim
from samples import AXPY

X, Y = np.random.default_rng(5).uniform(-1, 1, (2, 64, 1024)).astype(np.float32)
SPACE = {"cores": [1, 2, 8], "tile": [256, 1024, 4096], "buffers": [1, 2]}


def outcomes(tuning):
    return [(trial.knobs, trial.status, trial.cycles) for trial in tuning.trials]


def test_a_tuning_is_the_commands_tuning(command, write):
    tensor = {"shape": X.shape, "dtype": "float32"}
    write("job.yaml", json.dumps({"op": "Add", "inputs": {"x1": tensor, "x2": tensor},
                                  "tiling": {"cores": 1}, "tune": SPACE}))
    command("tune", "job.yaml", "-o", "command", "--exhaustive", "--no-trace")
    tuning = aicsim.tune("Add", [X, Y], tiling={"cores": 1}, space=SPACE, exhaustive=True,
                         output="out", bank="bank.yaml")
    assert tuning.cycles < tuning.default_cycles == aicsim.run("job.yaml").cycles
    assert tuning.cycles == aicsim.run("command/best.yaml").cycles

    best = tuning.best.run()
    assert np.array_equal(best.output, X + Y) and best.cycles == tuning.cycles
    assert best.tiling["cores"] == tuning.settings["tiling.cores"]
    assert aicsim.run("out/best.yaml").cycles == tuning.cycles
    assert aicsim.run("Add", [X, Y], bank="bank.yaml").cycles == tuning.cycles
    assert tuning._repr_html_().startswith("<iframe")


@pytest.fixture
def scaled():
    """A function that is in no file, whose knob gives wrong values unless it is 1."""
    names = {}
    with aicsim.tbe.vendor_modules():
        exec(compile(AXPY, "<cell>", "exec"), names)
    axpy = names["axpy"]

    @aicsim.knobs(times=(0, 2))
    def scaled(x1, x2, y, times=1, kernel_name="scaled"):
        axpy(x1, x2, y, float(times), kernel_name)
    return scaled


def test_workers_call_python_although_another_thread_is_busy(scaled):
    def spin():
        while not done.wait(0.0002):
            sum(range(50000))

    done = threading.Event()
    thread = threading.Thread(target=spin)
    thread.start()
    try:
        tuning = aicsim.tune("Add", [X, Y], kernel=scaled, tiling={"cores": 1}, workers=2,
                             space={"times": [0, 1], "cores": [8], "tile": [4096], "buffers": [2]},
                             trials=6)
    finally:
        done.set()
        thread.join()
    assert tuning.settings["tiling.times"] == 1 and tuning.cycles < tuning.default_cycles
    assert {trial.knobs["tiling.times"] for trial in tuning.trials} == {0, 1}


def test_a_tik_functions_own_knob_is_tuned():
    @aicsim.knobs(tile=(128, 8192))
    def copy(x, y, kernel_name="copy", tile=128):
        from tbe import tik
        if 16384 % tile:
            raise ValueError("the tile must divide the tensor")
        t = tik.Tik()
        source, target = (t.Tensor("float16", (16384,), tik.scope_gm, name) for name in "xy")
        buffer = t.Tensor("float16", (tile,), tik.scope_ubuf, "buffer")
        with t.for_range(0, 16384 // tile) as i:
            t.data_move(buffer, source[i * tile], 0, 1, tile // 16, 0, 0)
            t.data_move(target[i * tile], buffer, 0, 1, tile // 16, 0, 0)
        t.BuildCCE(kernel_name, [source], [target])

    x = X.ravel()[:16384].astype(np.float16)
    tuning = aicsim.tune(copy, x, space={"tile": [128, 3000, 8192]}, exhaustive=True)
    assert tuning.settings == {"algorithm": "tik", "tiling.tile": 8192}
    assert np.array_equal(tuning.best.run().output, x)
    [refused] = [trial for trial in tuning.trials if trial.status == "rejected"]
    assert "must divide" in refused.reason


def test_a_python_kernels_tiling_is_not_banked_as_the_operators(scaled, folder):
    with pytest.raises(aicsim.InputError, match="for a kernel of your own"):
        aicsim.tune("Add", [X, Y], kernel=scaled, bank="bank.yaml")


def test_the_commands_workers_do_too(command, write):
    write("axpy.py", AXPY)
    write("job.yaml", """
        kernel: {source: axpy.py}
        inputs: {x: &x {shape: [64, 1024], dtype: float16}, y: *x}
        tiling: {cores: 1}
        tune: {cores: [1, 8]}""")
    command("tune", "job.yaml", "-o", "out", "--trials", "4", "--no-trace")
    assert aicsim.run("out/best.yaml").tiling["cores"] == 8
    # The scheduler's model keeps the search from tilings that cannot compile.
    with open("out/tuning.json") as file:
        assert "rejected" not in json.load(file)["cases"][0]["statuses"]


def test_ctrl_c_leaves_no_worker_and_a_second_call_resumes(folder):
    def children():
        return open(f"/proc/self/task/{os.getpid()}/children").read().split()

    def interrupt(progress):
        if progress.done >= 4:
            os.kill(os.getpid(), signal.SIGINT)

    before, handler = children(), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            aicsim.tune("Add", [X, Y], space=SPACE, exhaustive=True, output="out",
                        progress=interrupt)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert children() == before
    resumed = aicsim.tune("Add", [X, Y], space=SPACE, exhaustive=True, output="out")
    assert resumed.summary["trials_reused"] >= 4


@pytest.mark.parametrize("keywords, words", [
    ({"trials": 0}, "trials is 0"), ({"space": {"corse": [1]}}, "did you mean 'cores'")])
def test_bad_input_is_an_exception(keywords, words):
    with pytest.raises(aicsim.InputError, match=words):
        aicsim.tune("Add", [X, Y], **keywords)


@contextlib.contextmanager
def cluster(distributed, kind, workers, threads):
    """LocalCluster, but with even the status pages on the loopback interface."""
    local = {"host": "127.0.0.1", "protocol": "tcp", "port": 0, "dashboard": False,
             "dashboard_address": "127.0.0.1:0"}
    worker = {"cls": kind, "options": local | {"nthreads": threads, "local_directory": os.getcwd()}}
    with distributed.SpecCluster(dict.fromkeys(range(workers), worker),
                                 {"cls": distributed.Scheduler, "options": local}) as machines:
        with distributed.Client(machines) as client:
            client.wait_for_workers(workers)
            yield client


def test_a_cluster_finds_the_same_although_a_worker_is_killed(scaled, folder):
    distributed = pytest.importorskip("distributed")
    victim = folder / "victim"

    def kernel(x1, x2, y, kernel_name="kernel"):
        scaled(x1, x2, y)

    class Saboteur(distributed.WorkerPlugin):
        """One worker kills itself as it starts its third trial, with others in its queue."""

        started = 0

        def transition(self, key, start, finish, **rest):
            self.started += finish == "executing" and "run_trial" in key
            if self.started == 3 and not victim.exists():
                victim.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)

    job = aicsim.Job("Add", [X, Y], kernel=kernel, tune=SPACE)
    local = aicsim.tune(job, trials=16)
    with cluster(distributed, distributed.Nanny, workers=2, threads=1) as client:
        workers = set(client.run(os.getpid).values())
        client.register_worker_plugin(Saboteur())
        spread = aicsim.tune(job, trials=16, client=client)
    assert int(victim.read_text()) in workers
    assert outcomes(spread) == outcomes(local) and len(local.trials) >= 16
    assert (spread.cycles, spread.settings) == (local.cycles, local.settings)


def test_a_cluster_may_be_threads_of_this_process(folder):
    distributed = pytest.importorskip("distributed")
    with cluster(distributed, distributed.Worker, workers=1, threads=2) as client:
        spread = aicsim.tune("Add", [X, Y], trials=6, client=client)
    assert outcomes(spread) == outcomes(aicsim.tune("Add", [X, Y], trials=6))
