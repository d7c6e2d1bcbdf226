"""trace.json under the rules by which Perfetto imports a trace."""

from collections import Counter, defaultdict

import pytest
from conftest import EXAMPLES


def nanoseconds(microseconds):
    return int(microseconds * 1000)


def import_trace(trace):
    """Returns the slices by (pid, track name), and the pair of slices that each arrow joins."""
    events = trace["traceEvents"]
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks, stacks, tails, arrows = defaultdict(list), defaultdict(list), {}, []
    timed = [event for event in events if event["ph"] != "M"]
    for event in sorted(timed, key=lambda event: nanoseconds(event["ts"])):
        assert isinstance(event["pid"], int)
        track = event["pid"], names[event["pid"], event["tid"]]
        stack, now = stacks[track], nanoseconds(event["ts"])
        if event["ph"] == "X":
            event["span"] = now, now + nanoseconds(event["dur"])
            while stack and stack[-1]["span"][1] <= now:
                stack.pop()
            assert not stack or event["span"][1] <= stack[-1]["span"][1], "partial overlap"
            stack.append(event)
            tracks[track].append(event)
        elif event["ph"] == "s":
            assert event["id"] not in tails
            tails[event["id"]] = stack[-1]
        else:
            assert (event["ph"], event["bp"]) == ("f", "e")
            arrows.append((tails[event["id"]], stack[-1]))
    assert len(arrows) == len(tails)
    return tracks, arrows


@pytest.mark.parametrize("job, shape", [("batch_norm_training", "[8, 64, 20, 20]"),
                                        ("reduce_sum", "[3, 70000]")])
def test_every_instruction_is_drawn_and_every_flag_has_its_arrow(shell, job, shape):
    shell.aicsim("run", EXAMPLES / f"{job}.yaml", "-o", "out", "--timing-only",
                 "--set", f"inputs.x.shape={shape}", "--set", "tiling.cores=6")
    summary = shell.summary()
    tracks, arrows = import_trace(shell.json("out/trace.json"))
    assert len({pid for pid, _ in tracks}) == max(kernel["cores"] for kernel in summary["kernels"])
    assert {name for _, name in tracks} == {"S", "V", "MTE2", "MTE3"}

    slices = [event for track in tracks.values() for event in track if event["cat"] != "stall"]
    assert sum(e["args"].get("instructions", 1) for e in slices) == summary["instructions"]
    assert summary["time_us"] / 2 < max(e["ts"] + e["dur"] for e in slices) <= summary["time_us"]
    assert len(arrows) == Counter(event["name"] for event in slices)["wait_flag"] > 0
    for tail, head in arrows:
        assert tail["args"]["instruction"].replace("set_", "wait_") == head["args"]["instruction"]
        assert tail["name"] == "set_flag" and tail["pid"] == head["pid"]
        assert tail["ts"] <= head["ts"], "Perfetto would turn this arrow round"


def busy_nanoseconds(track, prefix):
    return {t for event in track if event["name"].startswith(prefix) for t in range(*event["span"])}


def test_double_buffering_is_faster_because_loads_overlap_arithmetic(shell):
    def measure(buffers):
        shell.aicsim("run", EXAMPLES / "add.yaml", "-o", "out", "--timing-only",
                     "--set", f"tiling.buffers={buffers}")
        tracks, _ = import_trace(shell.json("out/trace.json"))
        adding = busy_nanoseconds(tracks[1, "V"], "vadd")
        loading = busy_nanoseconds(tracks[1, "MTE2"], "copy_gm")
        return shell.summary()["cycles"], len(adding & loading) / len(adding)

    single_cycles, single_overlap = measure(1)
    double_cycles, double_overlap = measure(2)
    assert double_cycles < 0.8 * single_cycles
    assert single_overlap == 0 and double_overlap > 0.5


def test_past_its_budget_the_trace_keeps_whole_cores_and_the_counters_everything(shell):
    def run(folder, *words):
        done = shell.aicsim("run", EXAMPLES / "hand_written_add.yaml", "-o", folder,
                            "--timing-only", *words)
        return " ".join(done.stdout.split()), import_trace(shell.json(f"{folder}/trace.json"))[0]

    _, everything = run("all")
    slowest = max(everything, key=lambda track: everything[track][-1]["span"][1])[0]
    budget = shell.summary("all")["trace"]["records"] // 2 + 20
    text, kept = run("out", "--trace-budget", str(budget))
    assert "4 of the 8 cores" in text and slowest > 4
    pids = {1, 2, 3, slowest}
    assert kept == {track: slices for track, slices in everything.items() if track[0] in pids}
    left_out = [core for core in range(8) if core + 1 not in pids]
    assert shell.summary()["trace"]["cores_left_out"] == left_out
    for key in ("pipes", "critical_path", "losses"):
        assert shell.summary()[key] == shell.summary("all")[key]
    assert shell.files("out/profile") == shell.files("all/profile")

    text, kept = run("out", "--trace-budget", "50")
    assert f"beginning of core {slowest - 1}" in text and {pid for pid, _ in kept} == {slowest}
    text, kept = run("out", "--trace-cores", "1, 3-4")
    assert "as --trace-cores asks" in text and {pid for pid, _ in kept} == {2, 4, 5}


@pytest.mark.parametrize("cores, cause", [("1,x", "'x' is not a core"), ("72", "0 to 71"),
                                          ("5-2", "backwards"), ("", "not a core")])
def test_a_bad_list_of_cores_is_refused(shell, cores, cause):
    done = shell.aicsim("run", EXAMPLES / "add.yaml", "--trace-cores", cores, status=2)
    assert "--trace-cores" in done.stderr and cause in done.stderr
