"""`para_check`: what an operator says about its own arguments."""

import functools
import inspect
import math
import numbers
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from aicsim.tbe.dtypes import SUFFIXES
from aicsim.tbe.errors import Line, TbeError

_Function = Callable[..., Any]

SHAPE_SIZE_LIMIT = DIM_LIMIT = MAX_UNKNOWN_SHAPE_NUM = 2 ** 31 - 1
RANK_LIMIT = DEFAULT_MAX_SHAPE_DIM = 8
DEFAULT_MAX_SHAPE_NUM = 200_000_000
MAX_KERNEL_NAME_LEN = MAX_KERNEL_NAEM_LEN = 200
NONE_TYPE = type(None)
OP_NAME = PARAM_NAME = ""
ALL_DTYPE_LIST = (*SUFFIXES, "uint1", "double", "complex32", "complex64")
ALL_FORMAT_LIST = ("ND NCHW NHWC HWCN CHWN NDHWC NCDHW DHWCN DHWNC NC1HWC0 NC1HWC0_C04 NDC1HWC0 "
                   "C1HWNCoC0 FRACTAL_Z FRACTAL_Z_C04 FRACTAL_Z_3D FRACTAL_ZN FRACTAL_NZ "
                   "FRACTAL_ZN_LSTM FRACTAL_ZN_RNN ND_RNN_BIAS").split()

KERNEL_NAME = "kernel_name"
_ATTRIBUTE_TYPES: dict[str, Any] = {
    "INT": numbers.Integral, "FLOAT": numbers.Real, "STR": str, "BOOL": bool, "TYPE": object}
EXPORTS: dict[str, Any] = {
    **{f"{need}_{role}": f"{need}_{role}".lower()
       for need in ("REQUIRED", "OPTION", "DYNAMIC") for role in ("INPUT", "OUTPUT")},
    **{f"{need}_ATTR_{lists}{kind}": f"{need}_ATTR_{lists}{kind}"
       for need in ("REQUIRED", "OPTION") for lists in ("", "LIST_", "LIST_LIST_")
       for kind in _ATTRIBUTE_TYPES},
    **{f"OP_ERROR_CODE_{number:03}": f"E80{number:03}" for number in range(28)},
    "NONE_TYPE": NONE_TYPE,
}
_KINDS_KEY = "__aicsim_kinds__"


def declared_kinds(function: _Function) -> dict[str, str]:
    """What `check_op_params` says each parameter is, if the function has that decorator."""
    return dict(getattr(function, _KINDS_KEY, {}))


def _called(name: str) -> str:
    return f" of '{name}'" if name else ""


def check_shape(shape: Any, min_dim: int = 0, max_dim: int = 2 ** 63 - 1, min_rank: int = 0,
                max_rank: int = RANK_LIMIT, min_size: int = 0, max_size: int = SHAPE_SIZE_LIMIT,
                param_name: str = "") -> None:
    what = f"the shape {shape!r}{_called(param_name)}"
    if not isinstance(shape, (list, tuple)) or not all(
            isinstance(extent, numbers.Integral) for extent in shape):
        raise TbeError(f"{what} is not a list of integers")
    if not min_rank <= len(shape) <= max_rank:
        raise TbeError(f"{what} must have {min_rank} to {max_rank} axes")
    if not all(min_dim <= extent <= max_dim for extent in shape):
        raise TbeError(f"each extent of {what} must be {min_dim} to {max_dim}")
    if not min_size <= math.prod(shape) <= max_size:
        raise TbeError(f"{what} must have {min_size} to {max_size} elements")


def check_shape_rule(shape: Any, min_dim: int | None = None, max_dim: int | None = None,
                     max_shape_num: int | None = None) -> None:
    """Here `dim` is a number of axes."""
    check_shape(shape, min_dim=1, min_rank=1 if min_dim is None else min_dim,
                max_rank=RANK_LIMIT if max_dim is None else max_dim, max_size=2 ** 63 - 1)


def check_shape_size(shape: Sequence[int], limit: int = SHAPE_SIZE_LIMIT + 1) -> None:
    if math.prod(shape) >= limit:
        raise TbeError(f"the shape {list(shape)} must have fewer than {limit} elements")


def check_tensor_shape_size(shape: Sequence[int]) -> int:
    return math.prod(shape)


def check_reduce_shape_rule(shape: Sequence[int]) -> None:
    check_shape_rule(shape)


def _check_choice(what: str, value: Any, choices: Collection[str], name: str) -> None:
    if not isinstance(value, str) or value not in choices:
        listed = choices if isinstance(choices, str) else ", ".join(choices)
        raise TbeError(f"the {what}{_called(name)} is {value}, but must be one of {listed}")


def check_dtype(dtype: Any, check_list: Collection[str] = ALL_DTYPE_LIST,
                param_name: str = "") -> None:
    _check_choice("dtype", dtype.lower() if isinstance(dtype, str) else dtype, check_list,
                  param_name)


