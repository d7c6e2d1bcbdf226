"""How a test file declares its cases."""

import itertools
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from aicsim._bridge import is_users_file
from aicsim.errors import InputError

Socs = str | Sequence[str] | None


@dataclass
class Case:
    suite: "OpUT"
    name: str
    kind: str  # "compile", "precision" or "custom"
    socs: list[str]  # empty for all
    file: str
    line: int
    settings: Mapping[str, Any] = field(default_factory=dict)  # the dict that the file gave
    function: Callable[[str], Any] | None = None  # of a custom case


class Collector:
    """While a file is being loaded, its suites gather here, and do not run by themselves."""

    suites: list["OpUT"] | None = None


def _users_line() -> tuple[str, int]:
    frame = sys._getframe(1)
    while frame.f_back and not is_users_file(frame.f_code.co_filename):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def as_list(given: Socs) -> list[str]:
    names = given.split(",") if isinstance(given, str) else given or []
    return [name.strip() for name in names]


class OpUT:
    """The cases of one operator's function, which by default is impl.NAME.NAME in snake case."""

    def __init__(self, op_type: str, op_module_name: str | None = None,
                 op_func_name: str | None = None) -> None:
        snake_case = re.sub("(?<!^)(?=[A-Z])", "_", op_type).lower()
        self.op_type = op_type
        self.op_module_name = op_module_name or f"impl.{snake_case}"
        self.op_func_name = op_func_name or snake_case
        self.case_file = _users_line()[0]
        self.cases: dict[str, Case] = {}
        self._unnamed = itertools.count(1)
        if Collector.suites is not None:
            Collector.suites.append(self)

    def add_case(self, support_soc: Socs = None, case: Mapping[str, Any] | None = None) -> None:
        """The function must build and compile, or raise what the case's `expect` says."""
        self._add("compile", support_soc, case)

    def add_precision_case(self, support_soc: Socs = None,
                           case: Mapping[str, Any] | None = None) -> None:
        """The kernel is also simulated, and compared with the case's `calc_expect_func`."""
        self._add("precision", support_soc, case)

    def add_cust_test_func(self, support_soc: Socs = None,
                           test_func: Callable[[str], Any] | None = None) -> None:
        """The function gets the chip's name, and must not raise."""
        if not callable(test_func):
            raise InputError("add_cust_test_func needs a function as test_func")
        self._keep(f"{self.op_type}_{test_func.__name__}", "custom", support_soc,
                   function=test_func)

    def add_test_cfg_cov_case(self, cfg_path_root: str | None = None) -> None:
        """Adds nothing, as on the vendor's stack."""

    def run(self, soc: Socs = None, case_name: Socs = None, simulator_mode: str | None = None,
            simulator_lib_path: str | None = None, *, output: str = "out/ut") -> None:
        """For a file that is run as a script. Exits with 1 if a case fails."""
        if Collector.suites is None:
            from aicsim.ut.runner import run_suite  # which imports this module
            if run_suite(self, as_list(soc), as_list(case_name), simulator_mode, output)["failed"]:
                sys.exit(1)

    def _add(self, kind: str, socs: Socs, case: Mapping[str, Any] | None) -> None:
        if not isinstance(case, Mapping) or not isinstance(case.get("params"), (list, tuple)):
            raise InputError("a case is a dict with a list of 'params'")
        name = case.get("case_name") or f"test_{self.op_type}_auto_case_name_{next(self._unnamed)}"
        shapes = "dynamic" if ".dynamic." in self.op_module_name else "static"
        self._keep(f"{self.op_type}_{case.get('op_imply_type') or shapes}_{name}", kind, socs,
                   settings=dict(case))

    def _keep(self, stem: str, kind: str, socs: Socs, **rest: Any) -> None:
        names = itertools.chain([stem], (f"{stem}__{n}" for n in itertools.count(1)))
        name = next(name for name in names if name not in self.cases)
        is_for_all = any(soc.lower() == "all" for soc in as_list(socs))
        self.cases[name] = Case(self, name, kind, [] if is_for_all else as_list(socs),
                                *_users_line(), **rest)


def _tensor(info: Sequence[Any], shape: Iterable[int] | None = None) -> dict[str, Any]:
    """From [dtype, shape, format] or [dtype, shape, format, ori_shape, ori_format]."""
    dtype, given, layout, *original = info
    stored = tuple(given if shape is None else shape)
    ori_shape, ori_format = original if original and shape is None else (stored, layout)
    return {"dtype": dtype, "shape": stored, "format": layout, "ori_shape": tuple(ori_shape),
            "ori_format": ori_format}


class ElementwiseOpUT(OpUT):
    def add_elewise_case(self, soc: Socs, param_info: Sequence[Any], expect: Any = "success",
                         case_name: str | None = None) -> None:
        self.add_case(soc, {"params": [_tensor(param_info), _tensor(param_info)], "expect": expect,
                            "case_name": case_name})

    def add_elewise_case_simple(self, soc: Socs, dtypes: str | Sequence[str], shape: Sequence[int],
                                expect: Any = "success", case_name: str | None = None) -> None:
        for dtype in as_list(dtypes):
            self.add_elewise_case(soc, (dtype, shape, "ND"), expect, case_name)


class BroadcastOpUT(OpUT):
    def add_broadcast_case(self, soc: Socs, input_1_info: Sequence[Any],
                           input_2_info: Sequence[Any], output_info: Sequence[Any] | None = None,
                           expect: Any = "success", case_name: str | None = None) -> None:
        # Not NumPy's rule, since a case may be there to show that the shapes are refused.
        pairs = itertools.zip_longest(input_1_info[1][::-1], input_2_info[1][::-1], fillvalue=1)
        shape = [max(pair) for pair in pairs][::-1]
        output = _tensor(output_info) if output_info else _tensor(input_1_info, shape)
        self.add_case(soc, {"params": [_tensor(input_1_info), _tensor(input_2_info), output],
                            "expect": expect, "case_name": case_name})

    def add_broadcast_case_simple(self, soc: Socs, dtypes: str | Sequence[str],
                                  shape1: Sequence[int], shape2: Sequence[int],
                                  expect: Any = "success", case_name: str | None = None) -> None:
        for dtype in as_list(dtypes):
            self.add_broadcast_case(soc, (dtype, shape1, "ND"), (dtype, shape2, "ND"), None, expect,
                                    case_name)


class ReduceOpUT(OpUT):
    def add_reduce_case(self, soc: Socs, input_info: Sequence[Any], axes: int | Sequence[int],
                        keep_dim: bool = False, expect: Any = "success",
                        case_name: str | None = None) -> None:
        listed, rank = np.atleast_1d(axes).tolist(), len(input_info[1])
        reduced = {axis + rank if axis < 0 else axis for axis in listed}
        shape = [1 if axis in reduced else extent for axis, extent in enumerate(input_info[1])
                 if keep_dim or axis not in reduced]
        self.add_case(soc, {"params": [_tensor(input_info), _tensor(input_info, shape), listed,
                                       keep_dim], "expect": expect, "case_name": case_name})

    def add_reduce_case_simple(self, soc: Socs, dtypes: str | Sequence[str], shape: Sequence[int],
                               axes: int | Sequence[int], keep_dim: bool = False,
                               expect: Any = "success", case_name: str | None = None) -> None:
        for dtype in as_list(dtypes):
            self.add_reduce_case(soc, (dtype, shape, "ND"), axes, keep_dim, expect, case_name)
