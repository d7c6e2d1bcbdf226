"""Shell completion: what the command offers, and what pressing Tab does in the real shells."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ADD, PROGRAM


@pytest.fixture
def folder(shell):
    shell.write("job.yaml", ADD)
    shell.write("own.yml", "kernel: {source: k.s, defines: {TILE: 4, '$(touch ran)': 1}}")
    for name in ("jottings.txt", "image.npy", "my jobs/big one.yaml", "results/summary.json"):
        shell.write(name, "")
    return shell


def offered(shell, line):
    """The kind of paths, and the words with their meanings."""
    kind, *words = shell.aicsim("__complete", *line.split(" ")).stdout.splitlines()
    return kind, dict(word.split("\t") for word in words)


def test_every_command_and_option_of_the_help_is_offered(shell):
    listed = shell.aicsim("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = offered(shell, "")[1]
    assert commands == dict(line.split(None, 1) for line in listed.splitlines())
    for command in commands:
        options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", shell.aicsim(command, "-h").stdout, re.M)
        assert sorted(options) == list(offered(shell, f"{command} -")[1])


@pytest.mark.parametrize("line, kind, words", [
    ("run ", "files yaml yml json onnx pb", ""),
    ("diff results ", "folders", ""),
    ("tune job.yaml --merge a ", "folders", ""),
    ("run --seed ", "none", ""),
    ("ops Gat", "none", "GatedMlp Gather GatherNd"),
    ("help tu", "none", "tune"),
    ("schema ", "none", "chip job"),
    ("new X -l ", "none", "cpp python"),
    ("run job.yaml --chip ascend3", "files yaml yml", "ascend310 ascend310p"),
    ("run job.yaml --chip=ascend910a", "files yaml yml", "--chip=ascend910a"),
    ("run job.yaml --input ", "none", "x1= x2="),
    ("run job.yaml --expect ", "none", "y="),
    ("run job.yaml --input x1=", "files", ""),
    ("run job.yaml --set t", "none", "tiling. tolerance= tune."),
    ("run job.yaml --set s", "none", "seed="),
    ("run m.onnx --set s", "none", "scope_fusion= seed= streams="),
    ("run -q -o out job.yaml --set tiling.b", "none", "tiling.buffers="),
    ("tune job.yaml --set tune.c", "none", "tune.cores. tune.cores="),
    ("run job.yaml --set inputs.x1.s", "none", "inputs.x1.shape="),
    ("run job.yaml --set inputs.x1.shape.", "none", "inputs.x1.shape.0= inputs.x1.shape.1="),
    ("run job.yaml --set inputs.x2.dtype=b", "none",
     "inputs.x2.dtype=bfloat16 inputs.x2.dtype=bool"),
    ("run job.yaml --set inputs.x2.file=", "files", ""),
    ("run job.yaml --set op=Relu", "none", "op=Relu"),
    ("run job.yaml --set ch", "none", "chip. chip="),
    ("run job.yaml --set chip.cores.", "none", "chip.cores.cube. chip.cores.vector."),
    ("run job.yaml --chip ascend310 --set chip.cores.c", "none", "chip.cores.coupled."),
    ("run own.yml --set kernel.defines.", "none", "kernel.defines.TILE="),
    ("run absent.yaml --set l2=", "none", "l2=cold l2=warm"),
    ("run jottings.txt --chip absent --set l", "none", "l2= layers. layers="),
    ("calibrate t.csv --figure launch.t", "none", "launch.task_cycles"),
    ("nonsense ", "none", ""),
])
def test_what_is_offered(folder, line, kind, words):
    found = offered(folder, line)
    assert (found[0], " ".join(found[1])) == (kind, words)


# How each starts, and its lines that load completion and make `@` save the command line.
SHELLS = {
    "bash": (["bash", "--norc", "-i"], """source <(aicsim completion bash); \
bind -x '"@": echo "$READLINE_LINE" >> lines; READLINE_LINE='"""),
    "zsh": (["zsh", "-f", "-i"], """autoload compinit; compinit -u -D; \
source <(aicsim completion zsh); save() { print -r -- $BUFFER >> lines; BUFFER= }; \
zle -N save; bindkey @ save"""),
    "fish": (["fish", "-N", "-i"], """aicsim completion fish | source; \
bind @ 'commandline >> lines; commandline ""'; bind \\t complete"""),
}
TABS = {
    "aicsim calib": "aicsim calibrate ",
    "aicsim run jo": "aicsim run job.yaml ",
    "aicsim run my\tb": r"aicsim run my\ jobs/big\ one.yaml ",
    "aicsim diff r": "aicsim diff results/",
    "aicsim run job.yaml --tim": "aicsim run job.yaml --timing-only ",
    "aicsim run job.yaml --chip=ascend310p": "aicsim run job.yaml --chip=ascend310p ",
    "aicsim run job.yaml --set til\tbu": "aicsim run job.yaml --set tiling.buffers=",
    "aicsim run job.yaml --set a=1 --set l2=w": "aicsim run job.yaml --set a=1 --set l2=warm ",
    "aicsim run job.yaml --input x1=im": "aicsim run job.yaml --input x1=image.npy ",
    "aicsim ops FlashA": "aicsim ops FlashAttentionScore ",
}


@pytest.mark.parametrize("name", SHELLS)
def test_pressing_tab(folder, name):
    words, setup = SHELLS[name]
    if shutil.which(name) is None:
        pytest.skip(f"{name} is not installed")
    environment = {**os.environ, "PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}",
                   "HOME": str(folder.folder.parent), "TERM": "xterm"}
    ours, theirs = pty.openpty()
    process = subprocess.Popen(["setsid", "--ctty", *words], stdin=theirs, stdout=theirs,
                               stderr=theirs, cwd=folder.folder, env=environment)
    lines, screen = folder.write("lines", ""), b""

    def wait_until(is_done):
        nonlocal screen
        for _ in range(3000):
            if is_done():
                return
            if select.select([ours], [], [], 0.02)[0]:
                screen += os.read(ours, 65536)
        pytest.fail(screen.decode(errors="replace"))

    try:
        os.write(ours, f"{setup}; PS1=rea'dy>'\n".encode() if name != "fish" else
                 f"{setup}; function fish_prompt; echo rea'dy>'; end\n".encode())
        wait_until(lambda: b"ready>" in screen)
        for count, typed in enumerate(TABS, 1):
            os.write(ours, f"{typed}\t@".encode())
            wait_until(lambda: lines.read_text().count("\n") == count)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
    assert lines.read_text().splitlines() == list(TABS.values())
