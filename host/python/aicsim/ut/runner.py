"""Runs cases, and writes their reports."""

import contextlib
import json
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from aicsim import _core
from aicsim._bridge import blame
from aicsim.errors import InputError
from aicsim.jobs import chips
from aicsim.tbe.target import Target
from aicsim.ut import files
from aicsim.ut.cases import Case, OpUT
from aicsim.ut.judge import Verdict, chip_of_soc, choose_chip, describe_tensors, judge
from aicsim.ut.lines import LineCoverage, shorten

FORMAT_VERSION = 1
REPORT = "ut_report.html"
FUNCTION, TIMELINE = "Simulator_Function", "Simulator_TMModel"
_MODES = {"function": FUNCTION, "functional": FUNCTION, "pv": FUNCTION, FUNCTION.lower(): FUNCTION,
          "tm": TIMELINE, "ca": TIMELINE, TIMELINE.lower(): TIMELINE}
_STATUSES = ("passed", "failed", "skipped")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Session:
    """The cases of one report. Without `output` it writes nothing."""

    def __init__(self, output: str | None, mode: str | None = None, seed: int = 0) -> None:
        if mode and mode.lower() not in _MODES:
            raise InputError(f"there is no mode '{mode}'; it is {FUNCTION} (or function, pv) or "
                             f"{TIMELINE} (or tm)")
        self.output = output
        self.mode = _MODES[mode.lower()] if mode else TIMELINE
        self.rows: list[dict[str, Any]] = []
        self._seed = seed
        self._builtin = list(chips())
        self._coverage = LineCoverage(is_wanted=output is not None)
        self._operators: dict[OpUT, Callable[..., Any]] = {}
        self._suites: dict[OpUT, None] = {}
        self._folders: set[str] = set()

    def check_chip(self, chip: str | None) -> None:
        if chip is not None and chip_of_soc(chip) not in self._builtin:
            Target(chip)

    def load(self, path: str) -> files.TestFile:
        with self._coverage.measuring():
            return files.load_test_file(path)

    def run(self, case: Case, wanted_chip: str | None) -> Verdict:
        began = time.perf_counter()
        chip = choose_chip(case, wanted_chip, self._builtin)
        self._suites[case.suite] = None
        if chip is None:
            verdict = Verdict("skipped", f"it is for {', '.join(case.socs)}")
        else:
            keeps_timeline = self.mode == TIMELINE and self.output is not None
            with files.frame_modules(case.file), self._coverage.measuring(case.name):
                verdict = judge(case, lambda: self._operator(case), chip, keeps_timeline,
                                self._seed)
        self.rows.append({
            "name": case.name, "file": shorten(case.file), "line": case.line,
            "op": case.suite.op_type, "kind": case.kind, "chip": chip,
            "tensors": describe_tensors(case), "status": verdict.status,
            "message": verdict.message, "details": verdict.details,
            "cycles": verdict.result and verdict.result.cycles,
            "report": self._write_timeline(case, verdict),
            "seconds": round(time.perf_counter() - began, 3)})
        return verdict

    def _operator(self, case: Case) -> Callable[..., Any]:
        if case.suite not in self._operators:
            self._coverage.attribute_to("")  # importing it is no one case's doing
            self._operators[case.suite] = files.load_operator(case.suite)
            self._coverage.attribute_to(case.name)
        return self._operators[case.suite]

    def _write_timeline(self, case: Case, verdict: Verdict) -> str | None:
        if self.output is None or self.mode != TIMELINE or verdict.result is None:
            return None
        name = stem = re.sub(r"[^\w-]", "_", case.name, flags=re.ASCII)[:120]
        while name.lower() in self._folders:
            name = f"{stem}-{len(self.rows)}{name.removeprefix(stem)}"
        self._folders.add(name.lower())
        verdict.result.write(os.path.join(self.output, "cases", name))
        return f"cases/{name}/report.html"

    def finish(self) -> dict[str, Any]:
        """Writes the reports, and returns what ut_report.json holds."""
        operators: list[Path] = []
        for suite in self._suites:
            with contextlib.suppress(InputError):
                operators.append(files.operator_file(suite))
        tests = {suite.case_file for suite in self._suites}
        sources = self._coverage.report(operators, map(files.find_impl_folder, tests), tests)
        report = {"format_version": FORMAT_VERSION, "mode": self.mode,
                  **{status: sum(row["status"] == status for row in self.rows)
                     for status in _STATUSES},
                  "cases": self.rows, "coverage": sources}
        names = ", ".join(dict.fromkeys(suite.op_type for suite in self._suites))
        page = _core.make_page(f"Unit tests of {names or 'nothing'}", "unit_tests",
                               json.dumps(report))
        report["coverage"] = sources and [
            {key: source[key] for key in ("file", "covered", "missed")} for source in sources]
        if self.output is not None:
            for backup in _core.write_files(os.fsencode(self.output), [
                    (REPORT, page), ("ut_junit.xml", _junit(self.rows)),
                    ("ut_report.json", json.dumps(report, indent=2) + "\n")]):
                print(f"aicsim: note: a file that was not aicsim's own work is kept as {backup}",
                      file=sys.stderr)
        return report


