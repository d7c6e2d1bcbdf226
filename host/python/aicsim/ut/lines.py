"""Which lines of the operators ran, by the package `coverage`."""

import contextlib
import importlib.util
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any


class LineCoverage:
    def __init__(self, is_wanted: bool) -> None:
        self._measured: Any = None
        if not is_wanted:
            return
        with contextlib.suppress(ImportError):
            import coverage
            package = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
            self._measured = coverage.Coverage(data_file=None, config_file=False,
                                               omit=[os.path.join(package, "*")])
            self._measured.set_option("run:disable_warnings", ["no-data-collected"])

    @contextlib.contextmanager
    def measuring(self, case: str = "") -> Iterator[None]:
        if self._measured is None:
            yield
            return
        self._measured.start()
        self.attribute_to(case)
        try:
            yield
        finally:
            self._measured.stop()

    def attribute_to(self, case: str) -> None:
        if self._measured is not None:
            self._measured.switch_context(case)

    def report(self, operators: Iterable[Path], folders: Iterable[Path],
               tests: Iterable[str]) -> list[dict[str, Any]] | None:
        """For the operators' files, and any other in these folders that ran and is not a test."""
        if self._measured is None:
            return None
        data = self._measured.get_data()
        roots = [folder.resolve() for folder in folders]
        helpers = {Path(file) for file in data.measured_files()
                   if any(Path(file).is_relative_to(root) for root in roots)}
        helpers -= {Path(test).resolve() for test in tests}
        sources = []
        for file in dict.fromkeys([*(path.resolve() for path in operators), *sorted(helpers)]):
            try:
                _, statements, _, missed, _ = self._measured.analysis2(str(file))
                text = importlib.util.decode_source(file.read_bytes())
            except Exception:  # it cannot be parsed, which its cases have already said
                continue
            cases = {line: sorted(name for name in names if name)
                     for line, names in data.contexts_by_lineno(str(file)).items()}
            if statements:
                sources.append({"file": shorten(file), "lines": text.rstrip("\n").split("\n"),
                                "covered": sorted(set(statements) - set(missed)), "missed": missed,
                                "cases": cases})
        return sources


def shorten(path: str | Path) -> str:
    """From the working folder, if it is below that."""
    absolute, here = Path(os.path.abspath(path)), Path.cwd()
    return str(absolute.relative_to(here) if absolute.is_relative_to(here) else absolute)
