"""The commands that pip puts on PATH. Each hands over to the program of the same name."""

import os
import signal
import sys


def _become(name: str) -> None:
    program = os.path.join(os.path.dirname(__file__), "aicsim.prefix", "bin", name)
    os.environ.setdefault("AICSIM_PYTHON", sys.executable)  # so it sees this environment's packages
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


def aicsim() -> None:
    _become("aicsim")


def compiler() -> None:
    _become("aicsim-c++")
