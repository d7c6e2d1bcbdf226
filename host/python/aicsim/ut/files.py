"""Finds and loads test files, and the operators that they name."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from aicsim import tbe
from aicsim.errors import InputError
from aicsim.ut.cases import Case, Collector, OpUT

MODULES = os.path.join(os.path.dirname(__file__), "modules")
_IMPORTS_FRAME = re.compile(rb"^\s*(from|import)\s+(op_test_frame|aicsim\.ut)\b", re.MULTILINE)
# Where projects keep their operators, below some folder above the test file.
_IMPL_FOLDERS = ("impl", "tbe/impl", "op_impl/ai_core/tbe/*_impl", "tbe/*_impl")


def is_test_file(path: Path) -> bool:
    """Without running it."""
    try:
        text = path.read_bytes() if path.suffix == ".py" else b""
    except OSError:
        return False
    return bool(_IMPORTS_FRAME.search(text.removeprefix(b"\xef\xbb\xbf"))) and b"OpUT" in text


def find_test_files(folder: str) -> list[str]:
    found = []
    for parent, children, names in os.walk(folder):
        children[:] = sorted(child for child in children if not child.startswith("."))
        found += [str(path) for name in sorted(names) if is_test_file(path := Path(parent, name))]
    return found


def find_impl_folder(test_file: str) -> Path:
    """The nearest one, or else the file's own folder."""
    home = Path(os.path.abspath(test_file)).parent
    for parent in (home, *home.parents):
        for pattern in _IMPL_FOLDERS:
            for folder in sorted(parent.glob(pattern)):
                if folder.is_dir():
                    return folder
    return home


@contextlib.contextmanager
def frame_modules(test_file: str) -> Iterator[None]:
    """Meanwhile op_test_frame is ours, and the file's neighbours can be imported."""
    def take() -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules)
                if name.partition(".")[0] == "op_test_frame"}

    others, path = take(), sys.path[:]
    sys.path[:] = [MODULES, *path, os.path.dirname(os.path.abspath(test_file))]
    try:
        yield
    finally:
        sys.path[:] = path
        take()
        sys.modules.update(others)


@dataclass
class TestFile:
    module: ModuleType
    cases: list[Case]


def load_test_file(path: str) -> TestFile:
    """The file's own exceptions pass through."""
    suites: list[OpUT] = []
    before, Collector.suites = Collector.suites, suites
    try:
        with frame_modules(path):
            module = tbe.load_module(path, root=find_impl_folder(path))
    finally:
        Collector.suites = before
    return TestFile(module, [case for suite in suites for case in suite.cases.values()])


def operator_file(suite: OpUT) -> Path:
    root, home = find_impl_folder(suite.case_file), Path(os.path.abspath(suite.case_file)).parent
    relative = suite.op_module_name.removeprefix("impl.").replace(".", os.sep) + ".py"
    for folder in (root, home, root.parent):
        if (folder / relative).is_file():
            return folder / relative
    raise InputError(f"there is no module {suite.op_module_name}: expected {root / relative}")


def load_operator(suite: OpUT) -> Callable[..., Any]:
    return tbe.load_entry(operator_file(suite), suite.op_func_name,
                          root=find_impl_folder(suite.case_file))
