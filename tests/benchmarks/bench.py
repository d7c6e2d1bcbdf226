"""Runs each benchmark beside its baseline. Exits 1 if a ratio misses its target."""

import argparse
import os
import statistics
import sys
from pathlib import Path

from measure import Build


def main() -> int:
    # NumPy reads this when it is first imported.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from cases import CASES

    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="run the cases that contain it; past_4_gib runs only when named")
    parser.add_argument("--rounds", type=int, default=7, help="the median of this many is shown")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    options = parser.parse_args()
    chosen = [case for case in CASES if any(name in case.name for name in options.names)
              or not (options.names or case.is_slow)]
    if not chosen or options.rounds < 1:
        parser.error("nothing to run; the cases are " + ", ".join(case.name for case in CASES))

    print(f"{'case':<26}{'aicsim':>12}{'baseline':>12}{'ratio':>8}{'target':>8}")
    missed = 0
    for case in chosen:
        count = 1 if case.is_slow else options.rounds
        rounds = [case.measure(Build(options.build)) for _ in range(count)]
        ours, theirs = (statistics.median(side) for side in zip(*rounds))
        met = ours / theirs <= case.target
        missed += not met
        print(f"{case.name:<26}{ours:>9.1f} {case.unit}{theirs:>9.1f} {case.unit}"
              f"{ours / theirs:>8.2f}{case.target:>8.2f}  {'met' if met else 'MISSED':<8}"
              f"against {case.baseline}", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
