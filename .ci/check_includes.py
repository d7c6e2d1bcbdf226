"""Checks that a folder includes only those before it, and that SystemC stays inside the model."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SYSTEMC_FOLDERS = ("memory", "cores", "sim")
SYSTEMC_FREE_DOOR = "sim/device.h"
USERS_CODE = "examples"  # written as a user would, and not part of the library
SYSTEMC_HEADER = re.compile(r"(systemc|tlm)(\.h)?$|(sysc|tlm_utils|tlm_core)/")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')


class Include(NamedTuple):
    line: int
    header: str
    quoted: bool


def read_folder_order(root: Path) -> list[str]:
    listed = re.search(r"set\(AICSIM_FOLDERS ([^)]+)\)", (root / "CMakeLists.txt").read_text())
    if listed is None:
        sys.exit("CMakeLists.txt does not set AICSIM_FOLDERS")
    return listed.group(1).split()


def read_includes(source: Path) -> list[Include]:
    matches = map(INCLUDE.match, source.read_text(errors="replace").splitlines())
    return [Include(n, m[2], m[1] == '"') for n, m in enumerate(matches, start=1) if m]


def brings_systemc(header: str, graph: dict[str, list[Include]], seen: set[str]) -> bool:
    if SYSTEMC_HEADER.match(header):
        return True
    seen.add(header)
    return any(
        include.header not in seen and brings_systemc(include.header, graph, seen)
        for include in graph.get(header, [])
    )


def find_faults(root: Path) -> Iterator[str]:
    order = read_folder_order(root)
    graph = {
        source.relative_to(root).as_posix(): read_includes(source)
        for folder in order
        for source in sorted((root / folder).rglob("*"))
        if source.suffix in (".h", ".cpp", ".inc") and source.parent.name != USERS_CODE
    }
    for name, includes in graph.items():
        folder = name.split("/")[0]
        may_use_systemc = folder in SYSTEMC_FOLDERS and name != SYSTEMC_FREE_DOOR
        for line, header, quoted in includes:
            parts = header.split("/")
            if ".." in parts or (quoted and (len(parts) == 1 or parts[0] == "tests")):
                yield f"{name}:{line}: {header} is not named from one of the project's folders"
            elif len(parts) > 1 and parts[0] in order[order.index(folder) + 1:]:
                yield f"{name}:{line}: {folder}/ may not include {header}, from a later folder"
            elif not may_use_systemc and brings_systemc(header, graph, set()):
                yield f"{name}:{line}: {header} brings SystemC where it does not belong"


def main() -> int:
    faults = list(find_faults(Path(sys.argv[1])))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
