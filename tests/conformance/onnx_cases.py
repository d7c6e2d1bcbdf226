#!/usr/bin/python3
"""Runs ONNX's conformance cases through the command line, as a user would, and counts the verdicts.

Usage: onnx_cases.py [--data FOLDER] [--match REGEX] [--verbose] [-- FLAGS FOR AICSIM]
"""

import argparse
import collections
import concurrent.futures
import enum
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, Optional, Sequence

import numpy as np
import onnx
from onnx import numpy_helper

DATA = Path("/usr/share/libonnx-testdata/data")
SUITES = ("node", "pytorch-converted", "pytorch-operator")
PROGRAM = os.environ.get("AICSIM", str(Path(__file__).resolve().parents[2] / "build/bin/aicsim"))

# Those of ONNX's own runner.
RELATIVE_TOLERANCE = 1e-3
ABSOLUTE_TOLERANCE = 1e-7


class Verdict(enum.Enum):
    AI_CORES = "pass, wholly on AI Cores"
    AI_CPU = "pass, with a launch on the AI CPU"
    NO_LAUNCH = "pass, with nothing to launch"
    REFUSED = "refused"
    WRONG = "wrong"


class Result(NamedTuple):
    case: str
    verdict: Verdict
    detail: str = ""


def read_expected(path: Path, declared: Any) -> Any:
    tensor = onnx.load_tensor(str(path))
    if declared.type.tensor_type.elem_type != onnx.TensorProto.BFLOAT16:
        return numpy_helper.to_array(tensor)
    tensor.data_type = onnx.TensorProto.UINT16
    return (numpy_helper.to_array(tensor).astype(np.uint32) << 16).view(np.float32)


def difference(got: Any, expected: Any) -> Optional[str]:
    if got.dtype != expected.dtype or got.shape != expected.shape:
        return f"it is {got.dtype} {got.shape}, not {expected.dtype} {expected.shape}"
    if expected.dtype.kind == "f":
        right = np.isclose(got, expected, RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE, equal_nan=True)
    else:
        right = got == expected
    if np.all(right):
        return None
    return f"{got[~right][:4]} should be {expected[~right][:4]}"


def judge(case: Path, graph: Any, out: Path) -> tuple[Verdict, str]:
    for index, output in enumerate(graph.output):
        got = np.load(out / "outputs" / (re.sub(r"[^A-Za-z0-9_.-]", "_", output.name) + ".npy"))
        fault = difference(got, read_expected(case / f"test_data_set_0/output_{index}.pb", output))
        if fault:
            return Verdict.WRONG, f"{output.name}: {fault}"
    summary = json.loads((out / "summary.json").read_bytes())
    engines = {kernel["engine"] for kernel in summary["kernels"]}
    if not engines:
        return Verdict.NO_LAUNCH, ""
    return Verdict.AI_CORES if engines == {"ai_core"} else Verdict.AI_CPU, ""


def run_case(case: Path, flags: Sequence[str] = ()) -> Result:
    graph = onnx.load(str(case / "model.onnx")).graph
    weights = {weight.name for weight in graph.initializer}
    words = [PROGRAM, "run", str(case / "model.onnx"), "--no-trace", *flags]
    for index, name in enumerate(x.name for x in graph.input if x.name not in weights):
        words += ["--input", f"{name}={case}/test_data_set_0/input_{index}.pb"]
    name = f"{case.parent.name}/{case.name}"
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out"
        done = subprocess.run([*words, "-o", str(out)], capture_output=True, errors="replace",
                              timeout=120)
        if done.returncode == 2 and done.stderr.strip():
            return Result(name, Verdict.REFUSED, done.stderr.strip())
        if done.returncode != 0:
            said = done.stdout + done.stderr
            return Result(name, Verdict.WRONG, f"exit {done.returncode}: {said}")
        return Result(name, *judge(case, graph, out))


def run_cases(data: Path = DATA, pattern: str = "", flags: Sequence[str] = ()) -> list[Result]:
    cases = [case for suite in SUITES for case in sorted((data / suite).glob("test_*"))
             if re.search(pattern, case.name)]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda case: run_case(case, flags), cases))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="holds node/ and the other suites")
    parser.add_argument("--match", default="", help="only the cases whose names it finds")
    parser.add_argument("--verbose", action="store_true", help="say why each case is refused")
    parser.add_argument("flags", nargs="*", help="for aicsim run")
    arguments = parser.parse_args()
    results = run_cases(arguments.data, arguments.match, arguments.flags)
    for result in results:
        is_refused = result.verdict == Verdict.REFUSED
        if result.verdict == Verdict.WRONG or (arguments.verbose and is_refused):
            print(f"{result.case}: {result.verdict.value}. {result.detail}")
    counts = collections.Counter(result.verdict for result in results)
    for verdict in Verdict:
        print(f"{counts[verdict]:5}  {verdict.value}")
    return 1 if counts[Verdict.WRONG] else 0


if __name__ == "__main__":
    sys.exit(main())
