"""The part of `Tik` that declares things, branches, loops and works on scalars."""

import contextlib
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from aicsim.tbe.dtypes import bytes_of, canonical, encode, is_float
from aicsim.tbe.errors import TbeError, unsupported
from aicsim.tbe.target import target_for_query
from aicsim.tbe.tik import values
from aicsim.tbe.tik.program import Address, Buffer, Program, Reach, Statement
from aicsim.tbe.tik.values import (Expr, Value, Variable, combine, integer_term, known,
                                   scalar_call, term_as)

_SPACES = {"global": "GM", "local.L1_Fusion": "L1",
           **{f"local.{space}": space for space in ("UB", "L1", "L0A", "L0B", "L0C")}}


def truth(condition: Any) -> Any:
    if not isinstance(condition, Value):
        return bool(condition)
    return condition if condition.dtype == "bool" else combine("ne", condition, 0)


def joined(op: str, conditions: Sequence[Any]) -> Expr:
    if not conditions:
        raise TbeError("tik.all and tik.any take at least one condition")
    return Expr(functools.reduce(lambda a, b: combine(op, a, b), map(truth, conditions)), "bool")


def smaller(a: Any, b: Any) -> Any:
    return combine("min", a, b) if isinstance(a, Value) or isinstance(b, Value) else min(a, b)


class InputScalar(Variable):
    """It is loaded from the input `flowtable` when the kernel starts."""

    def __init__(self, key: str, dtype: str, name: str) -> None:
        super().__init__(key, dtype)
        self.name = name


