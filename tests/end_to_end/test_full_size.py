"""Runs too large for the sanitizers."""

import os
import resource

import pytest
from conftest import EXAMPLES, PROGRAM


@pytest.mark.parametrize("job", sorted(EXAMPLES.glob("*.yaml")), ids=lambda job: job.stem)
def test_every_example_passes(shell, job):
    shell.aicsim("run", job)
    summary = shell.summary(f"out/{job.stem}")
    assert summary["reference"]["passed"] and summary["findings"] == []
    assert 0 < summary["roofline_us"] < summary["time_us"]


def test_an_endless_loop_ends_by_itself(shell):
    shell.write("k.s", "top: blt 0, 1, top")
    assert "--max-cycles" in shell.run("kernel: {source: k.s, blocks: 48}", status=1).stderr


LARGE = "op: Relu\ninputs: {x: {shape: [50_000_000], dtype: float32}}\ntiling: {tile: 512}"


@pytest.mark.parametrize("option, tensor_bytes", [("--no-reference", 400e6), ("--timing-only", 0)])
def test_memory_stays_near_the_size_of_the_tensors(shell, option, tensor_bytes):
    words = ["run", shell.write("job.yaml", LARGE), "-q", "-o", shell.folder / "out", option]
    _, status, usage = os.wait4(os.posix_spawn(PROGRAM, [PROGRAM, *words], os.environ), 0)
    assert status == 0 and not shell.summary()["trace"]["complete"]
    assert usage.ru_maxrss * 1024 < tensor_bytes + 200e6


def test_running_out_of_memory_is_reported(shell):
    shell.write("job.yaml", LARGE)
    for limit in (300 << 20, 700 << 20):
        done = shell.aicsim("run", "job.yaml", status=2, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_AS, (limit, limit)))
        assert "memory" in done.stderr
