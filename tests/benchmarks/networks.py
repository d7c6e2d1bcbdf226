"""Whole networks: ResNet-50 against PyTorch, and memory against the number of launches."""

import functools
import subprocess
import sys
from pathlib import Path

from measure import SCRATCH, Build

RESNET50 = [sys.executable, str(Path(__file__).with_name("resnet50.py"))]


@functools.cache
def resnet50_file() -> str:
    subprocess.run([*RESNET50, SCRATCH.name], check=True)
    return str(Path(SCRATCH.name, "resnet50.onnx"))


def resnet50(build: Build) -> tuple[float, float]:
    run = build.run(resnet50_file(), "--precision", "fp16", "--no-reference")
    seconds = run.summary["wall_seconds"]["compile"] + run.simulate_seconds
    return seconds * 1e3, float(subprocess.check_output(RESNET50)) * 1e3


def chain_megabytes(build: Build, launches: int) -> float:
    job = Path(SCRATCH.name, "chain.yaml")
    node = "    - {op: Softmax, inputs: x, outputs: x}\n"
    job.write_text("inputs: {x: {shape: [1024, 1024], dtype: float32}}\n"
                   f"graph:\n  outputs: x\n  nodes:\n{node * launches}", encoding="ascii")
    return build.run(str(job)).peak_bytes / 1e6


def launch_memory(build: Build) -> tuple[float, float]:
    return chain_megabytes(build, 200), chain_megabytes(build, 10)
