"""Writes the text that kernels/recipe replays."""

from typing import Any

from aicsim.tbe.errors import Line

_SEPARATORS = str.maketrans("\t\n", "  ")


def _word(value: Any) -> str:
    if isinstance(value, (list, tuple)):
        return ",".join(str(int(item)) for item in value)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return repr(float(value))
    text = "" if value is None else str(value)
    return text.translate(_SEPARATORS).encode(errors="replace").decode()


class Recipe:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._where: Line | None = None

    def add(self, where: Line, verb: str, *arguments: Any) -> None:
        if where != self._where:
            self._where = where
            self.add(where, "at", *where)
        self._lines.append("\t".join([verb, *map(_word, arguments)]))

    def text(self) -> str:
        return "\n".join(self._lines) + "\n"
