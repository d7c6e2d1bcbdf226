"""Operators on tensors past 2^31 elements and 4 GiB. They need 14 GB of memory and 9 GB of disk.

aicsim compares every element with its reference. Both could go wrong alike, so NumPy checks the
rows at the start, at the end, and around element 2^31, of an input that it wrote itself.
"""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np

from measure import SCRATCH, Build

COLUMNS = 2048
ROWS = 2**31 // COLUMNS + 4096
SHRINK = 16  # of the baseline's tensors
Array = np.ndarray[Any, Any]


@functools.cache
def matrix_file(rows: int) -> Path:
    """Its period is odd, so an address that wraps finds other values."""
    path = Path(SCRATCH.name, f"x{rows}.npy")
    period = np.random.default_rng(0).uniform(-1, 1, 1_000_003).astype(np.float16)
    with path.open("wb") as file:
        header = {"descr": "<f2", "fortran_order": False, "shape": (rows, COLUMNS)}
        np.lib.format.write_array_header_1_0(file, header)  # type: ignore[no-untyped-call]
        for done in range(0, rows * COLUMNS, period.size):
            file.write(period[:rows * COLUMNS - done].data)
    return path


@dataclass(frozen=True)
class Operator:
    name: str
    job: str  # in which FILE stands for the input's file, and ROWS for its rows
    # What some rows of the output should be, from those of the input. None for a job with a fill.
    rows_of_y: Callable[[Array], Array] | None
    is_transposed: bool = False

    def check(self, rows: int, out: Path) -> None:
        y = np.load(out / "outputs/y.npy", mmap_mode="r")
        middle = min(rows, 2**31 // COLUMNS) - 32
        for part in (slice(64), slice(middle, middle + 64), slice(-64, None)):
            got = y[:, part].T if self.is_transposed else y[part]
            if self.rows_of_y:
                x = np.load(matrix_file(rows), mmap_mode="r")[part].astype(np.float64)
                wanted = self.rows_of_y(x)
                np.testing.assert_allclose(got, wanted, 2e-3, 2e-3 * np.abs(wanted).mean())
            else:
                assert abs(got.std(dtype=np.float64) - 1) < 0.02, "the fill is not normal there"
                assert part == slice(64) or np.mean(got[-8:] == y[:8]) < 0.01, "the fill repeats"

    def seconds(self, build: Build, rows: int) -> float:
        job = Path(SCRATCH.name, "large.yaml")
        file = matrix_file(rows).name if self.rows_of_y else ""
        job.write_text(self.job.replace("FILE", file).replace("ROWS", str(rows)), encoding="ascii")
        run = build.run(str(job), look=functools.partial(self.check, rows))
        assert run.summary["reference"]["passed"]
        return run.process_seconds

    def measure(self, build: Build) -> tuple[float, float]:
        return self.seconds(build, ROWS), SHRINK * self.seconds(build, ROWS // SHRINK)


def softmax(x: Array) -> Array:
    powers: Array = np.exp(x)
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


OPERATORS = [
    Operator("add", "op: Add\ninputs: {x1: {file: FILE}, x2: {shape: [2048], dtype: float16, "
                    "fill: 0.5}}", lambda x: x + 0.5),
    Operator("softmax", "op: Softmax\ninputs: {x: {file: FILE}}", softmax),
    Operator("reduce_sum", "op: ReduceSum\nattrs: {axes: [1]}\ninputs: {x: {file: FILE}}",
             lambda x: np.asarray(x.sum(axis=1))),
    Operator("transpose", "op: Transpose\ninputs: {x: {file: FILE}}", lambda x: x, True),
    Operator("mat_mul", "op: MatMul\ninputs: {x1: {file: FILE}, x2: {shape: [2048, 16], "
                        "dtype: float16, fill: 0.25}}",
             lambda x: np.asarray(x @ np.full((COLUMNS, 16), 0.25))),
    Operator("fill", "op: Cast\nattrs: {dst_type: float16}\ninputs: {x: {shape: [ROWS, 2048], "
                     "dtype: bfloat16, fill: {normal: [0, 1]}}}", None),
]
