"""Between NumPy's arrays and the library's tensors. NumPy lacks bfloat16, so float32 stands in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from aicsim import _core
from aicsim.errors import InputError

Array = npt.NDArray[Any]
# The type's name, the shape, and a buffer of the elements in row-major order.
Packed = tuple[str, Sequence[int], Any]

DTYPES = tuple(_core.dtype_names())
_ALIASES = _core.dtype_aliases()


def dtype_name(dtype: Any) -> str:
    """The library's name for a name, or for one of NumPy's types."""
    name = dtype.lower() if isinstance(dtype, str) else np.dtype(dtype).name
    name = _ALIASES.get(name, name)
    if name not in DTYPES:
        raise InputError(f"a tensor cannot have the type {name}; it takes {', '.join(DTYPES)}")
    return name


def _bfloat16_bits(array: Array) -> Array:
    """Rounds to nearest even."""
    single = np.ascontiguousarray(array, np.float32)
    bits = single.view(np.uint32)
    rounded = (bits + np.uint32(0x7FFF) + ((bits >> 16) & 1)) >> 16
    return np.where(np.isnan(single), (bits >> 16) | 0x40, rounded).astype(np.uint16)


def pack(values: npt.ArrayLike, dtype: Any = None) -> Packed:
    """As `dtype`, if one is given."""
    array = np.asarray(values)
    name = dtype_name(array.dtype if dtype is None else dtype)
    elements = _bfloat16_bits(array) if name == "bfloat16" else np.ascontiguousarray(array, name)
    return name, array.shape, elements.reshape(-1).view(np.uint8)


def unpack(packed: Packed) -> Array:
    name, shape, data = packed
    if name != "bfloat16":
        return np.frombuffer(data, name).reshape(shape)
    return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(shape)