def check_dtype_rule(dtype: Any, check_list: Collection[str], param_name: str = "") -> None:
    check_dtype(dtype, check_list, param_name)


def check_format(data_format: Any, check_list: Collection[str] | None = None,
                 param_name: str = "") -> None:
    _check_choice("format", data_format, check_list or ALL_FORMAT_LIST, param_name)


def check_kernel_name(kernel_name: Any) -> None:
    if kernel_name is not None and not re.fullmatch(r"[A-Za-z_]\w{0,199}", str(kernel_name), re.A):
        raise TbeError(f"the kernel name {kernel_name!r} must be an identifier of at most "
                       f"{MAX_KERNEL_NAME_LEN} characters")


def check_elewise_shape_range(inputs: Sequence[Any], support_broadcast: bool = False) -> None:
    shapes = [tuple(tensor["shape"]) for tensor in inputs]
    for extents in zip(*map(reversed, shapes)):
        if len(set(extents) - ({1} if support_broadcast else set())) > 1:
            raise TbeError(f"the shapes {', '.join(str(list(s)) for s in shapes)} do not agree")


def check_and_init_5hdc_reduce_support(input_tensor: Any, axis: Sequence[int],
                                       kernel_name: str = "") -> bool:
    """Whether a reduction is over the padded channels of float16 NC1HWC0."""
    return (input_tensor.get("format") == "NC1HWC0" and input_tensor["dtype"] == "float16"
            and 1 in axis and 4 in axis)


def is_scalar(shape: Any) -> bool:
    return isinstance(shape, (list, tuple)) and list(shape) == [1]


def _check_tensor(name: str, tensor: Any) -> None:
    if not isinstance(tensor, dict):
        raise TbeError(f"'{name}' must be a dict that describes a tensor, not {tensor!r}")
    for key in ("shape", "format", "ori_shape", "ori_format", "dtype"):
        if key not in tensor:
            raise TbeError(f"'{name}' has no key '{key}'")
    for prefix in ("", "ori_"):
        check_shape(tensor[prefix + "shape"], param_name=name)
        check_format(tensor[prefix + "format"], param_name=name)
    check_dtype(tensor["dtype"], param_name=name)


def _is_attribute(value: Any, kind: str) -> bool:
    if kind.startswith("LIST_"):
        return isinstance(value, (list, tuple)) and all(
            _is_attribute(item, kind.removeprefix("LIST_")) for item in value)
    return isinstance(value, _ATTRIBUTE_TYPES[kind])


def _check_kind(name: str, value: Any, kind: Any) -> None:
    if not isinstance(kind, str):
        for choice in kind:
            try:
                return _check_kind(name, value, choice)
            except TbeError:
                continue
        raise TbeError(f"'{name}' is {value!r}, which is none of {', '.join(kind)}")
    if value is None and kind.lower().startswith("option"):
        return None
    if kind == KERNEL_NAME:
        check_kernel_name(value)
    elif kind.startswith("dynamic"):
        if not isinstance(value, (list, tuple)) or not value:
            raise TbeError(f"'{name}' must be a list of tensors, not {value!r}")
        for tensor in value:
            _check_tensor(name, tensor)
    elif "_ATTR_" not in kind:
        _check_tensor(name, value)
    elif not _is_attribute(value, wanted := kind.partition("_ATTR_")[2]):
        raise TbeError(f"'{name}' must be {wanted.lower().replace('list_', 'a list of ')}, "
                       f"not {value!r}")
    return None


def _check_type(name: str, value: Any, types: Any) -> None:
    if not isinstance(value, types):
        raise TbeError(f"'{name}' must be {types}, not {value!r}")
    if isinstance(value, dict) and not {"shape", "dtype"} <= value.keys():
        raise TbeError(f"'{name}' needs the keys 'shape' and 'dtype'")


def _checking(check: Callable[[str, Any, Any], None], rules: Sequence[Any],
              declares: bool) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        names = list(inspect.signature(function).parameters)
        rule_of = dict(zip(names, rules))
        code = inspect.unwrap(function).__code__

        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            for name, value in [*zip(names, args), *kwargs.items()]:
                try:
                    if name in rule_of:
                        check(name, value, rule_of[name])
                except TbeError as error:
                    raise TbeError(error.cause, Line(code.co_filename,
                                                     code.co_firstlineno)) from None
            return function(*args, **kwargs)

        if declares:
            setattr(checked, _KINDS_KEY, {name: rule if isinstance(rule, str) else rule[0]
                                          for name, rule in rule_of.items()})
        return checked

    return decorate


def check_op_params(*kinds: Any, **ignored: Any) -> Callable[[_Function], _Function]:
    return _checking(_check_kind, kinds, declares=True)


def check_input_type(*types: Any, **ignored: Any) -> Callable[[_Function], _Function]:
    return _checking(_check_type, types, declares=False)
