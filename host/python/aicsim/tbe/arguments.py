"""Matches the tensors that a build lists with the dicts that its entry function was given."""

import contextlib
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from aicsim import _core
from aicsim.tbe.dtypes import bits_of
from aicsim.tbe.errors import Line, TbeError, from_library
from aicsim.tbe.target import Target

# The input that holds what a TIK kernel is told at its launch. No parameter describes it.
FLOWTABLE = "flowtable"


@dataclass(frozen=True)
class Argument:
    name: str
    dtype: str
    shape: tuple[int, ...]
    format: str | None = None


@dataclass(frozen=True)
class Built:
    """An operator's kernel for one chip. It is plain data, and needs no Python to compile."""

    name: str
    inputs: list[Argument]
    outputs: list[Argument]  # one with an input's name updates it in place
    recipe: str = field(repr=False)

    @property
    def files(self) -> list[str]:
        """The user's files that its instructions come from."""
        lines = self.recipe.split("\n")
        return sorted({line.split("\t")[1] for line in lines if line.startswith("at\t")} - {""})


@dataclass(frozen=True)
class Slot:
    """A tensor in GM as the kernel declares it."""

    name: str
    dtype: str
    shape: tuple[int, ...] | None  # None if it is known only when the kernel runs
    narrow_dtype: str | None = None  # that a result had before the DSL widened it
    updates: int | None = None  # the input that this output is
    is_scattered: bool = False  # data decides where it is written


@dataclass(frozen=True)
class Kernel:
    """What `build` or `BuildCCE` leaves."""

    name: str
    inputs: list[Slot]
    outputs: list[Slot]
    write: Callable[[list[Argument], list[Argument]], str]
    is_explicit: bool  # TIK, whose tensors in GM are only addresses
    where: Line


@dataclass(frozen=True)
class Given:
    """One of the entry function's dicts."""

    argument: Argument
    role: str | None  # "input" or "output", if that is known
    is_guess: bool = False


_kernels: ContextVar[list[Kernel] | None] = ContextVar("kernels", default=None)


@contextlib.contextmanager
def collecting_kernels() -> Iterator[list[Kernel]]:
    kernels: list[Kernel] = []
    token = _kernels.set(kernels)
    try:
        yield kernels
    finally:
        _kernels.reset(token)


def deliver(kernel: Kernel, target: Target) -> None:
    """Hands it to whoever called the entry function. If nobody did, it is only compiled."""
    kernels = _kernels.get()
    if kernels is None:
        finish(kernel, as_declared(kernel), target)
    else:
        kernels.append(kernel)


def as_declared(kernel: Kernel) -> list[Given]:
    taken: set[str] = set()
    return [Given(Argument(_unique(slot.name, taken), slot.dtype, slot.shape or (1,)), role, True)
            for role, slots in (("input", kernel.inputs), ("output", kernel.outputs))
            for slot in slots]


def finish(kernel: Kernel, given: Sequence[Given], target: Target) -> Built:
    """Names the kernel's tensors, and compiles it once so that its faults show now."""
    unknown = [item for item in given if item.role is None]
    for_inputs = [item for item in given if item.role == "input"]
    split = max(len(kernel.inputs) - len(for_inputs), 0)
    for_inputs += unknown[:split]
    for_outputs = unknown[split:] + [item for item in given if item.role == "output"]

    inputs = _match_inputs(kernel, [item.argument for item in for_inputs])
    outputs = _match_outputs(kernel, for_outputs, inputs)
    recipe = kernel.write(inputs, outputs)
    with from_library():
        _core.check_recipe(recipe, target.chip)
    return Built(kernel.name, inputs, outputs, recipe)


def _unique(name: str, taken: set[str]) -> str:
    names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    free = next(candidate for candidate in names if candidate not in taken)
    taken.add(free)
    return free


def _describe(tensor: Argument | Slot) -> str:
    return f"{tensor.dtype} {list(tensor.shape or ())}"


def _is_same_type(first: str, second: str) -> bool:
    """Operators hold bool in either sort of byte."""
    return first == second or ("bool" in (first, second) and bits_of(first) == bits_of(second))


def _holds(argument: Argument, slot: Slot) -> bool:
    return (_is_same_type(argument.dtype, slot.dtype)
            and math.prod(slot.shape or ()) <= math.prod(argument.shape))


def _match_inputs(kernel: Kernel, given: list[Argument]) -> list[Argument]:
    spare = len(given) - len(kernel.inputs)
    if spare < 0:
        names = ", ".join(slot.name for slot in kernel.inputs)
        raise TbeError(f"the kernel has {len(kernel.inputs)} inputs ({names}), but "
                       f"{len(given)} were given", kernel.where)
    matched = []
    remaining = list(given)
    for slot in kernel.inputs:
        # The build may leave out an input that it has no use for.
        choices = remaining[:spare + 1]
        fitting = [choice for choice in choices if _holds(choice, slot)]
        exact = [choice for choice in fitting
                 if math.prod(choice.shape) == math.prod(slot.shape or ())]
        argument = (exact or fitting or choices)[0]
        if not fitting and not kernel.is_explicit:
            raise TbeError(f"the placeholder '{slot.name}' is {_describe(slot)}, but its input "
                           f"'{argument.name}' is {_describe(argument)}", kernel.where)
        skipped = remaining.index(argument)
        spare -= skipped
        del remaining[:skipped + 1]
        matched.append(argument)
    return matched


def _merges_axes_of(shape: Sequence[int], finer: Sequence[int]) -> bool:
    def boundaries(extents: Sequence[int]) -> set[int]:
        return {1, *itertools.accumulate(extents, operator.mul)}

    return math.prod(shape) == math.prod(finer) and boundaries(shape) <= boundaries(finer)


def _output_for(slot: Slot, given: Given, is_explicit: bool) -> Argument:
    stated = given.argument
    dtype = slot.narrow_dtype or slot.dtype
    if not given.is_guess:
        fits = stated.dtype == slot.narrow_dtype or _is_same_type(stated.dtype, slot.dtype)
        dtype = stated.dtype if fits else slot.dtype
    if slot.shape is None:
        return replace(stated, dtype=dtype)
    if given.is_guess:
        keeps_shape = _merges_axes_of(slot.shape, stated.shape)
    else:
        keeps_shape = is_explicit or math.prod(slot.shape) == math.prod(stated.shape)
    if keeps_shape:
        return replace(stated, dtype=dtype)
    return Argument(stated.name, dtype, slot.shape)


def _match_outputs(kernel: Kernel, given: list[Given], inputs: list[Argument]) -> list[Argument]:
    if len(given) > len(kernel.outputs) and all(item.is_guess for item in given):
        given = given[len(given) - len(kernel.outputs):]  # the others were optional inputs
    taken = {argument.name for argument in inputs} | {item.argument.name for item in given}
    by_out = {f"{argument.name}_out": argument for argument in inputs}
    outputs = []
    for index, slot in enumerate(kernel.outputs):
        if slot.updates is not None:
            outputs.append(inputs[slot.updates])
        elif index < len(given) and slot.is_scattered and given[index].argument.name in by_out:
            outputs.append(by_out[given[index].argument.name])
        elif index < len(given):
            outputs.append(_output_for(slot, given[index], kernel.is_explicit))
        else:
            outputs.append(Argument(_unique(f"output{index}", taken),
                                    slot.narrow_dtype or slot.dtype, slot.shape or (1,)))
    return outputs
