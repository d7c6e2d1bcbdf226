"""`aicsim calibrate`, and the kernels that it ships with."""

import csv
from xml.etree import ElementTree

import pytest
from conftest import PROJECT

SAMPLES = PROJECT / "configs" / "calibration"
LOADS = """\
op: SampleAdd
inputs: {x: &x {shape: [16, 4096], dtype: float16}, y: *x}
tiling: {cores: 1, tile: %d}
"""


def errors(shell):
    return list(csv.DictReader((shell.folder / "out" / "errors.csv").read_text().splitlines()))


@pytest.mark.parametrize("name", ["add_scalar", "add_db_nol2", "add_db_nol2_banks"])
def test_the_add_samples_add(shell, name):
    shell.aicsim("run", SAMPLES / f"{name}.yaml", "-o", "out", "--no-trace",
                 "--set", "inputs.x.shape=[50, 1008]", "--set", "inputs.y.shape=[50, 1008]",
                 "--set", "tiling.tile=400")
    assert shell.summary()["passed"] and shell.output("z").any()


def test_the_matmul_sample_multiplies(shell):
    shell.aicsim("run", SAMPLES / "mm_basic_l2.yaml", "-o", "out", "--no-trace",
                 "--set", "inputs.x1.shape=[1024, 1536]", "--set", "inputs.x2.shape=[256, 1536]",
                 "--set", "tiling.band_rows=128")
    assert shell.summary()["passed"] and shell.output("y").any()


def test_a_copy_sample_reads_every_byte_in_each_pass(shell):
    shell.aicsim("run", SAMPLES / "copy_ub_odd.yaml", "-o", "out", "--set", "tiling.cores=2",
                 "--set", "inputs.x.shape=[256, 2047]", "--set", "tiling.passes=3")
    assert shell.summary()["memory"]["gm_read_bytes"] == 3 * 256 * 2047 * 2


def test_a_fit_finds_the_figure_of_the_card(shell):
    shell.write("card.yaml", "extends: ascend910b1\nhbm: {latency: 400}")
    lines = ["\ufeffJob;Name;task_us;notes"]
    for tile in (512, 2048, 8192):
        shell.run(LOADS % tile, "--chip", "card.yaml", "--timing-only")
        assert not shell.summary()["calibrated"]
        shell.write(f"{tile}.yaml", LOADS % tile)
        lines.append(f'{tile}.yaml;"=<{tile}>; ""a""";{shell.summary()["time_us"]};')
    shell.write("card.csv", "\r\n".join(lines))
    fit = ("calibrate", "card.csv", "-o", "out", "--fit", "--figure")

    shell.aicsim(*fit, "hbm.latency")
    for row in errors(shell):
        assert (abs(float(row["error_percent"])) < 1) == (row["series"] != "before")
    assert errors(shell)[0]["name"] == "'=<512>; \"a\""
    plot = ElementTree.parse(shell.folder / "out" / "errors.svg")
    assert '=<512>; "a"' in plot.getroot().itertext()
    assert "calibrated against card.csv" in shell.aicsim("chips", "out/chip.yaml").stdout
    refit = shell.aicsim(*fit, "hbm.latency", "--chip", "out/chip.yaml", status=2)
    assert "would replace" in refit.stderr

    assert "-> 300  (at its bound)" in shell.aicsim(*fit, "hbm.latency=100:300").stdout
    assert "no job depends" in shell.aicsim(*fit, "cores.cube.cube.latency").stdout


@pytest.mark.parametrize("base", ["ascend910b1", "base.yaml"])
def test_a_fit_keeps_the_figures_that_the_jobs_give_their_chip(shell, base):
    shell.write("base.yaml", "extends: ascend910b1")
    job = LOADS % 512 + "chip: {extends: %s, hbm: {gb_per_s: 40}}" % base
    shell.run(job, "--timing-only", "--set", "chip.hbm.latency=400")
    measured = shell.summary()["time_us"]
    shell.write("t.csv", f"job,task_us\njob.yaml,{measured}")
    fit = ("calibrate", "t.csv", "-o", "fit", "--fit", "--figure", "hbm.latency")
    shell.aicsim(*fit)
    assert "gb_per_s: 40" in shell.files("fit")["chip.yaml"].decode()
    shell.run(job, "--timing-only", "--chip", "fit/chip.yaml")
    assert shell.summary()["time_us"] == pytest.approx(measured, rel=0.01)

    shell.write("other.yaml", job.replace("40}", "50}"))
    shell.write("t.csv", "job,task_us\njob.yaml,1\nother.yaml,1")
    assert "t.csv:3: error: this job and the first set" in shell.aicsim(*fit, status=2).stderr


@pytest.mark.parametrize("text, words, message", [
    ("", [], "t.csv: error: expected the header"),
    ("job,time\nj.yaml,1", [], "t.csv:1: error: the header has no column 'task_us'"),
    ("job,task_us\n\nj.yaml,0", [], "t.csv:3: error: task_us: expected microseconds"),
    ("job,task_us\nj.yaml,1,5", [], "t.csv:2: error: the row has 3 cells"),
    ('job,task_us\n"j.yaml,1', [], "t.csv:2: error: a quotation mark"),
    ("job,task_us\nk.yaml,1", [], "t.csv:2: error: k.yaml"),
    ("job,task_us\nj.yaml,1", ["--fit", "--figure", "hbm.latensy"], "no such number"),
    ("job,task_us\nj.yaml,1", ["--fit", "--figure", "hbm.latency=9"], "needs a range"),
    ("job,task_us\nj.yaml,1", ["--fit", "--figure", "l2.line_bytes"], "is allowed"),
])
def test_bad_timings_are_refused(shell, text, words, message):
    shell.write("j.yaml", LOADS % 512)
    shell.write("t.csv", text)
    assert message in shell.aicsim("calibrate", "t.csv", *words, status=2).stderr
    assert not (shell.folder / "out").exists()
