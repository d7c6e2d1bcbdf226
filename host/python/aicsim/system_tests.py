"""The parts of a system test that are the user's Python: expectation and fuzzing functions."""

import inspect
import os
import random
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from aicsim import tbe
from aicsim._arrays import Array
from aicsim._bridge import to_plain
from aicsim.errors import InputError


def _call(file: str, name: str, keywords: dict[str, Any], check: Callable[[Any], Any]) -> Any:
    """Calls a function of a file that may import its neighbours, and checks what it returns."""
    folder = os.path.dirname(os.path.abspath(file))
    known = set(sys.modules)
    sys.path.insert(0, folder)
    try:
        function = tbe.load_entry(file, name)
        code = getattr(function, "__code__", None)
        line = code.co_firstlineno if code else 0
        try:
            inspect.signature(function).bind(**keywords)
        except TypeError as error:
            raise InputError(f"{name} is called with the keywords ({', '.join(keywords)}): {error}",
                             file, line) from None
        result = function(**keywords)
        try:
            return check(result)
        except ValueError as error:
            raise InputError(f"{name} {error}", file, line) from None
    finally:
        sys.path.remove(folder)
        # Another case's folder may have a module of the same name.
        for added in set(sys.modules) - known:
            if os.path.dirname(vars(sys.modules[added]).get("__file__") or "") == folder:
                del sys.modules[added]


def expect(file: str, name: str, keywords: dict[str, Any], outputs: int) -> list[Array]:
    """An array for each output."""
    def check(result: Any) -> list[Array]:
        results = list(result) if isinstance(result, (list, tuple)) else [result]
        if len(results) != outputs:
            raise ValueError(f"returns {len(results)} arrays, but the case has {outputs} outputs")
        arrays = [np.asarray(one) for one in results]
        if any(array.dtype.kind not in "biuf" for array in arrays):
            raise ValueError("must return an array of real numbers for each output")
        return arrays

    for tensor in keywords.values():
        if isinstance(tensor, dict) and "value" in tensor:
            tensor["value"] = tensor["value"].copy()  # so that the function may change it
    arrays: list[Array] = _call(file, name, keywords, check)
    return arrays


def fuzz(file: str, name: str, seed: list[int]) -> Any:
    """What the function draws for one case, from generators that `seed` sets."""
    def check(result: Any) -> Any:
        if not isinstance(result, Mapping):
            raise ValueError("must return a dict, with input_desc, output_desc or attr")
        return to_plain(result)

    random.seed(str(seed))
    np.random.seed(random.getrandbits(32))
    return _call(file, name, {}, check)
