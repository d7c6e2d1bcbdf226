"""TIK's `h_` calls, which take whole views and no masks or strides.

They work a row at a time. A row that does not start on a block goes through the scalar unit.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from aicsim.tbe.dtypes import bytes_of
from aicsim.tbe.errors import TbeError, unsupported
from aicsim.tbe.support.shapes import wrap_axes_to_positive
from aicsim.tbe.tik.core import require_tensors
from aicsim.tbe.tik.cube import Cube
from aicsim.tbe.tik.program import BLOCK_BYTES
from aicsim.tbe.tik.values import Tensor, combine, known, linear_form
from aicsim.tbe.tik.vector import lanes_of

_Method = Callable[..., None]


def _extents(call: str, tensor: Tensor) -> list[int]:
    if None in map(known, tensor.shape):
        unsupported(f"{call} on a view whose shape is known only when the kernel runs")
    return [known(extent) or 0 for extent in tensor.shape]


def _is_aligned(row: Tensor) -> bool:
    return row.buffer.space == "GM" or all(
        factor % BLOCK_BYTES == 0 for factor in linear_form(row.byte_offset).values())


class WholeTensors(Cube):
    @contextlib.contextmanager
    def _each_row(self, call: str, tensors: Sequence[Tensor]) -> Iterator[tuple[list[Tensor], int]]:
        """The longest runs that are contiguous in all of them."""
        axes = [[(extent, known(stride)) for extent, stride in
                 zip(_extents(call, tensor), tensor.strides) if extent != 1] for tensor in tensors]
        shape = [extent for extent, _ in axes[0]]
        if any([extent for extent, _ in own] != shape for own in axes):
            raise TbeError(f"{call} takes tensors of one shape, not "
                           + " and ".join(str(tensor.shape) for tensor in tensors))
        length = 1
        while shape and all(own[len(shape) - 1][1] == length for own in axes):
            length *= shape.pop()
        with contextlib.ExitStack() as loops:
            rows = list(tensors)
            for axis, extent in enumerate(shape):
                index = loops.enter_context(self.for_range(0, extent))
                rows = [row.advanced(index * own[axis][1]) for row, own in zip(rows, axes)]
            yield rows, length

    def _copy_elements(self, dst: Tensor, src: Tensor, first: int, end: int) -> None:
        with self.for_range(first, end) as index:
            dst.set_as(src, index, index)

    def _aligned_copy(self, row: Tensor, length: int) -> Tensor:
        if _is_aligned(row):
            return row
        copy = self._scratch(row.dtype, length)
        self._copy_elements(copy, row, 0, length)
        return copy

    def _over_lanes(self, family: str, dst: Tensor, sources: Sequence[Any], count: int,
                    *mode: str) -> None:
        """On `count` contiguous elements. A source that is a number is the same for all."""
        operands = [dst, *sources]
        lanes = lanes_of(*(each for each in operands if isinstance(each, Tensor)))
        steps = [lanes * bytes_of(each.dtype) // BLOCK_BYTES if isinstance(each, Tensor) else 0
                 for each in operands]
        if family == "vector_dup":
            steps.pop()
        else:
            operands = [each if step else self._filled_block(dst.dtype, each)
                        for each, step in zip(operands, steps)]

        def write(mask: int, first: Any, repeats: int) -> None:
            moved = [each.advanced(first) if step else each for each, step in zip(operands, steps)]
            getattr(self, family)(mask, *mode, *moved, *operands[len(steps):], repeats,
                                  *(int(step > 0) for step in steps), *steps)

        most = 255 * lanes
        with self.for_range(0, count // most) as chunk:
            write(lanes, chunk * most, 255)
        if count % most >= lanes:
            write(lanes, count // most * most, count % most // lanes)
        if count % lanes:
            write(count % lanes, count // lanes * lanes, 1)

    def _map(self, call: str, family: str, dst: Tensor, sources: Sequence[Any], *mode: str) -> None:
        tensors = [dst, *(each for each in sources if isinstance(each, Tensor))]
        require_tensors(call, *tensors)
        with self._each_row(call, tensors) as ((row, *others), length):
            copies = (self._aligned_copy(other, length) for other in others)
            result = row if _is_aligned(row) else self._scratch(row.dtype, length)
            self._over_lanes(family, result, [next(copies) if isinstance(each, Tensor) else each
                                              for each in sources], length, *mode)
            if result is not row:
                self._copy_elements(row, result, 0, length)

    def h_duplicate(self, dst: Tensor, src: Any) -> None:
        self._map("h_duplicate", "vector_dup", dst, [src])

    def h_cast(self, dst: Tensor, src: Tensor, round_mode: str) -> None:
        self._map("h_cast", "vconv", dst, [src], round_mode)

    h_conv = h_cast

    def h_data_move(self, dst: Tensor, src: Tensor) -> None:
        require_tensors("h_data_move", dst, src, space=None)
        with self._each_row("h_data_move", [dst, src]) as ((to, source), length):
            each = BLOCK_BYTES // bytes_of(dst.dtype)
            blocks = length // each if _is_aligned(to) and _is_aligned(source) else 0
            if blocks:
                self.data_move(to, source, 0, 1, blocks, 0, 0)
            self._copy_elements(to, source, blocks * each, length)

    def _reduce(self, name: str, dst: Tensor, src: Tensor, axis: Any) -> None:
        call = f"h_reduce_{name}"
        require_tensors(call, dst, src)
        extents = _extents(call, src)
        axes = sorted(wrap_axes_to_positive(range(len(extents)) if axis is None else axis,
                                            len(extents)))
        if axes != list(range(axes[0], axes[-1] + 1)):
            unsupported(f"{call} over axes that are not neighbours")
        outer, inner = math.prod(extents[:axes[0]]), math.prod(extents[axes[-1] + 1:])
        count = math.prod(extents) // (outer * inner)
        family = "add" if name == "sum" else name
        values = self._scratch(src.dtype, math.prod(extents))
        self.h_data_move(values.reshape(extents), src)
        results = self._scratch(dst.dtype, outer * inner)
        with self.for_range(0, outer) as index:
            group = values.advanced(index * (count * inner))
            result = results[index * inner:(index + 1) * inner]
            if inner == 1:
                self._reduce_row(family, result, self._aligned_copy(group, count), count)
            else:
                self.h_data_move(result, group[:inner])
                with self.for_range(1, count) as row:
                    self._map(call, f"v{family}", result,
                              [result, group[row * inner:(row + 1) * inner]])
        self.h_data_move(dst, results.reshape(dst.shape))

    def _reduce_row(self, family: str, dst: Tensor, row: Tensor, count: int) -> None:
        """Folds it in half, in place, until one block is left for the scalar unit."""
        each = BLOCK_BYTES // bytes_of(row.dtype)
        while count > each:
            kept = -(-count // (2 * each)) * each
            self._over_lanes(f"v{family}", row, [row, row.advanced(kept)], count - kept)
            count = kept
        total = self.Scalar(row.dtype, init_value=row)
        with self.for_range(1, count) as index:
            total.set_as(combine(family, total, row.advanced(index)))
        dst.set_as(total)


def _elementwise(name: str) -> _Method:
    def method(self: WholeTensors, dst: Tensor, *sources: Any, **named: Any) -> None:
        self._map(f"h_{name}", f"v{name}", dst, [*sources, *(named[key] for key in sorted(named))])

    return method


def _reduction(name: str) -> _Method:
    def method(self: WholeTensors, dst: Tensor, src: Tensor, axis: Any = None) -> None:
        self._reduce(name, dst, src, axis)

    return method


for _name in "abs exp ln not rec relu rsqrt add sub mul div max min and or".split():
    setattr(WholeTensors, f"h_{_name}", _elementwise(_name))
for _name in ("sum", "max", "min"):
    setattr(WholeTensors, f"h_reduce_{_name}", _reduction(_name))
