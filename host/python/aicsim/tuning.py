"""Tuning, in local processes or on a Dask cluster."""

import contextlib
import importlib
import io
import json
import os
import pickle
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from aicsim import _core, _entries, tbe
from aicsim.errors import InputError, KernelError
from aicsim.jobs import Inputs, Job, Target
from aicsim.results import StrPath, as_frame, mention_backups
from aicsim.tbe.importing import _VendorModule

_ANY_TRIALS = 10**9
_TRIALS_PER_WORKER = 4  # in a batch, so that workers seldom wait for the slowest


@dataclass(frozen=True)
class Progress:
    done: int
    planned: int | None
    best_cycles: int | None


@dataclass(frozen=True)
class Trial:
    knobs: dict[str, Any]  # by dotted key
    status: str  # docs/tuning.md lists them
    cycles: int | None  # if it ran to its end
    reason: str


@dataclass(frozen=True)
class TunedCase:
    """One shape on one chip, or one kernel of a network."""

    title: str
    trials: list[Trial]  # the default's first
    winner: Trial | None
    settings: dict[str, Any]  # the dotted keys that turn the job into the winner


def _parsed(settings: Mapping[str, str]) -> dict[str, Any]:
    """The values are YAML, most of which is JSON or a plain word."""
    def parse(text: str) -> Any:
        with contextlib.suppress(ValueError):
            return json.loads(text)
        return text

    return {key: parse(text) for key, text in settings.items()}


class Tuning:
    """A finished search. In a notebook it shows its report."""

    frame_height = 900  # of that report, in pixels

    def __init__(self, job: Job, tuning: "_core.Tuning") -> None:
        self._job = job
        self._tuning = tuning
        self.cases: list[TunedCase] = []
        for title, rows, best, settings in tuning.cases():
            trials = [Trial(_parsed(knobs), status, cycles if status in ("ok", "wrong") else None,
                            reason) for knobs, status, cycles, reason in rows]
            self.cases.append(TunedCase(title, trials, None if best is None else trials[best],
                                        _parsed(settings)))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """All of tuning.json, which docs/tuning.md describes."""
        return dict(json.loads(self._tuning.summary()))

    def _only_case(self) -> TunedCase:
        if len(self.cases) != 1:
            raise InputError(f"this tuning has {len(self.cases)} cases; look in `cases`")
        return self.cases[0]

    def _winner(self) -> Trial:
        if winner := self._only_case().winner:
            return winner
        raise KernelError(self._tuning.diagnostics())

    @property
    def trials(self) -> list[Trial]:
        return self._only_case().trials

    @property
    def cycles(self) -> int:
        """The winner's."""
        return self._winner().cycles or 0

    @property
    def default_cycles(self) -> int | None:
        return self.trials[0].cycles

    @property
    def settings(self) -> dict[str, Any]:
        """The dotted keys that turn the job into the winner."""
        self._winner()
        return self._only_case().settings

    @property
    def best(self) -> Job:
        """The winner, on the same inputs."""
        afresh = {"tiling": None} if "algorithm" in self.settings else {}
        return Job(self._job, settings={"tune": None, **afresh, **self.settings})

    def html(self) -> str:
        """The text of report.html."""
        with _entries.provided(self._job._entry):
            return self._tuning.report()

    def write(self, folder: StrPath) -> Path:
        """Writes what `aicsim tune -o FOLDER` does, and returns the folder."""
        with _entries.provided(self._job._entry):
            mention_backups(self._tuning.write(os.fsencode(folder)))
        return Path(folder)

    def __str__(self) -> str:
        return self._tuning.text().rstrip()

    def _repr_html_(self) -> str:
        return as_frame(self.html(), self.frame_height)


def _pickle(job: Job) -> bytes:
    """A function travels by value, but the vendor-named modules that it uses go by name."""
    import cloudpickle

    class Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
        def persistent_id(self, value: Any) -> str | None:
            return value.__name__ if isinstance(value, _VendorModule) else None

    stream = io.BytesIO()
    try:
        Pickler(stream).dump(job._anchored())
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"the job's functions cannot be sent to the cluster: {error}") from error
    return stream.getvalue()


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        with tbe.vendor_modules():
            return importlib.import_module(name)


# On a Dask worker: the last tuning's name, its job, and what runs its trials.
_on_worker: tuple[str, Job, "_core.Trials"] | None = None


def _run_trial(name: str, pickled_job: bytes, trial: str) -> str:
    global _on_worker
    loaded = _on_worker
    if loaded is None or loaded[0] != name:
        job = _Unpickler(io.BytesIO(pickled_job)).load()
        with job._loaded() as native:
            loaded = _on_worker = name, job, _core.Trials(native)
    with _entries.provided(loaded[1]._entry):
        return loaded[2].run(trial)


@contextlib.contextmanager
def _on_cluster(client: Any, job: Job) -> Iterator[Callable[[list[str]], list[str | None]]]:
    """Gives a function from trials to their results; None for one that kills its workers."""
    from distributed import KilledWorker

    name = f"aicsim-{uuid.uuid4().hex}"
    # A task and not scattered data, which would be lost with the worker that held it.
    shared = client.submit(bytes, _pickle(job), key=f"{name}-job")

    def result_of(future: Any) -> str | None:
        try:
            return str(future.result())
        except KilledWorker:
            return None

    def evaluate(trials: list[str]) -> list[str | None]:
        futures = [client.submit(_run_trial, name, shared, trial, pure=False) for trial in trials]
        try:
            return [result_of(future) for future in futures]
        finally:
            for future in futures:
                future.release()

    try:
        yield evaluate
    finally:
        shared.release()


def tune(target: Target, inputs: Inputs | None = None, *,
         space: Mapping[str, Any] | None = None, trials: int | None = None,
         exhaustive: bool = False, seconds: float | None = None, workers: int | None = None,
         client: Any = None, output: StrPath | None = None, bank: StrPath | None = None,
         progress: Callable[[Progress], object] | None = None, check: bool = True,
         **job: Any) -> Tuning:
    """Searches for a Job's fastest tiling, as `aicsim tune` does.

    `space` is the job's `tune:` section. Trials run in `workers` local processes, or through
    `client`, a dask.distributed.Client; the result is the same. With `output`, each trial is saved
    there as it ends, a second call resumes, and the results are written there. With `check`, a
    case that has no correct candidate raises KernelError.
    """
    for name, count in (("trials", trials), ("workers", workers), ("seconds", seconds)):
        if count is not None and not 0 < count < 2**31:
            raise InputError(f"{name} is {count}, but must be more than 0")
    if space is not None:
        job["tune"] = space

    def tell(done: int, planned: int | None, best_cycles: int | None) -> None:
        if progress:
            progress(Progress(done, planned, best_cycles))

    described = Job(target, inputs, **job)
    with contextlib.ExitStack() as stack:
        native = stack.enter_context(described._loaded())
        evaluate = None
        if client is not None:
            evaluate = stack.enter_context(_on_cluster(client, described))
            workers = workers or _TRIALS_PER_WORKER * max(len(client.nthreads()), 2)
        tuning = Tuning(described, _core.Tuning(native, {
            "trials": trials or (_ANY_TRIALS if seconds else None),
            "exhaustive": bool(exhaustive), "seconds": seconds,
            "workers": workers or 0, "folder": None if output is None else os.fsencode(output),
            "bank": None if bank is None else os.fsencode(bank), "evaluate": evaluate,
            "progress": tell if progress else None}))
        if output is not None:
            tuning.write(output)
    if check and not all(case.winner for case in tuning.cases):
        raise KernelError(tuning._tuning.diagnostics(), tuning)
    return tuning
