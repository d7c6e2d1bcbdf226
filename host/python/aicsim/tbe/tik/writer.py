"""Writes a recorded kernel as a recipe."""

from dataclasses import replace
from typing import Any

from aicsim.tbe.errors import Line
from aicsim.tbe.recipe import Recipe
from aicsim.tbe.tik import analysis
from aicsim.tbe.tik.program import BLOCK_INDEX, Address, Buffer, Program, Statement, walk
from aicsim.tbe.tik.split_cores import SplitKernel


class Writer:
    def __init__(self, program: Program, name: str, where: Line) -> None:
        self._program = program
        self._name = name
        self._where = where
        self._recipe = Recipe()
        self._keys: dict[Buffer, str] = {}

    def write(self, prologue: list[Statement], names: dict[Buffer, str]) -> str:
        """`names` has the kernel's inputs and outputs. Two with one name are one tensor."""
        body = analysis.without_jumps(self._program, prologue + self._program.body)
        if any(statement.name == "set_atomic_add" for statement in walk(body)):
            body.append(Statement("call", self._where, "set_atomic_none"))
        touched = {buffer for statement in walk(body) if statement.verb == "call"
                   for buffer in statement.buffers()}
        names = dict(names)
        for buffer in self._program.globals:
            if buffer in touched and buffer not in names:
                names[buffer] = f"{buffer.name}_{buffer.key}"
                copies = self._program.blocks if buffer.is_per_block else 1
                self._recipe.add(self._where, "workspace", names[buffer],
                                 (buffer.size or 0) * copies, buffer.initial)
        body = analysis.with_independent_loops(self._past_the_cache(body, names))

        cores = {statement.core for statement in walk(body) if statement.verb != "tensor"}
        is_split = "cube" in cores and not self._program.target.is_coupled
        self._recipe.add(self._where, "kernel", self._name, "cube" if is_split else "vector")
        self._declare_globals(names, analysis.rewritten_globals(body))
        if any(BLOCK_INDEX in statement.variables() for statement in walk(body)):
            self._recipe.add(self._where, "blocks", BLOCK_INDEX, self._program.blocks)
        self._keys.update((buffer, buffer.key) for buffer in touched - names.keys())
        if is_split and "vector" in cores:
            self._write_split(SplitKernel(body, self._program.target.name))
        else:
            self._write(body)
        self._recipe.add(self._where, "compile")
        return self._recipe.text()

    def _past_the_cache(self, body: list[Statement], names: dict[Buffer, str]) -> list[Statement]:
        """The scalar unit's cache would not see what the kernel itself stores."""
        written = {names.get(buffer) for statement in walk(body)
                   for buffer in statement.buffers(written=True)}

        def rewrite(block: list[Statement]) -> list[Statement]:
            return [replace(each, body=rewrite(each.body), otherwise=rewrite(each.otherwise),
                            name=each.name.replace("ld_gm", "ld_dev")
                            if any(names.get(buffer, "") in written for buffer in each.buffers())
                            else each.name) for each in block]

        return rewrite(body)

    def _declare_globals(self, names: dict[Buffer, str], rewritten: set[Buffer]) -> None:
        for name in dict.fromkeys(names.values()):
            same = [buffer for buffer in names if names[buffer] == name]
            self._keys.update(dict.fromkeys(same, same[0].key))
            self._recipe.add(self._where, "global", same[0].key, name, 0,
                             len(same) > 1 or same[0] in rewritten)

    def _write_split(self, kernel: SplitKernel) -> None:
        first = Statement("call", self._where, "get_subblockid", defines="subblock")
        choice = Statement("if", self._where, "", [("value", ("seq", "subblock", 0))],
                           body=kernel.program_for("vector"), otherwise=kernel.program_for("idle"))
        for core, body in (("cube", kernel.program_for("cube")), ("vector", [first, choice])):
            self._write_block(self._where, body, "on", core)

    def _text(self, value: Any) -> str:
        if isinstance(value, Address):
            return f"&{self._keys[value.buffer]} {self._text(value.offset)}"
        if isinstance(value, tuple):
            return f"{value[0]} {self._text(value[1])} {self._text(value[2])}"
        return f"${value}" if isinstance(value, str) else str(int(value))

    def _write_block(self, where: Line, body: list[Statement], *head: Any) -> None:
        self._recipe.add(where, *head)
        self._write(body)
        self._recipe.add(where, "end")

    def _write(self, block: list[Statement]) -> None:
        for statement in block:
            verb, where = statement.verb, statement.where
            defined = [statement.defines] if statement.defines else []
            if verb == "tensor":
                buffer = statement.operand("tensor").buffer
                if buffer in self._keys:
                    self._recipe.add(where, verb, buffer.key, buffer.name, buffer.size,
                                     buffer.space, buffer.address)
                continue
            operands = [self._text(value) for _, value in statement.operands]
            if verb == "call":
                self._recipe.add(where, verb, statement.defines, statement.name, *(
                    f"{name}={text}" for (name, _), text in zip(statement.operands, operands)))
            elif verb in ("for", "if", "independent"):
                self._write_block(where, statement.body, verb, *defined, *operands)
                if statement.otherwise:
                    self._write_block(where, statement.otherwise, "else")
            else:
                self._recipe.add(where, verb, *defined, *operands)
