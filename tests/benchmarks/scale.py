"""How the whole command's time and memory grow: ten times the work against ten usual runs."""

import functools
import os
from pathlib import Path
from typing import Callable

import numpy as np

from measure import SCRATCH, Build, Run

# Writes a job of so many times the usual size, and gives the words that run it.
Workload = Callable[[int], list[str]]


def saved(name: str, text: str) -> str:
    path = Path(SCRATCH.name, name)
    path.write_text(text, encoding="ascii")
    return str(path)


def elements(times: int) -> list[str]:
    return ["batch_norm.yaml", "--set", f"inputs.x.shape=[{32 * times}, 64, 56, 56]"]


def instructions(times: int) -> list[str]:
    """Straight-line assembly of 5,000 lines, with a label and a constant for each tile."""
    tiles = 500 * times
    lines = ["get_arg r1, 0", "get_arg r2, 1"]
    for tile in range(tiles):
        lines += [f".equ AT{tile}, {256 * tile}",
                  f"tile{tile}: add r3, r1, AT{tile}",
                  f"add r4, r2, AT{tile}",
                  "copy_gm_to_ubuf 0, r3, 1, 8, 0, 0",
                  "set_flag MTE2, V, 0", "wait_flag MTE2, V, 0",
                  "vrelu.f16 512, 0, 1, 1, 1, 8, 8",
                  "pipe_barrier ALL",
                  "copy_ubuf_to_gm r4, 512, 1, 8, 0, 0",
                  "pipe_barrier ALL"]
    saved("long.s", "\n".join(lines) + "\n")
    return [saved("long.yaml", "op: Relu\nkernel: {source: long.s, blocks: 1, args: [x, y]}\n"
                               f"inputs: {{x: {{shape: [{128 * tiles}], dtype: float16}}}}\n")]


def cores(times: int) -> list[str]:
    """Each vector core has the same to do, however many there are."""
    chip = saved("wide.yaml", "name: wide\nextends: ascend910b1\n"
                 f"cores: {{vector: {{count: {48 * times}}}, cube: {{count: {24 * times}}}}}\n")
    return ["batch_norm.yaml", "--chip", chip, "--set", f"inputs.x.shape=[{8 * times}, 64, 56, 56]"]


def graph_nodes(times: int) -> list[str]:
    """Residual blocks of three nodes."""
    blocks = 100 * times
    nodes = "".join(f"    - {{op: Softmax, inputs: x{i}, outputs: s{i}}}\n"
                    f"    - {{op: Add, inputs: [s{i}, x{i}], outputs: a{i}}}\n"
                    f"    - {{op: Tanh, inputs: a{i}, outputs: x{i + 1}}}\n" for i in range(blocks))
    return [saved("deep.yaml", "inputs: {x0: {shape: [16, 64], dtype: float32}}\n"
                               f"graph:\n  outputs: x{blocks}\n  nodes:\n{nodes}")]


@functools.cache
def onnx_nodes(times: int) -> list[str]:
    """Residual blocks of four nodes, each block with weights of its own."""
    from onnx import TensorProto, helper, numpy_helper, save_model

    blocks = 75 * times
    random = np.random.default_rng(0)
    nodes, weights = [], []
    for i in range(blocks):
        for name, shape in ((f"w{i}", (32, 32)), (f"b{i}", (32,))):
            values = random.uniform(-0.1, 0.1, shape).astype(np.float16)
            weights.append(numpy_helper.from_array(values, name))
        nodes += [helper.make_node("MatMul", [f"x{i}", f"w{i}"], [f"m{i}"]),
                  helper.make_node("Add", [f"m{i}", f"b{i}"], [f"a{i}"]),
                  helper.make_node("Add", [f"a{i}", f"x{i}"], [f"r{i}"]),
                  helper.make_node("Tanh", [f"r{i}"], [f"x{i + 1}"])]
    first, last = (helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT16, (16, 32))
                   for i in (0, blocks))
    path = str(Path(SCRATCH.name, f"deep{times}.onnx"))
    save_model(helper.make_model(helper.make_graph(nodes, "deep", [first], [last], weights)), path)
    return [path]


WORKLOADS: list[Workload] = [elements, instructions, cores, graph_nodes, onnx_nodes]


def growth(workload: Workload,
           figure: Callable[[Run], float]) -> Callable[[Build], tuple[float, float]]:
    return lambda build: (figure(build.run(*workload(10))), 10 * figure(build.run(*workload(1))))


def timing_only_memory(build: Build) -> tuple[float, float]:
    """One input is a fill, and the other a file."""
    rows, columns = 81920, 8192
    file = saved("x2.bin", "")
    os.truncate(file, 2 * rows * columns)
    shapes = (f"--set=inputs.{name}.shape=[{rows}, {columns}]" for name in ("x1", "x2"))
    run = build.run("add.yaml", "--timing-only", *shapes, f"--set=inputs.x2.file={file}")
    return run.peak_bytes / 1e6, 3 * 2 * rows * columns / 1e6
