"""`error_manager_vector` and its kin. Each raises a RuntimeError that names the user's line."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from aicsim.tbe.errors import TbeError

# The parameters after `op_name`, and the message.
_MESSAGES = {
    "input_value_invalid": ("param_name excepted_value real_value", "{0} must be {1}, not {2}"),
    "miss_mandatory_parameter": ("param_name", "{0} is missing"),
    "input_param_not_in_range": ("param_name min_value max_value value",
                                 "{0} must be {1} to {2}, not {3}"),
    "input_param_range_invalid": ("param_name min_value max_value real_value",
                                  "{0} must have {1} to {2} axes, not {3}"),
    "input_dtype_not_supported": ("param_name excepted_dtype_list dtype",
                                  "the dtype of {0} must be one of {1}, not {2}"),
    "dtype_invalid": ("param_name expected_list dtype",
                      "the dtype of {0} must be one of {1}, not {2}"),
    "check_params_rules": ("rule_desc param_name param_value", "{0}, but {1} is {2}"),
    "input_format_invalid": ("param_name excepted_format_list actual_format",
                             "the format of {0} must be one of {1}, not {2}"),
    "inputs_shape_not_equal": ("param_name1 param_name2 param1_shape param2_shape expect_shape",
                               "{0} and {1} must both have the shape {4}, not {2} and {3}"),
    "inputs_dtype_not_equal": ("param_name1 param_name2 param1_dtype param2_dtype",
                               "{0} and {1} must have one dtype, not {2} and {3}"),
    "input_shape_invalid": ("param_name error_detail", "the shape of {0} is invalid: {1}"),
    "two_input_shape_invalid": ("param_name1 param_name2 error_detail",
                                "the shapes of {0} and {1} are invalid: {2}"),
    "two_input_dtype_invalid": ("param_name1 param_name2 error_detail",
                                "the dtypes of {0} and {1} are invalid: {2}"),
    "two_input_format_invalid": ("param_name1 param_name2 error_detail",
                                 "the formats of {0} and {1} are invalid: {2}"),
    "pad_mode_invalid": ("expected_pad_mode actual_pad_mode", "the padding must be {0}, not {1}"),
    "specific_reson": ("reason", "{0}"),
    "specific": ("reason", "{0}"),
    "specific_user": ("reason", "{0}"),
}


def _raiser(parameters: str, message: str) -> Callable[..., NoReturn]:
    signature = inspect.Signature([inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD)
                                   for name in ["op_name", *parameters.split()]])

    def raise_error(*args: Any, **kwargs: Any) -> NoReturn:
        op_name, *values = signature.bind(*args, **kwargs).arguments.values()
        raise TbeError(f"{op_name}: {message.format(*values)}")

    return raise_error


def get_error_message(args: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}: {value}" for key, value in args.items())


def raise_runtime_error(args: Mapping[str, Any]) -> NoReturn:
    raise TbeError(get_error_message(args))


EXPORTS = {f"raise_err_{name}": _raiser(*row) for name, row in _MESSAGES.items()}
