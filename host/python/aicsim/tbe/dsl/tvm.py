"""What the DSL borrows from TVM."""

import contextlib
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from aicsim.tbe.dsl.graph import (Constant, FloatImm, IntImm, Tensor, const, require_shape,
                                  result_of)
from aicsim.tbe.dtypes import canonical, is_float
from aicsim.tbe.errors import unsupported


def placeholder(shape: Any, dtype: Any = None, name: str = "placeholder",
                attrs: Any = None) -> Tensor:
    dtype, extents = result_of("placeholder", [require_shape(shape), canonical(dtype or "float32"),
                                               name])
    tensor = Tensor("placeholder", [], extents, dtype, name)
    tensor.op.attrs = {key: convert(value) for key, value in (attrs or {}).items()}
    return tensor


def convert(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [convert(item) for item in value]
    return const(value) if isinstance(value, (int, float)) else value


def _limits(dtype: str) -> Any:
    return np.finfo(dtype) if is_float(dtype) else np.iinfo(dtype)


def min_value(dtype: str) -> Any:
    return const(_limits(dtype).min, dtype)


def max_value(dtype: str) -> Any:
    return const(_limits(dtype).max, dtype)


def create_schedule(*arguments: Any, **keywords: Any) -> NoReturn:
    unsupported("tvm.create_schedule", "use auto_schedule, or write the kernel in TIK")


EXPORTS = {"const": const, "Tensor": Tensor, "IntImm": IntImm, "UIntImm": IntImm,
           "FloatImm": FloatImm, "ConstExpr": Constant, "Expr": Constant, "PrimExpr": Constant,
           "Var": type("Var", (), {}), "TVMError": RuntimeError,
           "target": SimpleNamespace(cce=contextlib.nullcontext),
           "container": SimpleNamespace(Array=list)}
