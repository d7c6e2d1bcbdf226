"""What a run gives."""

import html
import json
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from aicsim import _core
from aicsim._arrays import Array, unpack
from aicsim.errors import InputError, KernelError

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Finding:
    """Something that a checker saw. docs/findings.md lists the kinds."""

    kind: str
    severity: str  # "error", "warning" or "advice"
    message: str
    core: int | None
    pipe: str | None
    source: str | None  # FILE:LINE
    cycle: int | None
    count: int | None

    def __str__(self) -> str:
        return f"{self.source or 'aicsim'}: {self.severity}: {self.message} [{self.kind}]"


def as_frame(page: str, height: int) -> str:
    """A page inside a notebook, where neither can disturb the other."""
    # Without the base, a link to a section would load the notebook into the frame.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (f'<iframe srcdoc="{html.escape(page)}" sandbox="allow-scripts" title="aicsim report" '
            f'style="width: 100%; height: {int(height)}px; border: 0"></iframe>')


def mention_backups(files: Sequence[str]) -> None:
    for file in files:
        warnings.warn(f"a file that was not aicsim's own work is kept as {file}", stacklevel=3)


class Result:
    """A finished run. In a notebook it shows its report, with the timeline."""

    frame_height = 900  # of that report, in pixels

    def __init__(self, run: "_core.Run | _core.NetworkRun", has_records: bool) -> None:
        self._run = run
        self._has_records = has_records

    @cached_property
    def summary(self) -> dict[str, Any]:
        """All of summary.json, which docs/results.md describes."""
        return dict(json.loads(self._run.summary()))

    @cached_property
    def outputs(self) -> dict[str, Array]:
        """By name, in the operator's order; bfloat16 comes as float32. Empty if timing only."""
        return {name: unpack(packed) for name, packed in self._run.outputs().items()}

    @property
    def output(self) -> Array:
        """The first output."""
        return self[next(iter(self.summary["outputs"]), "")]

    def __getitem__(self, name: str) -> Array:
        if name in self.outputs:
            return self.outputs[name]
        has = ", ".join(self.outputs) or ("no values" if self.summary["timing_only"] else "none")
        raise KeyError(f"the run has no output '{name}'; it has {has}")

    @property
    def cycles(self) -> int:
        return int(self.summary["cycles"])

    @property
    def time_us(self) -> float:
        return float(self.summary["time_us"])

    @property
    def instructions(self) -> int:
        return int(self.summary["instructions"])

    @property
    def counters(self) -> dict[str, dict[str, Any]]:
        """The summary's `pipes`, `memory` and `arithmetic`."""
        return {key: self.summary[key] for key in ("pipes", "memory", "arithmetic")
                if key in self.summary}

    @property
    def algorithm(self) -> str | None:
        return str(self.summary["algorithm"]) if self.summary.get("algorithm") else None

    @property
    def tiling(self) -> dict[str, int]:
        return dict(self.summary.get("tiling") or {})

    @property
    def findings(self) -> list[Finding]:
        return [Finding(*(finding.get(field.name) for field in fields(Finding)))
                for finding in self.summary["findings"]]

    @property
    def passed(self) -> bool:
        """It completed, with no mismatch and no error among its findings."""
        return bool(self.summary["passed"])

    @property
    def assembly(self) -> str:
        if isinstance(self._run, _core.NetworkRun):
            raise InputError("a network has many kernels; `aicsim compile` writes each")
        return self._run.assembly()

    def check(self) -> "Result":
        """Raises KernelError unless it passed."""
        if not self.passed:
            raise KernelError(self._run.diagnostics() or "the run did not end", self)
        return self

    def html(self) -> str:
        """The text of report.html."""
        if not self._has_records:
            raise InputError("a run with trace=False has no report")
        return self._run.report()

    def write(self, folder: StrPath) -> Path:
        """Writes what `aicsim run -o FOLDER` does, and returns the folder."""
        if not os.fspath(folder):
            raise InputError("the folder needs a name")
        run, path = self._run, os.fsencode(folder)
        mention_backups(run.write(path, self._has_records) if isinstance(run, _core.NetworkRun)
                        else run.write(path))
        return Path(folder)

    def __str__(self) -> str:
        return self._run.text().rstrip()

    def __repr__(self) -> str:
        verdict = "passed" if self.passed else "FAILED"
        return f"<aicsim.Result: {self.summary['title']}, {self.cycles} cycles, {verdict}>"

    def _repr_html_(self) -> str:
        if not self._has_records:
            return f"<pre>{html.escape(str(self))}</pre>"
        return as_frame(self.html(), self.frame_height)
