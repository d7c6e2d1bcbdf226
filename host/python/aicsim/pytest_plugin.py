"""Makes pytest collect each case of a file in op_test_frame's style as a test."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from aicsim.errors import InputError
from aicsim.tbe.importing import modules_of
from aicsim.tbe.target import DEFAULT_CHIP, Target
from aicsim.ut import files
from aicsim.ut.cases import Case
from aicsim.ut.runner import REPORT, Session

_SESSION = pytest.StashKey[Session]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("aicsim", "operators' unit tests on aicsim")
    group.addoption("--aicsim-chip", metavar="NAME|FILE", help="the chip [each case's first]")
    group.addoption("--aicsim-mode", metavar="MODE",
                    help="Simulator_Function or Simulator_TMModel [the latter]")
    group.addoption("--aicsim-output", metavar="DIR",
                    help="write the report, with timelines and coverage, to this folder")


def _session_of(config: pytest.Config) -> Session:
    """Made on first use, so that other projects' tests pay nothing."""
    if _SESSION not in config.stash:
        output = config.getoption("--aicsim-output")
        if output and hasattr(config, "workerinput"):  # pytest-xdist's processes do not share one
            output = os.path.join(output, config.workerinput["workerid"])
        try:
            session = Session(output and os.path.abspath(output), config.getoption("--aicsim-mode"))
            session.check_chip(config.getoption("--aicsim-chip"))
        except InputError as error:
            pytest.exit(f"aicsim: {error}", pytest.ExitCode.USAGE_ERROR)
        config.stash[_SESSION] = session
    return config.stash[_SESSION]


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.case = case

    def runtest(self) -> None:
        verdict = _session_of(self.config).run(self.case, self.config.getoption("--aicsim-chip"))
        if verdict.status == "skipped":
            pytest.skip(verdict.message)
        if verdict.status == "failed":
            pytest.fail(f"{verdict.message}\n{verdict.details}".rstrip(), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return Path(self.case.file), self.case.line - 1, self.name


class CaseFile(pytest.Module):
    """Its cases, and any ordinary tests beside them."""

    def _getobj(self) -> Any:
        self.loaded = _session_of(self.config).load(str(self.path))
        return self.loaded.module

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        ordinary = list(super().collect())
        functions = [case.function for case in self.loaded.cases if case.function]
        yield from (CaseItem.from_parent(self, name=case.name, case=case)
                    for case in self.loaded.cases)
        yield from (item for item in ordinary if getattr(item, "obj", None) not in functions)


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> Any:
    if not files.is_test_file(module_path):
        return None
    return CaseFile.from_parent(parent, path=module_path)


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Iterator[None]:
    """An ordinary test in such a file may import the vendor's modules too."""
    if pyfuncitem.getparent(CaseFile) is None:
        yield
        return
    with files.frame_modules(str(pyfuncitem.path)):
        with modules_of(pyfuncitem.obj, Target(DEFAULT_CHIP)):
            yield


def pytest_sessionfinish(session: pytest.Session) -> None:
    cases = session.config.stash.get(_SESSION, None)
    if cases and cases.rows:
        cases.finish()


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    cases = config.stash.get(_SESSION, None)
    if cases and cases.rows and cases.output:
        terminalreporter.write_line(f"aicsim's report: {os.path.join(cases.output, REPORT)}")
