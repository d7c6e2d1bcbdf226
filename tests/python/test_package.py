import subprocess
import sys

import aicsim
from conftest import PROGRAM


def test_the_module_is_the_command(command):
    done = subprocess.run([sys.executable, "-m", "aicsim", "--version"], capture_output=True,
                          text=True, check=True)
    assert done.stdout == command("--version").stdout == f"aicsim {aicsim.__version__}\n"


def test_the_command_does_not_link_python():
    libraries = subprocess.run(["ldd", PROGRAM], capture_output=True, text=True, check=True).stdout
    assert "libaicsim" in libraries and "libpython" not in libraries
