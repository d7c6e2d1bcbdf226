"""Times streams of single instructions, and prints their errors against the vendor's tables.

usage: instructions.py AICSIM FOLDER

FOLDER holds instr_vector.csv, instr_mmad.csv and instr_dma.csv; see docs/accuracy.md.
"""

import csv
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ISSUES = 1000
CHIP, GHZ = "910B1", 1.85
SUFFIXES = {"fp16": "f16", "fp32": "f32"}
# The tables give no addresses. These are aligned alike, as a naive harness would have them.
OPERANDS = {
    "0x20000, 0": "vabs vexp vln vrec vrelu vrsqrt vsqrt vcadd vcgadd vcgmax vcgmin vcmax vcmin "
                  "vcpadd",
    "0x20000, 0, 0": "vadds vmuls vmaxs vmins vlrelu vaxpy",
    "0x20000, 0, 0x10000": "vadd vsub vmul vdiv vmax vmin vaddrelu vsubrelu vmla vmadd vmaddrelu",
}


class Case(NamedTuple):
    table: str
    core: str
    instruction: str
    cycles: float


def rows_of(file: Path) -> list[dict[str, str]]:
    return [row for row in csv.DictReader(file.read_text().splitlines()) if CHIP in row["chip"]]


def cases_in(folder: Path) -> Iterator[Case]:
    operands = {name: text for text, names in OPERANDS.items() for name in names.split()}
    for row in rows_of(folder / "instr_vector.csv"):
        name, types = row["instr"], set(row["dtypes"].split())
        if name in operands and len(types) == 1 and types <= SUFFIXES.keys():
            text = f"{name}.{SUFFIXES[types.pop()]} {operands[name]}, repeat={row['repeats']}"
            yield Case("vector", "vector", text, float(row["cycles"]))
    for row in rows_of(folder / "instr_mmad.csv"):
        text = f"mad.f16 0, 0, 0, m={row['m']}, k={row['k']}, n={row['n']}, init=1"
        yield Case("mmad", "cube", text, float(row["cycles"]))
    for row in rows_of(folder / "instr_dma.csv"):
        size = int(row["bytes"] or 0)
        move = {("L1", "L0A"): f"load_cbuf_to_ca 0, 0, repeat={size // 512}",
                ("L1", "L0B"): f"load_cbuf_to_cb 0, 0, repeat={size // 512}",
                ("L1", "BT"): f"copy_cbuf_to_bt 0, 0, len_burst={size // 64}",
                ("L1", "FB"): f"copy_cbuf_to_fbuf 0, 0, len_burst={size // 128}",
                ("UB", "UB"): f"copy_ubuf_to_ubuf {196608 - size}, 0, len_burst={size // 32}",
                }.get((row["src"], row["dst"]))
        if move and size:
            core = "vector" if row["src"] == "UB" else "cube"
            yield Case("on-chip moves", core, move, float(row["ns_per_transfer"]) * GHZ)


def simulate(program: str, cases: list[Case], scratch: Path) -> list[float]:
    """Each case is a launch of its own. An empty one comes first, to time the launch itself."""
    (scratch / "0.s").write_text("mov r1, 0\n")
    for number, case in enumerate(cases, 1):
        body = f"{case.instruction}\n" * 10
        (scratch / f"{number}.s").write_text(
            f".core {case.core}\nmov r1, 0\nagain:\n{body}"
            f"add r1, r1, 10\nblt r1, {ISSUES}, again\n")
    launches = [{"source": f"{number}.s"} for number in range(len(cases) + 1)]
    (scratch / "job.yaml").write_text(json.dumps({"kernel": launches}))
    subprocess.run([program, "run", scratch / "job.yaml", "-o", scratch / "out", "--quiet",
                    "--timing-only", "--no-trace", "--no-checkers"], check=True)
    empty, *others = json.loads((scratch / "out" / "summary.json").read_text())["kernels"]
    return [(launch["cycles"] - empty["cycles"]) / ISSUES for launch in others]


def main(program: str, folder: Path) -> None:
    cases = list(cases_in(folder))
    with tempfile.TemporaryDirectory() as scratch:
        simulated = simulate(program, cases, Path(scratch))
    errors: dict[str, list[tuple[float, str]]] = {}
    for case, cycles in zip(cases, simulated):
        error = 100 * abs(cycles / case.cycles - 1)
        errors.setdefault(case.table, []).append((error, case.instruction.split()[0]))
    for table, rows in errors.items():
        far = [name for error, name in rows if error > 10]
        print(f"{table}: median {statistics.median(error for error, _ in rows):.2f}% of "
              f"{len(rows)} rows; {len(far)} over 10%: {' '.join(sorted(set(far)))}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
