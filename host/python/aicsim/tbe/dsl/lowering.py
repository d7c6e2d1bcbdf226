"""Writes a computation as a recipe, cut into launches wherever a value must pass through GM."""

import math
from collections.abc import Sequence

from aicsim.tbe.dsl.graph import Move, Tensor
from aicsim.tbe.dtypes import bytes_of
from aicsim.tbe.errors import Line, TbeError, Unsupported
from aicsim.tbe.recipe import Recipe

# What a scheduled kernel can only load.
_IN_GM = ("placeholder", "reshape", "movement", "pooling")


class Lowering:
    def __init__(self, name: str, inputs: dict[Tensor, str], where: Line) -> None:
        self._name = name
        self._where = where
        self._recipe = Recipe()
        self._stored = dict(inputs)
        self._values = 0
        self._kernels = 0

    def write(self, outputs: Sequence[tuple[str, Tensor]]) -> str:
        computed = []
        for name, tensor in outputs:
            while tensor.call == "reshape":
                tensor = tensor.arguments[0]
            if tensor.call in ("movement", "pooling") and tensor not in self._stored:
                self._produce(name, tensor)
            else:
                computed.append((name, tensor))
        if computed:
            self._schedule(computed)
        return self._recipe.text()

    def _kernel_name(self) -> str:
        self._kernels += 1
        return self._name if self._kernels == 1 else f"{self._name}_{self._kernels}"

    def _store(self, tensor: Tensor) -> str:
        """The name under which it is in GM, once the launches that put it there are written."""
        if tensor.call == "reshape":
            return self._store(tensor.arguments[0])
        if tensor not in self._stored:
            if tensor.call == "placeholder":
                raise TbeError(f"the placeholder '{tensor.name}' is not in tensor_list",
                               self._where)
            self._produce(None, tensor)
        return self._stored[tensor]

    def _produce(self, name: str | None, tensor: Tensor) -> None:
        if name is None:
            name = f"intermediate_{len(self._stored)}"
            self._stored[tensor] = name  # so that the next name differs
            self._recipe.add(tensor.where, "workspace", name,
                             math.prod(tensor.extents) * bytes_of(tensor.dtype), None)
        if tensor.call == "movement":
            self._move(name, tensor, tensor.arguments)
        elif tensor.call == "pooling":
            x, combine, *axes = tensor.arguments
            source = self._store(x)
            self._recipe.add(tensor.where, "pooling", self._kernel_name(), combine, source, name,
                             x.dtype, x.extents, *axes)
        else:
            self._schedule([(name, tensor)])
        self._stored[tensor] = name

    def _move(self, name: str, tensor: Tensor, moves: Sequence[Move]) -> None:
        steps = []
        for move in moves:
            step = [self._store(move.source), name, move.from_offset, move.to_offset, move.extents,
                    move.from_strides, move.to_strides]
            if move.lookup:
                indices, *rest = move.lookup
                step += [self._store(indices), indices.dtype, *rest]
            steps.append(step)
        for step in steps:
            self._recipe.add(tensor.where, "move", *step)
        self._recipe.add(tensor.where, "movement", self._kernel_name(), tensor.dtype)

    def _schedule(self, outputs: Sequence[tuple[str, Tensor]]) -> None:
        found: set[Tensor] = set()
        pending = [tensor for _, tensor in outputs]
        while pending:
            tensor = pending.pop()
            if tensor not in found:
                found.add(tensor)
                pending += [] if tensor.call in _IN_GM else tensor.op.input_tensors
        tensors = sorted(found, key=lambda tensor: tensor.serial)
        loaded = {tensor: self._store(tensor) for tensor in tensors if tensor.call in _IN_GM}

        number = {tensor: self._values + index for index, tensor in enumerate(tensors)}
        self._values += len(tensors)
        for tensor in tensors:
            if tensor.call == "bits":
                raise Unsupported("aicsim does not support vcmp's packed bits, except as the "
                                  "condition of vsel", tensor.where)
            if tensor in loaded:
                self._recipe.add(tensor.where, "placeholder", tensor.extents, tensor.dtype,
                                 loaded[tensor])
            else:
                self._recipe.add(tensor.where, tensor.call, *(
                    f"%{number[argument]}" if isinstance(argument, Tensor) else argument
                    for argument in tensor.arguments))
        for name, tensor in outputs:
            self._recipe.add(self._where, "output", name, number[tensor])
        self._recipe.add(self._where, "schedule", self._kernel_name())
