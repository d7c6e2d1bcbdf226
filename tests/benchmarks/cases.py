"""Each case measures aicsim and its baseline once."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import numpy as np

import large_tensors
import networks
import scale
from measure import Build, seconds_of

BATCH_NORM_SHAPE = (32, 64, 56, 56)
SGEMM_SIZE = 2048
MEGABYTE = 1e6


@dataclass(frozen=True)
class Case:
    name: str
    baseline: str
    unit: str
    target: float  # the largest ratio that passes
    measure: Callable[[Build], tuple[float, float]]
    is_slow: bool = False  # it then runs once, and only when named


def batch_norm(build: Build) -> tuple[float, float]:
    x = np.random.default_rng(0).standard_normal(BATCH_NORM_SHAPE, dtype=np.float32)
    scale = offset = np.ones((1, BATCH_NORM_SHAPE[1], 1, 1), np.float32)
    axes = (0, 2, 3)
    numpy_seconds = seconds_of(lambda: (x - x.mean(axes, keepdims=True))
                               / np.sqrt(x.var(axes, keepdims=True) + 1e-4) * scale + offset)
    return build.run("batch_norm.yaml").simulate_seconds * 1e3, numpy_seconds * 1e3


def whole_command(job: str) -> Callable[[Build], tuple[float, float]]:
    def measure(build: Build) -> tuple[float, float]:
        run = build.run(job)
        return run.process_seconds * 1e3, run.simulate_seconds * 1e3
    return measure


def checkers(job: str) -> Callable[[Build], tuple[float, float]]:
    return lambda build: (build.run(job, "--no-reference").simulate_seconds * 1e3,
                          build.run(job, "--no-reference", "--no-checkers").simulate_seconds * 1e3)


def pipe_instruction(build: Build) -> tuple[float, float]:
    run = build.run("add.yaml", "--timing-only")
    count = sum(pipe["instructions"] for name, pipe in run.summary["pipes"].items() if name != "S")
    return run.simulate_seconds / count * 1e9, build.wakeup_seconds() * 1e9


def scalar_instruction(build: Build) -> tuple[float, float]:
    run = build.run("scalar_loop.yaml", "--timing-only")
    return run.simulate_seconds / run.summary["instructions"] * 1e9, build.wakeup_seconds() * 1e9


def sgemm_seconds() -> float:
    a, b = np.random.default_rng(0).random((2, SGEMM_SIZE, SGEMM_SIZE), dtype=np.float32)
    seconds = seconds_of(lambda: a @ b)
    # The reference BLAS is so slow that any ratio to it would pass.
    if "openblas" not in Path("/proc/self/maps").read_text(encoding="utf-8"):
        raise SystemExit("NumPy does not use OpenBLAS; install libopenblas0-serial")
    return seconds


def mat_mul(job: str, flag: str) -> Callable[[Build], tuple[float, float]]:
    return lambda build: (build.run(job, flag).simulate_seconds * 1e3, sgemm_seconds() * 1e3)


def peak_memory(job: str, tensor_bytes: int) -> Callable[[Build], tuple[float, float]]:
    allowed = 1.5 * tensor_bytes / MEGABYTE + 200
    return lambda build: (build.run(job, "--no-reference").peak_bytes / MEGABYTE, allowed)


def tune_workers(build: Build) -> tuple[float, float]:
    two, one = (build.tune("batch_norm.yaml", workers)[0] for workers in ("-j2", "-j1"))
    return two * 1e3, one * 1e3


def tune_trial(build: Build) -> tuple[float, float]:
    whole, simulation = build.tune("batch_norm.yaml", "-j1", "--no-prune")
    return whole * 1e3, simulation * 1e3


def ascend_c(kernel: str) -> Callable[[Build], tuple[float, float]]:
    return lambda build: (
        build.run(f"ascend_c_{kernel}.yaml", "--no-reference").simulate_seconds * 1e3,
        build.run(f"builder_{kernel}.yaml", "--no-reference").simulate_seconds * 1e3)


def ascend_c_compile(build: Build) -> tuple[float, float]:
    example = Path(__file__).parents[2] / "kernels/ascendc/examples/add.cpp"
    with tempfile.TemporaryDirectory() as scratch:
        plain = Path(scratch, "plain.cpp")
        plain.write_text("#include <iostream>\n#include <vector>\nint main() {}\n",
                         encoding="ascii")

        def compile_afresh(*words: str | Path) -> None:
            caches = {"AICSIM_CACHE": tempfile.mkdtemp(dir=scratch), "CCACHE_DISABLE": "1"}
            subprocess.run([*words, "-c", "-o", f"{scratch}/out.o"], env={**os.environ, **caches},
                           check=True)

        driver = build.folder / "bin/aicsim-c++"
        ours = seconds_of(lambda: compile_afresh(driver, example, "-DTILE=64", "-DBUFFERS=2"))
        return ours * 1e3, seconds_of(lambda: compile_afresh("c++", "-std=c++17", plain)) * 1e3


CASES = [
    Case("batch_norm", "NumPy", "ms", 0.7, batch_norm),
    Case("pipe_instruction", "SystemC wake-up", "ns", 6.0, pipe_instruction),
    Case("scalar_instruction", "SystemC wake-up", "ns", 0.2, scalar_instruction),
    Case("mat_mul_2048", "OpenBLAS sgemm, 2048^3", "ms", 1.5,
         mat_mul("mat_mul_2048.yaml", "--no-reference")),
    Case("mat_mul_8192_timing", "OpenBLAS sgemm, 2048^3", "ms", 15.0,
         mat_mul("mat_mul_8192.yaml", "--timing-only")),
    Case("command_batch_norm", "its simulation", "ms", 4.0, whole_command("batch_norm.yaml")),
    Case("command_mat_mul", "its simulation", "ms", 4.0, whole_command("mat_mul_2048.yaml")),
    Case("checkers_batch_norm", "--no-checkers", "ms", 1.3, checkers("batch_norm.yaml")),
    Case("checkers_mat_mul", "--no-checkers", "ms", 1.3, checkers("mat_mul_2048.yaml")),
    Case("tune_workers", "a trial's time with one worker", "ms", 1 / 1.7, tune_workers),
    Case("tune_trial", "its simulation alone", "ms", 1.5, tune_trial),
    Case("ascend_c_add", "the builder's", "ms", 1.5, ascend_c("add")),
    Case("ascend_c_mat_mul", "the builder's", "ms", 1.5, ascend_c("mat_mul")),
    Case("ascend_c_compile", "<iostream> and <vector>", "ms", 3.0, ascend_c_compile),
    Case("batch_norm_memory", "1.5 x tensors + 200 MB", "MB", 1.0,
         peak_memory("batch_norm.yaml", 2 * 4 * int(np.prod(BATCH_NORM_SHAPE)))),
    Case("add_memory", "1.5 x tensors + 200 MB", "MB", 1.0,
         peak_memory("add.yaml", 3 * 2 * 8192 * 8192)),
    Case("resnet50", "PyTorch on one thread", "ms", 10.0, networks.resnet50),
    Case("launch_memory", "a twentieth of the launches", "MB", 1.05, networks.launch_memory),
    *(Case(f"time_10x_{workload.__name__}", "ten usual runs", "ms", 1.0,
           scale.growth(workload, lambda run: run.process_seconds * 1e3))
      for workload in scale.WORKLOADS),
    *(Case(f"memory_10x_{workload.__name__}", "ten usual runs", "MB", 1.0,
           scale.growth(workload, lambda run: run.peak_bytes / MEGABYTE))
      for workload in scale.WORKLOADS),
    Case("timing_only_memory", "its tensors' size", "MB", 0.1, scale.timing_only_memory),
    # Writing gigabytes waits for the disk, which the smaller run does not.
    *(Case(f"past_4_gib_{op.name}", "16 runs of a sixteenth", "s ", 1.5, op.measure, is_slow=True)
      for op in large_tensors.OPERATORS),
]
