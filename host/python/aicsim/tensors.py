"""Descriptions of tensors, and arrays that say more than NumPy can."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from aicsim._arrays import Array, dtype_name


@dataclass(frozen=True, init=False)
class TensorSpec:
    """A tensor without values. As an input of a run it is filled at random."""

    shape: tuple[int, ...]
    dtype: str
    format: str | None

    def __init__(self, shape: Iterable[int], dtype: Any, format: str | None = None) -> None:
        object.__setattr__(self, "shape", tuple(int(extent) for extent in shape))
        object.__setattr__(self, "dtype", dtype_name(dtype))
        object.__setattr__(self, "format", format)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def as_dict(self) -> dict[str, Any]:
        """As a job describes it."""
        described: dict[str, Any] = {"shape": list(self.shape), "dtype": self.dtype}
        return described | ({"format": self.format} if self.format else {})


class Tensor:
    """An array with a type that NumPy lacks, or a format: `Tensor(x, "bfloat16")`.

    The values are rounded to `dtype`. `format` says how they already lie.
    """

    def __init__(self, values: npt.ArrayLike, dtype: Any = None, format: str | None = None) -> None:
        self.values: Array = np.asarray(values)
        self.spec = TensorSpec(self.values.shape, self.values.dtype if dtype is None else dtype,
                               format)
