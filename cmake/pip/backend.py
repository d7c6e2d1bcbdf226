"""A PEP 517 build backend that drives CMake.

The wheel holds the Python package and, in aicsim.prefix/ beside it, the rest of what
`cmake --install` lays out. CMAKE_ARGS adds options for CMake, and the setting `build-dir` names a
build folder to keep.
"""

import base64
import csv
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

Settings = Mapping[str, str] | None

ROOT = Path(__file__).resolve().parents[2]
BYTES_PER_JOB = 1536 << 20
NOT_SOURCES = {".git", ".cache", "__pycache__", "node_modules"}
NOT_SOURCES_AT_TOP = {"build", "dist", "examples", "out", "PKG-INFO"}
ENTRY_POINTS = """\
[console_scripts]
aicsim = _aicsim_commands:aicsim
aicsim-c++ = _aicsim_commands:compiler

[pytest11]
aicsim.pytest_plugin = aicsim.pytest_plugin
"""


def _project_field(pattern: str) -> str:
    return str(re.findall(pattern, (ROOT / "CMakeLists.txt").read_text())[0])


VERSION = _project_field(r"project\(aicsim VERSION (\S+)")
SUMMARY = _project_field(r'DESCRIPTION "(.*)"')
NAME = f"aicsim-{VERSION}"


def _metadata() -> str:
    return (f"Metadata-Version: 2.1\nName: aicsim\nVersion: {VERSION}\nSummary: {SUMMARY}\n"
            "License: Apache-2.0\nRequires-Python: >=3.10\nRequires-Dist: numpy\n"
            "Description-Content-Type: text/markdown\n\n"
            + (ROOT / "README.md").read_text(encoding="utf-8"))


def _tag() -> str:
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    return f"{python}-{python}{sys.abiflags}-{re.sub('[-.]', '_', sysconfig.get_platform())}"


def _count_jobs() -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    fitting = max(1, min(len(os.sched_getaffinity(0)), memory // BYTES_PER_JOB))
    return os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(fitting)


def _check_tools() -> None:
    tools = {"cmake": "cmake", "ninja": "ninja-build"}
    if not os.environ.get("CXX"):
        tools["c++"] = "g++"
    missing = " ".join(package for tool, package in tools.items() if shutil.which(tool) is None)
    if missing:
        sys.exit("aicsim needs programs that are missing. On Debian or Ubuntu:\n"
                 f"  sudo apt-get install {missing}")


def _cmake(step: str, *words: str | Path) -> None:
    if subprocess.run(["cmake", *words], cwd=ROOT).returncode != 0:
        sys.exit(f"aicsim: CMake could not {step}; its message is above")


def _install(build: Path, prefix: Path) -> None:
    _check_tools()
    # Not a virtual environment's own program: pip may use the wheel again in another.
    python = os.path.realpath(sys.executable)
    _cmake("configure", "--preset", "release", "-B", build, "--log-level=WARNING",
           "-DAICSIM_TESTS=OFF", "-DAICSIM_REQUIRE_PYTHON=ON", f"-DPython_EXECUTABLE={python}",
           *shlex.split(os.environ.get("CMAKE_ARGS", "")))
    _cmake("build", "--build", build, "--parallel", _count_jobs())
    _cmake("install", "--install", build, "--prefix", prefix, "--strip")


def _write_wheel(tree: Path, wheel: Path) -> None:
    record_name = f"{NAME}.dist-info/RECORD"
    record = io.StringIO()
    rows = csv.writer(record)
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(filter(Path.is_file, tree.rglob("*"))):
            name, content = file.relative_to(tree).as_posix(), file.read_bytes()
            archive.write(file, name)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode()
            rows.writerow([name, f"sha256={digest.rstrip('=')}", len(content)])
        rows.writerow([record_name, "", ""])
        archive.writestr(record_name, record.getvalue())


def prepare_metadata_for_build_wheel(metadata_directory: str,
                                     config_settings: Settings = None) -> str:
    """Lets pip find out that it cannot get NumPy before the build, and not after it."""
    folder = Path(metadata_directory, f"{NAME}.dist-info")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "METADATA").write_text(_metadata(), encoding="utf-8")
    (folder / "entry_points.txt").write_text(ENTRY_POINTS)
    (folder / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: aicsim\nRoot-Is-Purelib: false\nTag: {_tag()}\n")
    shutil.copy(ROOT / "LICENSE", folder)
    return folder.name


def build_wheel(wheel_directory: str, config_settings: Settings = None,
                metadata_directory: str | None = None) -> str:
    wheel = Path(wheel_directory, f"{NAME}-{_tag()}.whl")
    with tempfile.TemporaryDirectory(prefix="aicsim-wheel-") as scratch:
        tree = Path(scratch, "wheel")
        prefix = tree / "aicsim.prefix"
        _install(ROOT / (config_settings or {}).get("build-dir", f"{scratch}/build"), prefix)
        (prefix / "lib/aicsim/python/aicsim").rename(tree / "aicsim")
        shutil.rmtree(prefix / "lib/aicsim")
        shutil.copy(Path(__file__).with_name("_aicsim_commands.py"), tree)
        prepare_metadata_for_build_wheel(str(tree))
        _write_wheel(tree, wheel)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    def if_source(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        return None if Path(entry.name).name in NOT_SOURCES else entry

    sdist = Path(sdist_directory, f"{NAME}.tar.gz")
    with tarfile.open(sdist, "w:gz") as archive:
        for entry in sorted(ROOT.iterdir()):
            if entry.name not in NOT_SOURCES_AT_TOP and not (entry / "pyvenv.cfg").exists():
                archive.add(entry, f"{NAME}/{entry.name}", filter=if_source)
        metadata = _metadata().encode()
        description = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        description.size = len(metadata)
        archive.addfile(description, io.BytesIO(metadata))
    return sdist.name
