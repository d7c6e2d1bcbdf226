"""Times streams of single instructions, and prints their errors against the vendor's tables.

usage: instructions.py AICSIM FOLDER

FOLDER holds instr_vector.csv, instr_bank_conflict.csv, instr_mmad.csv and instr_dma.csv; see
docs/accuracy.md.
"""

import csv
import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ISSUES = 1000
CHIP, GHZ = "910B1", 1.85
SUFFIXES = {"fp16": "f16", "fp32": "f32", "bf16": "bf16", "int4": "s4", "int8": "s8", "uint8": "u8",
            "int16": "s16", "uint16": "u16", "int32": "s32", "uint32": "u32", "int64": "s64"}
# The tables give no addresses. These are aligned alike, as a naive harness would have them.
UNARY, WITH_SCALAR, BINARY = "0x20000, 0", "0x20000, 0, 0", "0x20000, 0, 0x10000"
# By the table's names. The source has type `t`, of `bits` bits, and the result has type `to`.
FORMS = {
    "vabs vexp vln vrec vrelu vrsqrt vsqrt vnot vcadd vcgadd vcgmax vcgmin vcmax vcmin vcpadd":
        "{name}.{t} " + UNARY,
    "vadds vmuls vmaxs vmins vlrelu vshl vshr": "{name}.{t} " + WITH_SCALAR,
    "vadd vsub vmul vdiv vmax vmin vand vor vaddrelu vsubrelu vmadd vmaddrelu vsel":
        "{name}.{t} " + BINARY,
    "vaxpy": "vaxpy.{mixed} " + WITH_SCALAR,
    "vmla": "vmla.{mixed} " + BINARY,
    "vaddreluconv vsubreluconv vmulconv": "{name}_{t}2{to} " + BINARY,
    "vconv": "vconv_{t}2{to}{rounding} " + UNARY,
    "vconvdeq": "vconv_deq{to_bytes} " + UNARY,
    "vconvvdeq": "vconv_vdeq{to_bytes} " + UNARY,
    "vcmpv": "vcmpv_lt.{t} " + BINARY,
    "vcmpvs": "vcmpvs_lt.{t} " + WITH_SCALAR,
    "vectordup": "vector_dup.{t} 0, 0",
    "vcopy vbrcb vgather vgatherb": "{name}.b{bits} " + UNARY,
    "vreducev2": "vreducev2.b{bits} " + UNARY + ", pattern=1",
    "vmrgsort": "vbitsort.{t} " + BINARY,  # 16 cycles a repeat is the documented rate of this sort
}
EXACT_CONVERSIONS = {"f162f32", "bf162f32", "s42f16", "s82f16", "u82f16", "s162f32"}
BYTES_IN_A_TABLE_REPEAT = 1024


class Case(NamedTuple):
    table: str
    core: str
    instruction: str
    cycles: float


def rows_of(file: Path, chip: str = CHIP) -> list[dict[str, str]]:
    return [row for row in csv.DictReader(file.read_text().splitlines()) if chip in row["chip"]]


def vector_cases(folder: Path) -> Iterator[Case]:
    forms = {name: form for names, form in FORMS.items() for name in names.split()}
    for row in rows_of(folder / "instr_vector.csv"):
        if row["instr"] not in forms:
            continue
        types = row["dtypes"].split()
        t, to = SUFFIXES[types[0]], SUFFIXES[types[-1]]
        text = forms[row["instr"]].format(
            name=row["instr"], t=t, to=to, bits=t[-2:], mixed=t if t == to else f"{t}2{to}",
            rounding="" if f"{t}2{to}" in EXACT_CONVERSIONS else "r",
            to_bytes="s162b8l" if to == "s8" else "")
        yield Case("vector", "vector", f"{text}, repeat={row['repeats']}", float(row["cycles"]))


def bank_cases(folder: Path) -> Iterator[Case]:
    """The sample is in Ascend C, whose compiler puts a barrier between writes to the same bytes."""
    for row in rows_of(folder / "instr_bank_conflict.csv", "A2"):
        text = (f"vadd.f32 {row['dst_addr']}, {row['src0_addr']}, {row['src1_addr']}, "
                f"repeat={row['repeats']}, src0_blk={row['src0_block_stride']}, "
                f"src0_rep={row['src0_repeat_stride']}\npipe_barrier V")
        yield Case("bank conflicts", "vector", text, float(row["cycles_at_1800mhz"]))


def cube_cases(folder: Path) -> Iterator[Case]:
    for row in rows_of(folder / "instr_mmad.csv"):
        text = f"mad.f16 0, 0, 0, m={row['m']}, k={row['k']}, n={row['n']}, init=1"
        yield Case("mmad", "cube", text, float(row["cycles"]))


def move_cases(folder: Path) -> Iterator[Case]:
    for row in rows_of(folder / "instr_dma.csv"):
        size = int(row["bytes"] or int(row["repeats"]) * BYTES_IN_A_TABLE_REPEAT)
        move = {("L1", "L0A"): f"load_cbuf_to_ca 0, 0, repeat={size // 512}",
                ("L1", "L0B"): f"load_cbuf_to_cb 0, 0, repeat={size // 512}",
                ("L1", "BT"): f"copy_cbuf_to_bt 0, 0, len_burst={size // 64}",
                ("L1", "FB"): f"copy_cbuf_to_fbuf 0, 0, len_burst={size // 128}",
                ("UB", "UB"): f"copy_ubuf_to_ubuf {196608 - size}, 0, len_burst={size // 32}",
                }.get((row["src"], row["dst"]))
        if move and not (row["dst"].startswith("L0") and size > 65536):
            core = "vector" if row["src"] == "UB" else "cube"
            nanoseconds = float(row["ns_per_transfer"] or size / float(row["gib_per_s"]) / 1.024**3)
            yield Case("on-chip moves", core, move, nanoseconds * GHZ)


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
    cases = [case for table in (vector_cases, bank_cases, cube_cases, move_cases)
             for case in table(folder)]
    with tempfile.TemporaryDirectory() as scratch:
        simulated = simulate(program, cases, Path(scratch))
    errors: dict[str, list[tuple[float, str]]] = {}
    for case, cycles in zip(cases, simulated):
        error = 100 * abs(cycles / case.cycles - 1)
        errors.setdefault(case.table, []).append((error, case.instruction.split()[0]))
    for table, rows in errors.items():
        far = Counter(name for error, name in rows if error > 10)
        print(f"{table}: median {statistics.median(error for error, _ in rows):.2f}% of "
              f"{len(rows)} rows; {far.total()} over 10%:",
              ", ".join(f"{count} {name}" for name, count in far.most_common()))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