def _junit(rows: Sequence[dict[str, Any]]) -> str:
    def add(parent: ElementTree.Element, tag: str, **values: Any) -> ElementTree.Element:
        return ElementTree.SubElement(
            parent, tag, {key: _NOT_XML.sub("?", str(value)) for key, value in values.items()})

    root = ElementTree.Element("testsuites")
    for file in dict.fromkeys(row["file"] for row in rows):
        own = [row for row in rows if row["file"] == file]
        statuses = [row["status"] for row in own]
        suite = add(root, "testsuite", name=file, tests=len(own), errors=0,
                    failures=statuses.count("failed"), skipped=statuses.count("skipped"))
        for row in own:
            case = add(suite, "testcase", classname=row["op"], name=row["name"], file=file,
                       line=row["line"], time=row["seconds"])
            if row["status"] != "passed":
                tag = "failure" if row["status"] == "failed" else "skipped"
                add(case, tag, message=row["message"]).text = _NOT_XML.sub("?", row["details"])
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _choose(cases: Sequence[Case], names: Sequence[str]) -> list[Case]:
    """A name is a case's as reported, or as its file gave it."""
    return [case for case in cases if not names or case.name in names
            or case.settings.get("case_name") in names]


def _run_all(session: Session, cases: Sequence[Case], wanted_chips: Sequence[str | None],
             quiet: bool) -> dict[str, Any]:
    for chip in wanted_chips:
        session.check_chip(chip)
    for chip in wanted_chips:
        for case in cases:
            verdict = session.run(case, chip)
            cycles = f", {verdict.result.cycles:,} cycles" if verdict.result else ""
            if not quiet:
                print(f"  {verdict.status:<10}{case.name}{cycles}", flush=True)
            if verdict.status == "failed":
                print(f"{shorten(case.file)}:{case.line}: error: {case.name}: {verdict.message}",
                      file=sys.stderr)
    report = session.finish()
    for source in [] if quiet else report["coverage"] or []:
        ran, missed = len(source["covered"]), len(source["missed"])
        print(f"  {'coverage':<10}{source['file']}: {ran} of {ran + missed} statements", flush=True)
    return report


def run_suite(suite: OpUT, socs: Sequence[str], case_names: Sequence[str], mode: str | None,
              output: str) -> dict[str, Any]:
    cases = _choose(list(suite.cases.values()), case_names)
    if not cases:
        raise InputError(f"{suite.op_type} has no such case")
    report = _run_all(Session(output, mode), cases, [*socs] or [None], quiet=False)
    counts = ", ".join(f"{report[status]} {status}" for status in _STATUSES)
    print(f"{counts}: {os.path.join(output, REPORT)}")
    return report


# These two are for `aicsim test`.

def find_files(folder: str) -> list[str]:
    return files.find_test_files(folder)


def run_files(paths: Sequence[str], output: str, chip: str | None = None, mode: str | None = None,
              case_names: Sequence[str] = (), quiet: bool = False, seed: int = 0) -> dict[str, Any]:
    """Raises InputError if a file cannot be loaded or has no cases, before any case runs."""
    session = Session(output, mode, seed)
    cases = []
    for path in paths:
        try:
            found = session.load(path).cases
        except (Exception, SystemExit) as error:
            raise blame(error) or InputError(str(error), path) from error
        if not found:
            raise InputError("it declares no cases; a unit test makes an OpUT and adds some", path)
        cases += found
    return _run_all(session, _choose(cases, case_names), [chip], quiet)
