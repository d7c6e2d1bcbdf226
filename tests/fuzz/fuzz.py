"""Fuzzes the parsers. A finding is saved in FOLDER/TARGET, and makes the exit status 1."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

import seeds

# Of the seeded run: the most seeds, and the inputs tried after them.
SEEDED = {"assembly": (20, 500), "tensor": (40, 500), "ini": (10, 300), "operator": (10, 100),
          "job": (20, 60), "chip": (4, 30), "cases": (10, 100), "bank": (10, 50), "csv": (10, 300),
          "onnx": (100, 500), "tensorflow": (100, 300)}


def fuzz(program: Path, folder: Path, target: str, seconds: int | None) -> bool:
    """With no time given, tries the same inputs on every run."""
    inputs = [seed for seed in seeds.TARGETS[target][0]() if len(seed) <= seeds.LONGEST]
    if seconds is None:
        most, runs = SEEDED[target]
        inputs = inputs[::-(-len(inputs) // most)]
        shutil.rmtree(folder, ignore_errors=True)
        # Compared values include addresses, which differ from run to run.
        flags = ["-seed=1", f"-runs={len(inputs) + runs}", "-use_cmp=0", "-reload=0"]
    else:
        flags = [f"-max_total_time={seconds}"]
    written = {f"seeds/{i}": seed for i, seed in enumerate(inputs)}
    written |= {f"files/{name}": content for name, content in seeds.neighbours().items()}
    written["words"] = seeds.dictionary(target).encode()
    written["order"] = ",".join(f"seeds/{i}" for i in range(len(inputs))).encode()
    for name in ("seeds", "files", "corpus"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, content in written.items():
        (folder / name).write_bytes(content)

    command = [str(program), f"--target={target}", "--folder=files"]
    done = subprocess.run(
        [*command, *flags, "-dict=words", "-seed_inputs=@order", f"-max_len={seeds.LONGEST}",
         "-timeout=60", "-malloc_limit_mb=256", "-print_funcs=0", "corpus"],
        cwd=folder, stderr=subprocess.PIPE, errors="replace")
    ending = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", done.stderr, re.M)
    if done.returncode == 0 and ending:
        print(f"{target}: {ending[1]} inputs reached {ending[2]} edges, with no finding")
        return True
    print(re.sub(r"^#\d+\t.*\n", "", done.stderr, flags=re.M))
    print(f"{target}: to repeat it, run in {folder}: {' '.join(command)} FILE")
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path, help="keeps each target's corpus between runs")
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(seeds.TARGETS)}; or else all")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--seeded", action="store_true", help="the short, repeatable run")
    options = parser.parse_intermixed_args()
    if unknown := set(options.targets) - set(seeds.TARGETS):
        parser.error(f"there is no target {unknown.pop()}; there are {', '.join(seeds.TARGETS)}")
    results = [fuzz(options.program.resolve(), options.folder / target, target,
                    None if options.seeded else options.seconds)
               for target in options.targets or seeds.TARGETS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
