"""The user's line, and errors that name it."""

import contextlib
import inspect
import os
import sys
from collections.abc import Iterator, Mapping
from types import FrameType
from typing import Any, NamedTuple, NoReturn

from aicsim.errors import Error, InputError

_OURS = (os.path.dirname(os.path.dirname(__file__)) + os.sep, contextlib.__file__, "<frozen")


class Line(NamedTuple):
    file: str
    number: int


def users_line() -> Line:
    """The innermost line on the stack that is not aicsim's."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename.startswith(_OURS):
        frame = frame.f_back
    return Line(frame.f_code.co_filename, frame.f_lineno) if frame else Line("", 0)


class TbeError(Error, RuntimeError):
    """An operator file is at fault, or its arguments are. The vendor raises RuntimeError too."""

    def __init__(self, cause: str, where: Line | None = None) -> None:
        self.cause = cause
        self.file, self.line = where or users_line()
        super().__init__(f"{self.file}:{self.line}: {cause}" if self.file else cause)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause, Line(self.file, self.line))


class Unsupported(TbeError):
    """The vendor's stack would have taken it."""


def unsupported(what: str, hint: str = "") -> NoReturn:
    raise Unsupported(f"aicsim does not support {what}" + (f"; {hint}" if hint else ""))


@contextlib.contextmanager
def from_library(context: str = "") -> Iterator[None]:
    """Turns what the compiler refuses into a TbeError."""
    try:
        yield
    except InputError as error:
        where = Line(error.file, error.line) if error.file else None
        raise TbeError(context + error.cause, where) from None


def name_generated_functions(functions: Mapping[str, Any]) -> None:
    """So that Python's complaint about a call's arguments names what the user called."""
    for name, function in functions.items():
        if inspect.isfunction(function) and "<locals>" in function.__qualname__:
            function.__qualname__ = name


class Missing:
    """A vendor name that aicsim lacks. Importing it is harmless, and using it is an error."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> "Missing":
        if name.startswith("__") or name == "_name":
            raise AttributeError(name)
        return Missing(f"{self._name}.{name}")

    def __repr__(self) -> str:
        return f"<unsupported {self._name}>"

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        unsupported(self._name)

    __call__ = __bool__ = __iter__ = __getitem__ = __contains__ = __index__ = __float__ = _refuse
    __enter__ = __exit__ = __instancecheck__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __rmod__ = _refuse
    __floordiv__ = __rfloordiv__ = __truediv__ = __rtruediv__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (type(self._name, (), {"__new__": self._refuse}),)

    def __hash__(self) -> int:
        return hash(self._name)
