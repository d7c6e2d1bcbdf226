"""What aicsim raises."""

from typing import Any


class Error(Exception):
    """The base of aicsim's exceptions."""


class InputError(Error, ValueError):
    """A job, an array, a file or an argument is at fault. The command exits 2 on this.

    `file`, `line` and `column` are empty or 0 where unknown. `key` is a dotted key of a job, such
    as "inputs.x": a prototype that raises this with a key is reported at that key's line.
    """

    def __init__(self, cause: str, file: str = "", line: int = 0, column: int = 0,
                 key: str = "") -> None:
        place = ":".join(str(part) for part in (file, line, column) if part) if file else key
        super().__init__(f"{place}: {cause}" if place else cause)
        self.cause = cause
        self.file = file
        self.line = line
        self.column = column
        self.key = key

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause, self.file, self.line, self.column, self.key)


class KernelError(Error):
    """The kernel is wrong: a mismatch, or a finding that is an error. The command exits 1 on this.

    `result` is the run, which can still be inspected and written.
    """

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args