class Core:
    def __init__(self) -> None:
        self._program = Program(target_for_query())
        self._loops = 0

    # ---- Declarations

    def Tensor(self, dtype: str, shape: Sequence[Any], scope: str, name: str = "tensor",
               enable_buffer_reuse: bool = False, no_reuse_list: Any = None, reuse_list: Any = None,
               is_workspace: bool = False, is_atomic_add: bool = False,
               max_mem_size: int | None = None, init_value: Any = None,
               is_global_tensor: bool = False, start_addr: int | None = None) -> values.Tensor:
        dtype = canonical(dtype)
        if not isinstance(scope, str) or scope not in _SPACES:
            raise TbeError(f"'{name}' cannot have the scope {scope!r}")
        if not isinstance(shape, (list, tuple)) or any(
                (known(extent) or 0) < 0 or is_float(values.type_of(extent)) and extent % 1
                for extent in shape):
            raise TbeError(f"'{name}' cannot have the shape {shape!r}")
        # A Scalar in the shape counts with the value that it has now.
        extents = [self.Scalar(init_value=extent) if known(extent) is None else known(extent)
                   for extent in shape] or [1]
        elements = known(math.prod(extents))  # type: ignore[arg-type]
        size = max_mem_size if elements is None else elements * bytes_of(dtype)
        buffer = Buffer(self._program.new_name("t"), name, _SPACES[scope], size, start_addr)
        if size is None and (buffer.space != "GM" or is_workspace):
            unsupported(f"a tensor such as '{name}' whose size is known only when the kernel runs",
                        "give it max_mem_size")
        if buffer.space == "GM":
            self._program.globals.append(buffer)
            if init_value is not None:
                flat = np.broadcast_to(np.ravel(init_value), elements or 0)
                buffer.initial = list(b"".join(
                    encode(item, dtype).to_bytes(9, "little", signed=True)[:bytes_of(dtype)]
                    for item in flat.tolist()))
        else:
            self._program.add("tensor", tensor=Address(buffer, 0)).core = (
                "vector" if buffer.space == "UB" else "cube")
        return values.Tensor(self._program, buffer, dtype, extents)

    def _scratch(self, dtype: str, elements: int) -> values.Tensor:
        return self.Tensor(dtype, [elements], "local.UB", "scratch")

    def Scalar(self, dtype: str = "int64", name: str = "reg_buf",
               init_value: Any = None) -> values.Scalar:
        return values.Scalar(self._program, dtype, name, init_value)

    def ScalarArray(self, dtype: str = "int64", length: int = 1, name: str = "reg_buf",
                    init_value: Any = None) -> values.Tensor:
        """It is in UB, since registers cannot be indexed."""
        array = self.Tensor(dtype, [length], "local.UB", name)
        if isinstance(init_value, (list, tuple)):
            for index, item in enumerate(init_value):
                array[index] = item
        elif init_value is not None:
            with self.for_range(0, length) as index:
                array[index] = Expr(init_value, dtype)
        return array

    def InputScalar(self, dtype: str = "int64", name: str = "input_scalar") -> InputScalar:
        return InputScalar(self._program.new_name("given"), canonical(dtype), name)

    # ---- Control

    @contextlib.contextmanager
    def for_range(self, begint: Any, endt: Any, name: str = "i", thread_num: int = 1,
                  thread_type: str = "whole", block_num: Any = 1, dtype: str = "int32",
                  for_type: str = "serial") -> Iterator[Any]:
        program = self._program
        blocks = known(block_num)
        if blocks is None:
            blocks = program.target.vector.count
        if blocks < 1 or known(thread_num) is None or thread_num < 1:
            raise TbeError("thread_num and block_num must be at least 1")
        if blocks > 1 and program.blocks not in (1, blocks):
            raise TbeError(f"the kernel already launches {program.blocks} blocks, not {blocks}")
        program.blocks = max(program.blocks, blocks)
        first = known(begint)
        start = self.Scalar(init_value=begint) if first is None else first
        count = integer_term(program, endt if first == 0 else endt - start)
        loop = program.add("for", program.new_name("i"), count=count, buffers=int(thread_num),
                           blocks=blocks if blocks > 1 else 0)
        index = Variable(loop.defines, "int64")
        self._loops += 1
        with self._conditionally(loop.body, not isinstance(count, int) or count < 1):
            yield index if first == 0 else index + start
        self._loops -= 1

    @contextlib.contextmanager
    def _independent_range(self, count: int) -> Iterator[Any]:
        with self._program.writing(self._program.add("independent").body):
            with self.for_range(0, count) as index:
                yield index

    @contextlib.contextmanager
    def _conditionally(self, block: list[Statement], may_not_run: bool = True) -> Iterator[None]:
        self._program.branch_depth += may_not_run
        with self._program.writing(block):
            yield
        self._program.branch_depth -= may_not_run

    @contextlib.contextmanager
    def if_scope(self, cond: Any) -> Iterator[None]:
        branch = self._program.add("if", value=integer_term(self._program, truth(cond)))
        with self._conditionally(branch.body):
            yield

    def _open_branch(self, call: str) -> Statement:
        """The last `if`, or the last `elif` after it."""
        block = self._program.current_block
        # A declaration may stand between the two.
        position = next((index for index in reversed(range(len(block)))
                         if block[index].verb not in ("tensor", "scalar")), None)
        if position is None or block[position].verb != "if":
            raise TbeError(f"{call} must follow if_scope or elif_scope")
        block.append(branch := block.pop(position))
        while branch.name == "elif":
            branch = branch.otherwise[-1]
        if branch.name == "else":
            raise TbeError(f"{call} cannot follow else_scope")
        return branch

    @contextlib.contextmanager
    def elif_scope(self, cond: Any) -> Iterator[None]:
        branch = self._open_branch("elif_scope")
        branch.name = "elif"
        with self._conditionally(branch.otherwise), self.if_scope(cond):
            yield

    @contextlib.contextmanager
    def else_scope(self) -> Iterator[None]:
        branch = self._open_branch("else_scope")
        branch.name = "else"
        with self._conditionally(branch.otherwise):
            yield

    def new_stmt_scope(self, disable_sync: bool = False) -> contextlib.nullcontext[None]:
        """Tensors share addresses by when they are used, so a scope has nothing to add."""
        return contextlib.nullcontext()

    new_scope = new_stmt_scope

    def _jump(self, kind: str) -> None:
        if kind != "return" and not self._loops:
            raise TbeError(f"tik_{kind} must be inside for_range")
        self._program.add("jump").name = kind

    def tik_return(self) -> None:
        self._jump("return")

    def tik_break(self) -> None:
        self._jump("break")

    def tik_continue(self) -> None:
        self._jump("continue")

    def block_barrier(self, sync_workspace: Any = None) -> None:
        target = self._program.target
        if not target.vector.signals:
            unsupported(f"block_barrier on {target.name}, whose cores cannot signal each other")
        every_core, flag = 0, 2
        self._call("pipe_barrier", core="vector", pipe=PIPES["ALL"])
        self._call("ffts_cross_core_sync", core="vector", pipe=PIPES["MTE3"],
                   message=signal_message(every_core, flag))
        self._call("wait_flag_dev", core="vector", id=flag)

    # ---- Instructions

    def _operand(self, value: Any) -> Any:
        if isinstance(value, values.Tensor):
            return value.address()
        return integer_term(self._program, value)

    def _element(self, value: Any, dtype: str) -> Expr:
        """An operand that is the bits of one element."""
        return _Bits(term_as(self._program, value, dtype))

    def _call(self, instruction: str, *more: tuple[str, Any], core: str | None = None,
              reach: Reach | None = None, **operands: Any) -> None:
        written = operands.get("dst")
        if reach and isinstance(written, values.Tensor):
            self._check_within(written, reach)
        self._program.call(instruction, [(name, self._operand(value)) for name, value in
                                         (*operands.items(), *more)], core=core).reach = reach

    def _check_within(self, tensor: values.Tensor, reach: Reach) -> None:
        """The simulator sees only the end of a whole buffer, so a tensor's is checked here."""
        offset, size = known(tensor.byte_offset), tensor.buffer.size
        if offset is None or size is None or tensor.buffer.space == "GM":
            return
        end = offset + reach.run + sum((count - 1) * stride for count, stride in reach.steps)
        room = -(-size // 32) * 32
        if end > room and not self._program.branch_depth and all(
                count > 0 for count, _ in reach.steps):
            raise TbeError(f"this writes up to byte {end} of '{tensor.name}', which has {size}")

    def _read_register(self, instruction: str) -> Variable:
        return Variable(self._program.call(instruction, [], core="vector",
                                           has_result=True).defines, "int64")

    # ---- Scalar arithmetic

    def _set_from(self, dst: values.Scalar, instruction: str, src: Any, dtype: str) -> None:
        result = scalar_call(self._program, instruction, term_as(self._program, src, dtype))
        dst.set_as(Variable(str(result), dtype))

    def scalar_max(self, dst: values.Scalar, src0: Any, src1: Any) -> None:
        dst.set_as(combine("max", Expr(src0), src1))

    def scalar_min(self, dst: values.Scalar, src0: Any, src1: Any) -> None:
        dst.set_as(combine("min", Expr(src0), src1))

    def scalar_abs(self, dst: values.Scalar, src: Any) -> None:
        dst.set_as(combine("max", Expr(src), -src))

    def scalar_sqrt(self, dst: values.Scalar, src: Any) -> None:
        self._set_from(dst, "fsqrt", combine("max", Expr(src), -src), "float32")

    def scalar_countbit0(self, dst: values.Scalar, src: Any) -> None:
        self._set_from(dst, "bcnt0", src, "int64")

    def scalar_countbit1(self, dst: values.Scalar, src: Any) -> None:
        self._set_from(dst, "bcnt1", src, "int64")

    def scalar_countleading0(self, dst: values.Scalar, src: Any) -> None:
        self._set_from(dst, "clz", src, "int64")

    def scalar_conv(self, round_mode: str, dst: values.Scalar, src: Any) -> None:
        letter = rounding_letter(round_mode)
        if is_float(dst.dtype) or not is_float(values.type_of(src)) or letter == "z":
            if letter == "o":
                unsupported("scalar_conv's rounding to odd")
            dst.set_as(Expr(src, dst.dtype))
            return
        real = self.Scalar("float32", init_value=Expr(src))
        whole = self.Scalar(init_value=Expr(real, "int64"))
        rest = real - Expr(whole, "float32")
        up, down = {"c": (rest > 0, 0), "f": (0, rest < 0), "a": (rest >= 0.5, rest <= -0.5)}.get(
            letter, ((rest > 0.5) | (rest == 0.5) & whole, (rest < -0.5) | (rest == -0.5) & whole))
        dst.set_as(whole + up - down)


class _Bits(Expr):
    def __init__(self, bits: Any) -> None:
        super().__init__(0, "int64")
        self.op = "bits"
        self._bits = bits

    def term(self, program: Program) -> Any:
        return self._bits


PIPES = {name: number for number, name in enumerate("S V M MTE1 MTE2 MTE3 FIX ALL".split())}
_ROUNDINGS = {"": "", "none": "", "round": "r", "floor": "f", "ceil": "c", "ceiling": "c",
              "away-zero": "a", "to-zero": "z", "odd": "o"}


def signal_message(audience: int, flag: int) -> int:
    return 1 + (audience << 4) + (flag << 8)


def rounding_letter(round_mode: Any) -> str:
    mode = str(round_mode).lower()
    if mode not in _ROUNDINGS:
        raise TbeError(f"there is no rounding {round_mode!r}; choose from "
                       + ", ".join(filter(None, _ROUNDINGS)))
    return _ROUNDINGS[mode]


def require_tensors(call: str, *tensors: Any, space: str | None = "UB") -> None:
    for tensor in tensors:
        if not isinstance(tensor, values.Tensor):
            raise TbeError(f"{call} takes a tensor, not {tensor!r}")
        if space not in (None, tensor.buffer.space):
            raise TbeError(f"{call} takes a tensor in {space}, but '{tensor.name}' is in "
                           f"{tensor.buffer.space}")
