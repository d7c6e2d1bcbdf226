"""Element types, by the names that operator files use."""

from typing import Any

import numpy as np

from aicsim.tbe.errors import TbeError

# As in an instruction's name.
SUFFIXES = {
    "bool": "u8", "int4": "s4", "int8": "s8", "uint8": "u8", "int16": "s16", "uint16": "u16",
    "int32": "s32", "uint32": "u32", "int64": "s64", "uint64": "u64", "float16": "f16",
    "bfloat16": "bf16", "float32": "f32", "float64": "f64",
}
_ALIASES = {"float": "float32", "half": "float16", "double": "float64", "int": "int32",
            "uint1": "bool", "fp16": "float16", "fp32": "float32"}


def canonical(dtype: Any) -> str:
    is_numpy = isinstance(dtype, np.dtype) or (isinstance(dtype, type)
                                               and issubclass(dtype, np.generic))
    name = np.dtype(dtype).name if is_numpy else str(dtype).lower()
    name = _ALIASES.get(name, name)
    if name not in SUFFIXES:
        raise TbeError(f"there is no type {dtype!r}; choose from {', '.join(SUFFIXES)}")
    return name


def bits_of(dtype: str) -> int:
    return int(SUFFIXES[dtype].lstrip("bfsu"))


def bytes_of(dtype: str) -> int:
    return max(bits_of(dtype) // 8, 1)


def is_float(dtype: str) -> bool:
    return "float" in dtype


def encode(value: float, dtype: str) -> int:
    """The bits of a number as one element, as a signed 64-bit register holds them."""
    if not is_float(dtype):
        bits = bits_of(dtype)
        low = int(value) & ((1 << bits) - 1)
        is_signed = dtype.startswith("int") or bits == 64
        return low - (1 << bits) if is_signed and low >> (bits - 1) else low
    if dtype == "bfloat16":
        wide = encode(value, "float32")
        return (wide + 0x7FFF + (wide >> 16 & 1)) >> 16
    with np.errstate(over="ignore"):
        raw = np.array(value, np.float64).astype(dtype).tobytes()
    return int.from_bytes(raw, "little", signed=dtype == "float64")
