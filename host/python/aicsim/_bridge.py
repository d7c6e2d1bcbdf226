"""The Python end of host/python/bridge.h: calls from the library, and errors in both directions."""

import importlib
import inspect
import json
import math
import os
import sysconfig
import threading
import traceback
from collections.abc import Mapping
from typing import Any

import numpy as np

from aicsim._arrays import Packed, pack, unpack
from aicsim.errors import Error, InputError
from aicsim.tbe.errors import TbeError

_LIBRARIES = (os.path.dirname(__file__) + os.sep, sysconfig.get_path("stdlib") + os.sep, "<frozen")

# The exception behind the error that is on its way through the library.
_in_flight = threading.local()


def is_users_file(file: str) -> bool:
    return not file.startswith(_LIBRARIES) and not file.startswith(os.path.dirname(np.__file__))


def error_in(function: Any, cause: str) -> InputError:
    """At the line that defines a function of the user's."""
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    return InputError(cause, code.co_filename, code.co_firstlineno) if code else InputError(cause)


def blame(error: BaseException) -> InputError | None:
    """An exception as an error at the user's innermost line; None if no code of theirs ran."""
    if isinstance(error, InputError) and (error.file or error.key):
        return error
    if isinstance(error, TbeError) and error.file and is_users_file(error.file):
        return InputError(error.cause, error.file, error.line)
    if isinstance(error, SyntaxError) and error.filename:
        return InputError(f"{type(error).__name__}: {error.msg}", error.filename,
                          error.lineno or 0, error.offset or 0)
    lines = [(frame.f_code.co_filename, line) for frame, line in
             traceback.walk_tb(error.__traceback__) if is_users_file(frame.f_code.co_filename)]
    # An installed library that the user called is not where they should look.
    lines = [place for place in lines if "-packages" + os.sep not in place[0]] or lines
    is_ours = isinstance(error, Error)
    if not lines:
        return InputError(str(error)) if is_ours else None
    file, line = lines[-1]
    cause = str(error) if is_ours else f"{type(error).__name__}: {error}".removesuffix(": ")
    return InputError(cause, file, line)


def to_plain(value: Any, arrays: list[Packed] | None = None) -> Any:
    """What JSON can hold. Arrays go to `arrays`, or become lists if there is none."""
    if isinstance(value, np.ndarray) and arrays is not None:
        arrays.append(pack(value))
        return {"$array": len(arrays) - 1}
    if isinstance(value, (np.ndarray, np.generic)):
        return to_plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): to_plain(item, arrays) for key, item in value.items()}
    if isinstance(value, (list, tuple, range)):
        return [to_plain(item, arrays) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return np.dtype(value).name
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def like_default(value: Any, parameter: inspect.Parameter | None) -> Any:
    """A job's `2` is 2.0 to a parameter whose default is a float, as checks of types expect."""
    default = parameter.default if parameter else None
    is_number = type(value) in (int, float)
    return type(default)(value) if is_number and type(default) in (float, str) else value


def to_json(value: Any, arrays: list[Packed] | None = None) -> str:
    def refuse(other: object) -> None:
        raise InputError(f"expected a number, text, a list or a dict, but this is {other!r}")

    return json.dumps(to_plain(value, arrays), ensure_ascii=False, default=refuse)


def dispatch(function: str, keywords: str,
             arrays: list[Packed]) -> tuple[str, list[Packed], tuple[Any, ...] | None]:
    """The reply's JSON and its arrays, or else the parts of an InputError."""
    def revive(members: dict[str, Any]) -> Any:
        if members.keys() == {"$float"}:  # one that JSON cannot spell
            return float(members["$float"])
        return unpack(arrays[members["$array"]]) if members.keys() == {"$array"} else members

    module, name = function.split(":")
    try:
        reply = getattr(importlib.import_module(module), name)(
            **json.loads(keywords, object_hook=revive))
        returned: list[Packed] = []
        return to_json(reply, returned), returned, None
    except (Exception, SystemExit) as error:
        fault = blame(error)
        if fault is None:
            raise
        _in_flight.error = (fault.cause, error)
        cause = fault.cause.encode(errors="replace").decode()
        return "", [], (cause, os.fsencode(fault.file), fault.line, fault.column, fault.key)


def input_error(cause: str, file: str, line: int, column: int, key: str) -> InputError:
    """The exception for the library's InputError."""
    error = InputError(cause, file, line, column, key)
    text, original = vars(_in_flight).pop("error", ("", None))
    if original is not None and text in cause:
        error.__cause__ = original
    return error
