"""Runs one case."""

import inspect
import os
import re
import traceback
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aicsim import tbe
from aicsim._bridge import blame, error_in, is_users_file
from aicsim.errors import InputError
from aicsim.jobs import Job
from aicsim.results import Result
from aicsim.tbe.importing import modules_of
from aicsim.tbe.target import DEFAULT_CHIP, Target, building_for
from aicsim.tensors import Tensor, TensorSpec
from aicsim.ut.cases import Case
from aicsim.ut.lines import shorten
from aicsim.ut.precision import default_standard, find_mismatch, input_values, rounded

# The vendor's names that are not a built-in chip's, with the nearest that is.
_SOC_NAMES = {"ascend910(a|proa|prob|premiuma)?": "ascend910a", "ascend910b": "ascend910b1",
              "ascend710|ascend310p\\d": "ascend310p"}


@dataclass
class Verdict:
    status: str  # "passed", "failed" or "skipped"
    message: str = ""
    details: str = ""  # a traceback
    result: Result | None = None


def chip_of_soc(soc: str) -> str:
    name = soc.lower()
    return next((chip for pattern, chip in _SOC_NAMES.items() if re.fullmatch(pattern, name)), name)


def choose_chip(case: Case, wanted: str | None, builtin: Sequence[str]) -> str | None:
    """`wanted`, or else the first that the case lists. None if it is not to run."""
    listed = [chip_of_soc(soc) for soc in case.socs]
    if wanted is None:
        return next((chip for chip in listed if chip in builtin), None) if listed else DEFAULT_CHIP
    chip = chip_of_soc(wanted)
    if chip not in builtin:
        return wanted  # a chip file, which no case can list
    is_of_family = any(re.fullmatch(re.escape(soc.lower()) + r"\d", chip) for soc in case.socs
                       if soc[-1:].isalpha())
    return chip if not listed or chip in listed or is_of_family else None


def _static(param: Any) -> Any:
    """A copy of a parameter, in which a dynamic shape is the one to run."""
    if isinstance(param, (list, tuple)) and any(isinstance(item, Mapping) for item in param):
        return [_static(item) for item in param]
    if not isinstance(param, Mapping):
        return param
    tensor = dict(param)
    shape = tensor.get("shape")
    if not isinstance(shape, (list, tuple)) or not ("run_shape" in tensor or "range" in tensor):
        return tensor
    if tensor.get("run_shape") is None and not any(extent in (-1, -2) for extent in shape):
        return tensor
    ranges = [*(tensor.get("range") or ()), *[(1, None)] * len(shape)]
    tensor["shape"] = tuple(tensor["run_shape"] if tensor.get("run_shape") is not None else [
        max(least or 1, 1) if extent < 0 else extent for extent, (least, _) in zip(shape, ranges)])
    tensor["range"] = tuple((extent, extent) for extent in tensor["shape"])
    if any(extent < 0 for extent in tensor.get("ori_shape") or ()):
        tensor["ori_shape"] = tensor["shape"]
    return tensor


def _named_tensors(names: Sequence[str], params: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """As tbe.call_entry names them."""
    for index, param in enumerate(params):
        name = names[index] if index < len(names) else f"arg{index}"
        if isinstance(param, dict):
            yield name, param
        elif isinstance(param, (list, tuple)):
            yield from _named_tensors([f"{name}{i}" for i in range(len(param))], param)


def describe_tensors(case: Case) -> str:
    return ", ".join(f"{tensor.get('dtype')} {tensor.get('shape')}"
                     for _, tensor in _named_tensors([], case.settings.get("params", ())))


def failure(error: BaseException, prefix: str = "") -> Verdict:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)
              if is_users_file(frame.filename)]
    fault = blame(error)
    if fault is None:
        return Verdict("failed", f"{prefix}{type(error).__name__}: {error}",
                       "".join(traceback.format_exception(error)))
    if fault.file:
        fault = InputError(fault.cause, shorten(fault.file), fault.line, fault.column)
    return Verdict("failed", f"{prefix}{fault}", "".join(traceback.format_list(frames)))


def _judge_exception(error: Exception, expect: Any) -> Verdict:
    if expect == "success":
        return failure(error)
    # The vendor's stack would have built it, so this is not the refusal that the case is after.
    if isinstance(error, tbe.Unsupported):
        return failure(error)
    if expect == "failed" or isinstance(error, expect):
        return Verdict("passed", f"raised {type(error).__name__}, as expected")
    return failure(error, f"expected {_spell(expect)}, but got ")


def _spell(expect: Any) -> str:
    if isinstance(expect, tuple):
        return " or ".join(map(_spell, expect))
    return "a failure" if expect == "failed" else str(expect.__name__)


