"""The critical path, each pipe's time, the advice, and `aicsim diff`."""

import json
from pathlib import Path

import pytest
from conftest import ADD, EXAMPLES, PROJECT
from test_chips import MIXED

PLANTED = Path(__file__).with_name("planted.yaml")
IDLE = ("waiting_for_", "queue_")


def run(shell, job, *settings, folder="out"):
    words = [word for setting in settings for word in ("--set", setting)]
    shell.aicsim("run", job, "-o", folder, "--timing-only", "--no-trace", *words)
    summary = shell.summary(folder)
    parts = summary["critical_path"]["parts"]
    assert sum(parts.values()) == summary["cycles"] and parts["unexplained"] == 0
    for pipe in summary["pipes"].values():
        assert sum(pipe["split"].values()) == pipe["total_cycles"]
        busy = sum(cycles for key, cycles in pipe["split"].items() if not key.startswith(IDLE))
        assert busy == pipe["busy_cycles"]
    return summary


def line_marked(comment):
    lines = PLANTED.with_suffix(".s").read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"# {comment}"))


@pytest.mark.parametrize("define, kind, comment, words", [
    ("BUFFERS=1", "no_overlap", "reuse", "Double-buffer"),
    ("SKEW=0", "bank_conflict", "add", "Move one source by 256 bytes"),
    ("BURST=32", "short_bursts", "load", "longer bursts"),
    ("EXTRA_TILES=10", "uneven_cores", None, "equal share"),
    ("SPIN=1000", "scalar_overhead", "spin", "Hoist"),
])
def test_a_planted_bottleneck_gets_the_first_advice(shell, define, kind, comment, words):
    planted = run(shell, PLANTED, f"kernel.defines.{define}")
    loss = planted["losses"][0]
    assert loss["kind"] == kind and words in loss["advice"] and words in planted["verdict"]
    assert comment is None or loss["source"].endswith(f"planted.s:{line_marked(comment)}")

    # The kernel's defaults are what the advice asks for.
    mended = run(shell, PLANTED)
    assert planted["cycles"] - mended["cycles"] == pytest.approx(loss["cycles"], rel=0.2)
    assert all(other["cycles"] < loss["cycles"] / 10
               for other in mended["losses"] if other["kind"] == kind)


@pytest.mark.parametrize("tiling, knob", [
    ("{cores: 48, buffers: 1, tile: 2048}", "buffers"),
    ("{cores: 4}", "cores"),
    ("{tile: 64, buffers: 4}", "tile"),
])
def test_following_a_knob_makes_an_operator_faster(shell, tiling, knob):
    job = shell.write("job.yaml", ADD.replace("[4, 1000]", "[2048, 2048]") + f"tiling: {tiling}")
    before = run(shell, job)
    loss = before["losses"][0]
    assert loss["knob"] == f"tiling.{knob}" and f"{knob}={loss['value']}" in loss["advice"]
    assert run(shell, job, f"{loss['knob']}={loss['value']}")["cycles"] < 0.8 * before["cycles"]


@pytest.mark.parametrize("shape, bound", [("[8]", "launch"), ("[4096, 8192]", "HBM")])
def test_the_verdict_names_the_bound(shell, shape, bound):
    summary = run(shell, shell.write("job.yaml", ADD.replace("[4, 1000]", shape)))
    assert summary["bound"]["by"] == bound and bound in summary["verdict"]


@pytest.mark.parametrize("buffers", [1, 2])
@pytest.mark.parametrize("change, cause, stock", [
    ("cores: {vector: {flags: {latency: 2}}}", "synchronisation", 1),
    ("cores: {vector: {vector: {default: {latency: 44}}}}", "result_latency", 22),
])
def test_doubling_a_cost_adds_its_part_of_the_path(shell, buffers, change, cause, stock):
    settings = f"kernel.defines.BUFFERS={buffers}", "kernel.blocks=1"
    before = run(shell, PLANTED, *settings)
    part = before["critical_path"]["parts"][cause]
    chip = shell.write("chip.yaml", PLANTED.with_name("steady_chip.yaml").read_text() + change)
    assert part > 0 and part % stock == 0
    assert run(shell, PLANTED, *settings, f"chip={chip}")["cycles"] == before["cycles"] + part


@pytest.mark.parametrize("job", sorted(EXAMPLES.glob("*.yaml")), ids=lambda job: job.stem)
def test_every_cycle_of_the_examples_is_explained(shell, job):
    assert run(shell, job)["losses"]


