"""The decorators and tables that tell a framework about an operator. aicsim needs none of what they
record, so they leave functions as they are."""

import inspect
import json
from collections.abc import Callable, Iterable
from typing import Any


def register_operator(*arguments: Any, **keywords: Any) -> Any:
    """Stands for every decorator whose name starts `register_`, with arguments or without."""
    if len(arguments) == 1 and inspect.isfunction(arguments[0]):
        return arguments[0]
    return lambda function: function


op_info_register = custom_info_register = register_operator


class _FusionManager:
    register = staticmethod(register_operator)

    @property
    def fusion_manager(self) -> "_FusionManager":
        """Files reach the object through its module, or take one for the other."""
        return self

    def get_build_cfg(self) -> str:
        return "enable"

    def set_current_op_pattern(self, pattern: str) -> None:
        pass


class _Context:
    """What a dynamic operator tells its tiling function. The shapes here are static."""

    def get_op_mode(self) -> str:
        return "static"

    def get_addition(self, key: str) -> None:
        return None

    def add_compile_info(self, key: str, value: Any) -> None:
        pass

    add_addition = add_build_json_result = add_compile_info


def get_context() -> _Context:
    return _Context()


def in_record() -> bool:
    """Whether it is being fused with other operators."""
    return False


class OpPatternMode:
    NONE = ""
    ELEWISE = "elewise"
    ELEWISE_WITH_BROADCAST = "broadcast"
    REDUCE = "reduce"
    NORM = "norm"
    TRANSDATA = "transdata"


class OpImplMode:
    SUPER_PERFORMANCE = "super_performance"
    HIGH_PERFORMANCE = "high_performance"
    HIGH_PRECISION = "high_precision"


def gen_param(classify: str, name: str, datatype: str, format: str,
              **more: Any) -> tuple[str, dict[str, Any]]:
    """One row of what `op_select_format` returns."""
    known = {key: value for key, value in more.items() if value is not None}
    return classify, {"name": name, "dtype": datatype, "format": format, **known}


def get_dynamic_param_in_json(param_desc_list: Iterable[tuple[str, dict[str, Any]]]) -> str:
    return json.dumps(dict(param_desc_list), indent=4)


class TBERegOp:
    """MindSpore's chain of calls that describes an operator, for when MindSpore is absent."""

    def __init__(self, op_name: str = "") -> None:
        self._op_name = op_name

    def __getattr__(self, name: str) -> Callable[..., "TBERegOp"]:
        return lambda *arguments, **keywords: self

    def get_op_info(self) -> dict[str, str]:
        return {"op_name": self._op_name}


class _DataTypes:
    def __getattr__(self, name: str) -> tuple[str, ...]:
        return tuple(name.split("_", 1))


EXPORTS = {"fusion_manager": _FusionManager(), "DataType": _DataTypes(), "CustomRegOp": TBERegOp,
           "register": register_operator}
