"""The tilings that the scheduler picks, against others that it could have."""

from conftest import PROJECT

BATCH_NORM = PROJECT / "tests" / "benchmarks" / "jobs" / "batch_norm.yaml"


def test_fewer_cores_beat_a_split_reduction_when_memory_is_the_limit(shell):
    def run(*knobs):
        settings = [word for knob in knobs for word in ("--set", f"tiling.{knob}")]
        shell.aicsim("run", BATCH_NORM, "-o", "out", "--timing-only", "--no-trace", *settings)
        return shell.summary()

    chosen = run()
    split = run("cores=48", "split=3")
    assert chosen["tiling"]["split"] == 1
    assert chosen["cycles"] <= split["cycles"]
    assert chosen["instructions"] < 0.75 * split["instructions"]
