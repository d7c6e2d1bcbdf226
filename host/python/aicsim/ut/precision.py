"""A precision case's inputs, and the vendor's rule for its outputs."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from aicsim._arrays import Array, dtype_name, pack, unpack
from aicsim.errors import InputError


@dataclass
class PrecisionStandard:
    """The vendor's names mislead: `atol` and `max_atol` are relative, and `rtol` is a share.

    An element is off unless |got - expected| <= atol * |expected|. A case fails if more than the
    share `rtol` of them are off, or if any is outside `max_atol`.
    """

    rtol: float
    atol: float
    max_atol: float | None = None
    precision_type: str = "percent"  # or "absolute", which makes both tolerances so


def default_standard(dtype: str) -> PrecisionStandard:
    if dtype_name(dtype) == "float32":
        return PrecisionStandard(0.0001, 0.0001, 0.01)
    if dtype_name(dtype) in ("int8", "uint8"):
        return PrecisionStandard(0.001, 1, 1)
    return PrecisionStandard(0.001, 0.001, 0.1)


def rounded(values: Any, dtype: str) -> Array:
    with np.errstate(all="ignore"):
        return unpack(pack(values, dtype))


def find_mismatch(got: Array, expected: Array, standard: PrecisionStandard) -> str | None:
    """Why an output fails, if it does. A NaN or an infinity must be just where one is expected."""
    wide, wanted = got.astype(np.float64), expected.astype(np.float64)
    with np.errstate(all="ignore"):
        is_same = (got == expected) | (np.isnan(wide) & np.isnan(wanted))
        scale = 1 if standard.precision_type == "absolute" else np.abs(wanted)
        error = np.where(is_same, 0, np.abs(wide - wanted) / scale)
    error = np.where(np.isnan(error), np.inf, error)
    is_special = ~is_same & ~(np.isfinite(wide) & np.isfinite(wanted))
    off = int(np.count_nonzero(error > standard.atol))
    if is_special.any():
        error = is_special
        cause = f"{is_special.sum()} of {got.size} elements are wrong in being NaN or infinite"
    elif off > standard.rtol * got.size:
        cause = (f"{off} of {got.size} elements are off by more than atol={standard.atol}, and "
                 f"rtol={standard.rtol} allows {math.floor(standard.rtol * got.size)}")
    elif standard.max_atol is not None and error.max() > standard.max_atol:
        cause = f"an element is off by more than max_atol={standard.max_atol}"
    else:
        return None
    worst = np.unravel_index(np.argmax(error), got.shape)
    return f"{cause}; at {[int(i) for i in worst]} it is {got[worst]!s}, not {expected[worst]!s}"


def _softmax(values: Array) -> Array:
    powers = np.exp(values - values.max())
    return np.asarray(powers / powers.sum())


def _draw(name: str, a: float, b: float, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
    def uniform() -> Array:
        return rng.uniform(a, b, shape)

    least = 1e-4  # keeps a scale above zero
    draws: dict[str, Callable[[], Any]] = {
        "uniform": uniform,
        "normal": lambda: rng.normal(a, abs(b) + least, shape),
        "laplace": lambda: rng.laplace(a, abs(b) + least, shape),
        "beta": lambda: rng.beta(abs(a) + least, abs(b) + least, shape),
        "triangular": lambda: (rng.triangular(a, rng.uniform(a, b), b, shape) if a < b
                               else uniform()),
        "relu": lambda: np.maximum(uniform(), 0),
        "sigmoid": lambda: 1 / (1 + np.exp(-uniform())),
        "tanh": lambda: np.tanh(uniform()),
        "softmax": lambda: _softmax(uniform())}
    if name not in draws:
        raise InputError(f"there is no distribution '{name}'; there are {', '.join(draws)}")
    return draws[name]()


def input_values(tensor: Mapping[str, Any], folder: str, rng: np.random.Generator) -> Array:
    """From `data_path`, or else `value`, or else drawn. A path may also start from `folder`."""
    shape, dtype = tuple(tensor["shape"]), dtype_name(tensor["dtype"])
    size = math.prod(shape)
    if tensor.get("data_path"):
        beside = os.path.join(folder, tensor["data_path"])
        path = beside if os.path.exists(beside) else tensor["data_path"]
        stored = np.fromfile(path, "uint16" if dtype == "bfloat16" else dtype, count=size)
        if stored.size < size:
            raise InputError(f"{path} has {stored.size} elements, but {list(shape)} needs {size}")
        return unpack((dtype, shape, stored))
    if tensor.get("value") is not None:
        values = np.array(tensor["value"])
        if values.size != size:
            raise InputError(f"a value has the shape {list(values.shape)}, not {list(shape)}")
        return rounded(values.reshape(shape), dtype)
    if dtype == "bool":
        return rounded(rng.integers(0, 2, shape), dtype)
    a, b = tensor.get("value_range", (0.1, 1))
    return rounded(_draw(tensor.get("distribution", "uniform"), a, b, shape, rng), dtype)
