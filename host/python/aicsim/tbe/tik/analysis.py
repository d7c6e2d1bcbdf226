"""Rewrites of a recorded kernel, and what can be proved about its writes."""

from collections.abc import Sequence
from dataclasses import replace

from aicsim.tbe.tik.program import (BLOCK_INDEX, Address, Buffer, Program, Statement, Term,
                                    variables_in, walk)


def without_jumps(program: Program, block: list[Statement]) -> list[Statement]:
    """The IR has none, so each sets a flag, and what it would skip tests that flag."""
    def rewrite(statements: list[Statement], flags: dict[str, str]) -> list[Statement]:
        kept: list[Statement] = []
        for index, statement in enumerate(statements):
            if statement.verb == "jump":
                return [*kept, assign("set", statement, flags[statement.name], 1)]
            kept += loop(statement, flags) if statement.verb == "for" else [replace(
                statement, body=rewrite(statement.body, flags),
                otherwise=rewrite(statement.otherwise, flags))]
            if raised := [flags[kind] for kind in jumps_out_of([statement])]:
                return [*kept, unless(raised, statement, rewrite(statements[index + 1:], flags))]
        return kept

    def loop(statement: Statement, outer: dict[str, str]) -> list[Statement]:
        kinds = jumps_out_of(statement.body)
        flags = {**outer, **{kind: program.new_name(kind) for kind in sorted(kinds - {"return"})}}
        body = rewrite(statement.body, flags)
        if "continue" in kinds:
            body.insert(0, assign("scalar", statement, flags["continue"], 0))
        if ending := [flags[kind] for kind in sorted(kinds - {"continue"})]:
            body = [unless(ending, statement, body)]
        before = [assign("scalar", statement, flags["break"], 0)] if "break" in kinds else []
        return [*before, replace(statement, body=body)]

    def assign(verb: str, at: Statement, flag: str, value: int) -> Statement:
        return Statement(verb, at.where, "", [("value", value)], flag)

    def unless(flags: list[str], at: Statement, body: list[Statement]) -> Statement:
        raised: Term = 0
        for flag in sorted(flags):
            raised = ("or", raised, flag)
        return Statement("if", at.where, "", [("value", ("seq", raised, 0))], body=body)

    if not any(statement.verb == "jump" for statement in walk(block)):
        return block
    return [assign("scalar", block[0], "returned", 0), *rewrite(block, {"return": "returned"})]


def jumps_out_of(block: list[Statement]) -> set[str]:
    kinds = set()
    for statement in block:
        inner = jumps_out_of(statement.body + statement.otherwise)
        kinds |= inner & {"return"} if statement.verb == "for" else inner
        if statement.verb == "jump":
            kinds.add(statement.name)
    return kinds


def _steps(term: Term, loops: set[str], fixed: set[str]) -> dict[str, int] | None:
    """How far the term moves with each of the loops, if it is linear in them."""
    if variables_in(term) <= fixed - loops:
        return {}
    if isinstance(term, str):
        return {term: 1} if term in loops else None
    assert isinstance(term, tuple)
    op, left, right = term
    if op == "mul" and isinstance(left, int):
        left, right = right, left
    first, second = _steps(left, loops, fixed), _steps(right, loops, fixed)
    if first is None or second is None:
        return None
    if op == "mul" and isinstance(right, int):
        return {name: step * right for name, step in first.items()}
    if op not in ("add", "sub"):
        return None
    sign = 1 if op == "add" else -1
    return {name: first.get(name, 0) + sign * second.get(name, 0) for name in {*first, *second}}


def _writes_once(store: Statement, loops: Sequence[Statement], fixed: set[str]) -> bool:
    """Whether no two iterations of these loops write the same byte."""
    if store.reach is None:
        return not loops
    steps = _steps(store.operand("dst").offset, {loop.defines for loop in loops}, fixed)
    if steps is None:
        return False
    span: float = store.reach.run
    counts = [loop.operand("count") for loop in loops]
    axes = [(abs(steps.get(loop.defines, 0)), count if isinstance(count, int) else float("inf"))
            for loop, count in zip(loops, counts)]
    for stride, count in sorted([*axes, *((stride, count) for count, stride in store.reach.steps)]):
        if count > 1:
            if stride < span:
                return False
            span += (count - 1) * stride
    return True


def _loop_variables(block: list[Statement]) -> set[str]:
    return {BLOCK_INDEX, *(each.defines for each in walk(block) if each.verb == "for")}


def rewritten_globals(block: list[Statement]) -> set[Buffer]:
    """Those to which one core's stores may overlap, and so must wait for each other."""
    fixed = _loop_variables(block)
    written: set[Buffer] = set()
    rewritten: set[Buffer] = set()

    def visit(statements: list[Statement], loops: list[Statement]) -> None:
        for statement in statements:
            for buffer in statement.buffers(written=True):
                if buffer.space == "GM" and (buffer in written
                                             or not _writes_once(statement, loops, fixed)):
                    rewritten.add(buffer)
                written.add(buffer)
            is_loop = statement.verb == "for" and (
                statement.operand("count") != statement.operand("blocks"))
            visit(statement.body, [*loops, statement] if is_loop else loops)
            visit(statement.otherwise, loops)

    visit(block, [])
    return rewritten


def scattered_globals(block: list[Statement]) -> set[Buffer]:
    """Those that are written at places which depend on data."""
    loaded = {each.defines for each in walk(block) if each.name.startswith("ld_")}
    while more := {each.defines for each in walk(block)
                   if each.verb != "for" and each.variables() & loaded} - loaded - {""}:
        loaded |= more
    return {value.buffer for each in walk(block) for _, value in each.operands
            if isinstance(value, Address) and variables_in(value.offset) & loaded
            and value.buffer in each.buffers(written=True)}


def with_independent_loops(block: list[Statement]) -> list[Statement]:
    """Marks the loops that are one instruction filling a tensor piece by piece."""
    fixed = _loop_variables(block)

    def is_independent(statement: Statement) -> bool:
        loops = []
        while statement.verb == "for" and statement.operand("blocks") == 0:
            loops.append(statement)
            work = [inner for inner in statement.body if inner.verb != "mask_lanes"]
            if len(work) != 1:
                return False
            statement = work[0]
        if not loops or statement.reach is None or statement.name.startswith("vsel"):
            return False
        dst: Address = statement.operand("dst")
        return (dst.buffer.space != "GM" and dst.buffer not in statement.buffers(written=False)
                and _writes_once(statement, loops, fixed))

    def rewrite(statements: list[Statement]) -> list[Statement]:
        return [Statement("independent", statement.where, body=[statement])
                if is_independent(statement) else statement if statement.verb == "independent" else
                replace(statement, body=rewrite(statement.body),
                        otherwise=rewrite(statement.otherwise)) for statement in statements]

    return rewrite(block)
