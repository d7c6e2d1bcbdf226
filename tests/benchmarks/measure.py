"""Times aicsim as a user runs it, a fresh process each time, and the baselines beside it."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

JOBS = Path(__file__).parent / "jobs"
SCRATCH = tempfile.TemporaryDirectory()


@dataclass(frozen=True)
class Run:
    summary: dict[str, Any]
    peak_bytes: int
    process_seconds: float  # from start to exit

    @property
    def simulate_seconds(self) -> float:
        return float(self.summary["wall_seconds"]["simulate"])


@dataclass(frozen=True)
class Build:
    folder: Path

    def run(self, job: str, *flags: str, look: Callable[[Path], None] | None = None) -> Run:
        """`look` is shown the output folder before it goes."""
        with tempfile.TemporaryDirectory() as scratch:
            peak, out = Path(scratch, "peak"), Path(scratch, "out")
            # A child of this process would start with NumPy's memory to its name.
            command = ["time", "--format=%M", f"--output={peak}", str(self.folder / "bin/aicsim"),
                       "run", str(JOBS / job), "-o", str(out), *flags]
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            seconds = time.perf_counter() - start
            if look:
                look(out)
            summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
            return Run(summary, int(peak.read_text(encoding="ascii")) * 1024, seconds)

    def tune(self, job: str, *flags: str) -> tuple[float, float]:
        """The seconds for each trial: of the whole search, and of simulation alone."""
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([self.folder / "bin/aicsim", "tune", JOBS / job, "--quiet", "--no-trace",
                            "--trials=200", "-o", scratch, *flags], check=True)
            tuning = json.loads(Path(scratch, "tuning.json").read_text(encoding="utf-8"))
        seconds, trials = tuning["wall_seconds"], tuning["trials_run"]
        return seconds["search"] / trials, seconds["simulate"] / trials

    def wakeup_seconds(self) -> float:
        quiet = {**os.environ, "SYSTEMC_DISABLE_COPYRIGHT_MESSAGE": "1"}
        program = self.folder / "tests/bin/systemc_wakeups"
        return float(subprocess.check_output([program], env=quiet))


def seconds_of(work: Callable[[], object]) -> float:
    """The faster of two calls, so that the first can warm the allocator."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