def test_the_path_crosses_unit_flags_cores_blocks_and_launches(shell):
    shell.write("k.s", MIXED)
    job = shell.write("job.yaml", """\
kernel: [{source: k.s, args: [a, a, y], blocks: 1}, {source: k.s, args: [a, a, z], blocks: 1},
         {source: s.s, blocks: 100}]
inputs: {a: {shape: [32, 32], dtype: float16}}
outputs: {y: &t {shape: [32, 32], dtype: float32}, z: *t}
""")
    shell.write("s.s", "vector_dup.f16 0, 0, repeat=200")
    summary = run(shell, job)
    parts = summary["critical_path"]["parts"]
    assert parts["cube"] > 0 and parts["move"] > 0 and parts["synchronisation"] >= 2 * 400
    assert parts["vector"] >= 2 * 8 + 200
    assert any(line.endswith("k.s:15") for line in summary["critical_path"]["lines"])


def test_a_mixed_launch_is_not_told_to_have_a_block_for_each_vector_core(shell):
    shell.write("k.s", ".kernel k\n.core cube\nend\n.core vector\nget_block_idx r1\n"
                "mul r1, r1, 255\nvector_dup.f16 0, 0, repeat=r1\n")
    losses = run(shell, shell.write("job.yaml", "kernel: {source: k.s, blocks: 2}"))["losses"]
    (uneven,) = (loss for loss in losses if loss["kind"] == "uneven_cores")
    assert "equal share" in uneven["advice"]


def test_the_roofline_leaves_out_the_input_that_a_slice_does_not_need(shell):
    summary = run(shell, shell.write("job.yaml", """\
op: Slice
attrs: {offsets: [0, 0], size: [64, 4096]}
inputs: {x: {shape: [4096, 4096], dtype: float32}}
"""))
    assert summary["roofline_us"] == pytest.approx(64 * 4096 * 4 / 1800e3)


def test_a_run_that_fails_still_adds_up(shell):
    shell.write("k.s", "vector_dup.f16 0, 0, repeat=200\nwait_flag MTE2, V, 0")
    shell.run("kernel: {source: k.s}", status=1)
    summary = shell.summary()
    assert sum(summary["critical_path"]["parts"].values()) == summary["cycles"]
    assert (summary["bound"]["by"], summary["losses"]) == ("error", [])


def test_a_finding_gives_its_bytes_and_both_lines_unless_the_checkers_are_off(shell):
    shell.write("k.s", "get_arg r1, 0\nvector_dup.f16 256, 0\ncopy_ubuf_to_gm r1, 256, len_burst=8")
    job = "kernel: {source: k.s, args: [y]}\noutputs: {y: {shape: [128], dtype: float16}}"
    shell.run(job, "--timing-only", status=1)
    (race,) = shell.summary()["findings"]
    assert {race["source"], race["other_source"]} == {"k.s:2", "k.s:3"}
    assert race["bytes"] == {"space": "UB", "tensor": None, "first": 256, "end": 512}
    assert "checkers were off" in shell.run(job, "--timing-only", "--no-checkers").stdout


def test_diff_puts_the_largest_change_first(shell):
    a = run(shell, PLANTED, "kernel.defines.SKEW=0", folder="a")
    b = run(shell, PLANTED, folder="b")
    lines = shell.aicsim("diff", "a", "b/summary.json").stdout.splitlines()
    assert lines[0] == f"B is {a['cycles'] / b['cycles']:.2f} times faster"
    first = lines[next(n for n, line in enumerate(lines) if "by cause" in line) + 1].split()
    assert first[:2] == ["bank", "conflicts"] and first[-1] == f"{b['cycles'] - a['cycles']:,}"
    assert (shell.folder / "out/diff/diff.html").exists()
    assert "the same time" in shell.aicsim("diff", "a", "a", "-o", "a").stdout
    assert shell.summary("a") == a


def test_diff_reads_an_earlier_summary_and_refuses_what_is_none(shell):
    summary = run(shell, PLANTED, folder="new")
    for key in ("critical_path", "bound", "losses", "title"):
        del summary[key]
    shell.write("old/summary.json", json.dumps(summary | {"tiling": {"cores": 3}}))
    assert "tiling.cores: 3 -> none" in shell.aicsim("diff", "old", "new").stdout
    for text in ("", "[]", '{"cycles": "many"}', json.dumps(summary)[:200]):
        shell.write("bad/summary.json", text)
        assert "bad/summary.json" in shell.aicsim("diff", "new", "bad", status=2).stderr
    assert "no summary.json" in shell.aicsim("diff", "absent", "new", status=2).stderr


def test_cores_that_the_compiler_chose_to_leave_idle_are_no_loss(shell):
    job = PROJECT / "tests/benchmarks/jobs/batch_norm.yaml"
    shell.run(job.read_text(), "--timing-only", "--no-trace")
    summary = shell.summary()
    assert summary["tiling"]["cores"] < 48, "this needs a job whose default leaves some idle"
    assert "idle_cores" not in [loss["kind"] for loss in summary["losses"]]
