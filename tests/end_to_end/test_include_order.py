"""The lint's check of includes can fail."""

import subprocess
import sys

import pytest
from conftest import PROJECT


@pytest.mark.parametrize("name, include, complaint", [
    ("host/a.cpp", '"sim/device.h"', ""),
    ("cores/a.h", "<systemc>", ""),
    ("isa/deep/a.cpp", '"host/job.h"', "later folder"),
    ("traces/a.h", "<kernels/a.h>", "later folder"),
    ("isa/a.h", '"isa/../sim/device.h"', "not named from"),
    ("kernels/a.cpp", "<tlm_utils/simple_target_socket.h>", "SystemC"),
    ("host/a.cpp", '"sim/chip.h"', "SystemC"),
    ("sim/device.h", '"sim/chip.h"', "SystemC"),
])
def test_include(shell, name, include, complaint):
    shell.write("CMakeLists.txt", (PROJECT / "CMakeLists.txt").read_bytes())
    shell.write("sim/chip.h", '#include "memory/l2.h"')
    shell.write("memory/l2.h", "#include <tlm>")
    shell.write(name, f"// A comment.\n#include {include}")
    done = subprocess.run([sys.executable, PROJECT / ".ci/check_includes.py", shell.folder],
                          capture_output=True, text=True)
    assert done.returncode == (1 if complaint else 0)
    assert complaint in done.stderr and done.stderr.startswith(f"{name}:2" if complaint else "")