def _read_expect(case: Case) -> Any:
    expect = case.settings.get("expect") or "success"
    kinds = expect if isinstance(expect, tuple) else [expect]
    if expect in ("success", "failed") or all(
            isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
        return expect
    raise InputError(f"expect is {expect!r}, but must be \"success\", \"failed\" or an exception's "
                     "class", case.file, case.line)


def _expected_outputs(case: Case, params: Sequence[Any], count: int) -> list[Any]:
    function = case.settings.get("calc_expect_func")
    if not callable(function):
        raise InputError("a precision case needs a calc_expect_func", case.file, case.line)
    with modules_of(function, Target(DEFAULT_CHIP)), np.errstate(all="ignore"):
        returned = function(*params)
    expected = list(returned) if isinstance(returned, (list, tuple)) else [returned]
    if len(expected) != count or any(one is None for one in expected):
        given = sum(one is not None for one in expected)
        raise error_in(function, f"this returned {given} array(s) for {count} output(s)")
    return expected


def _judge_values(case: Case, built: tbe.Built, params: Sequence[Any], tensors: dict[str, Any],
                  chip: str, keeps_timeline: bool, seed: int) -> Verdict:
    rng = np.random.default_rng([seed, zlib.crc32(case.name.encode())])
    read = {argument.name for argument in built.inputs}
    inputs = {}
    for name, tensor in tensors.items():
        if name in read or tensor.get("param_type") == "input":
            tensor["value"] = input_values(tensor, os.path.dirname(case.file), rng)
            inputs[name] = Tensor(tensor["value"].copy(), tensor["dtype"])
    outputs = {name: tensor for name, tensor in tensors.items() if name not in inputs}
    if len(outputs) > len(built.outputs):
        raise InputError(f"the case has {len(outputs)} output(s), but the kernel has "
                         f"{len(built.outputs)}", case.file, case.line)

    result = Job({"kernel": built}, inputs, chip=chip).run(trace=keeps_timeline, check=False)
    faults = [str(finding) for finding in result.findings if finding.severity == "error"]
    expected = _expected_outputs(case, params, len(outputs))
    for (name, tensor), wanted, made in zip(outputs.items(), expected, built.outputs):
        got, spec = result[made.name], TensorSpec(tensor["shape"], tensor["dtype"])
        is_byte = "bool" in (made.dtype, spec.dtype) and got.itemsize == 1
        if got.size != spec.size or not (made.dtype == spec.dtype or is_byte):
            faults.append(f"{name}: the kernel gives {made.dtype} {list(got.shape)}, but the case "
                          f"says {spec.dtype} {list(spec.shape)}")
        elif np.size(wanted) != spec.size:
            faults.append(f"{name}: calc_expect_func gives the shape {list(np.shape(wanted))}, but "
                          f"the case says {list(spec.shape)}")
        elif mismatch := find_mismatch(
                got.reshape(spec.shape), rounded(wanted, spec.dtype).reshape(spec.shape),
                case.settings.get("precision_standard") or default_standard(spec.dtype)):
            faults.append(f"{name}: {mismatch}")
    return Verdict("passed" if result.passed and not faults else "failed", "\n".join(faults),
                   result=result)


def judge(case: Case, operator: Callable[[], Callable[..., Any]], chip: str, keeps_timeline: bool,
          seed: int) -> Verdict:
    """`operator` loads the function under test."""
    try:
        if case.function is not None:
            target = Target(chip)
            with building_for(target), modules_of(case.function, target):
                case.function(target.soc_version)
            return Verdict("passed")

        expect, entry = _read_expect(case), operator()
        params = [_static(param) for param in case.settings["params"]]
        signature = inspect.signature(entry)
        names = [name for name, parameter in signature.parameters.items()
                 if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)]
        keywords = dict(case.settings.get("addition_params") or {})
        if "kernel_name" in names[len(params):]:
            keywords.setdefault("kernel_name", re.sub(r"\W", "_", case.name, flags=re.ASCII))
        try:
            # With copies of its own, since functions change the dicts that they are given.
            built = tbe.call_entry(entry, [_static(param) for param in params], keywords, chip=chip)
        except Exception as error:
            return _judge_exception(error, expect)
        if expect != "success":
            return Verdict("failed", f"expected {_spell(expect)}, but the kernel was built")
        if case.kind == "compile":
            return Verdict("passed")
        return _judge_values(case, built, params, dict(_named_tensors(names, params)), chip,
                             keeps_timeline, seed)
    except (Exception, SystemExit) as error:
        return failure(error)
