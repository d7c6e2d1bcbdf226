"""Measures the guided search against the exhaustive one, and the default tilings against tuned.

search:   in each list of SEARCH_CASES, the default's value replaces the nearest. --exhaustive finds
          the true best and counts the distinct kernels that it takes. The guided search then gets
          a tenth as many trials, or 50, in a folder of its own. It must come within 2% of the
          best, and be no slower than the default. Since the default is often the best, the last
          column leaves its kernel out of both searches.
defaults: shapes are drawn at random, and each is tuned over its whole space. The geometric mean
          of default over tuned cycles must be at most 1.10. The cost models were developed on the
          shapes of seed 1, on SEARCH_CASES and on layers of ResNet-50, so other seeds are held out.

Cycles are exact, so the figures are the same on every host. Exits 1 if a target is missed.
"""

import argparse
import csv
import json
import random
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Job = dict[str, Any]

MOST_SEARCH_LOSS = 1.02
MOST_DEFAULT_LOSS = 1.10
LEAST_TRIALS = 50
HELD_OUT_SEED = 2


def tensor(shape: list[int], dtype: str = "float16") -> Job:
    return {"shape": shape, "dtype": dtype}


def batch_norm(shape: list[int], dtype: str, layout: str = "NCHW") -> Job:
    channels = tensor([shape[layout.index("C")]], "float32")
    return {"op": "BatchNorm", "attrs": {"data_format": layout, "is_training": True},
            "inputs": {"x": tensor(shape, dtype), "scale": channels, "offset": channels}}


def softmax(shape: list[int], dtype: str, axis: int = -1) -> Job:
    return {"op": "Softmax", "attrs": {"axes": [axis]}, "inputs": {"x": tensor(shape, dtype)}}


def mat_mul(m: int, n: int, k: int, transposed: bool = False) -> Job:
    return {"op": "MatMul", "attrs": {"transpose_x2": transposed},
            "inputs": {"x1": tensor([m, k]), "x2": tensor([n, k] if transposed else [k, n])}}


def conv2d(shape: list[int], filters: int, size: int, stride: int = 1) -> Job:
    attrs = {"strides": [1, 1, stride, stride], "pads": [size // 2] * 4, "data_format": "NCHW"}
    return {"op": "Conv2D", "attrs": attrs,
            "inputs": {"x": tensor(shape), "filter": tensor([filters, shape[1], size, size])}}


def on_vector(job: Job) -> Job:
    knobs = {"cores": [8, 16, 24, 48], "buffers": [1, 2], "split": [1, 2, 6],
             "tile": [2048, 8192, 16384], "outer_tile": [1, 2, 4, 8, 16, 32, 128]}
    return {**job, "tune": knobs}


def on_cube(job: Job) -> Job:
    """The cube's twelve knobs make millions of candidates, so those that matter least are fixed."""
    sizes = [32, 64, 128, 256]
    knobs = {"cores": [8, 16, 24], "buffers": [2], "tile_m": sizes, "tile_n": sizes,
             "l1_k": [64, 128, 256], "l0_k": [32, 64], "split_k": [4], "repack": [0, 3]}
    if job["op"] == "Conv2D" and job["inputs"]["filter"]["shape"][-1] > 1:
        # These are small, and their chunks are whole filters, so many of those would be alike.
        knobs.update(cores=[4, 8, 16, 24], buffers=[1, 2, 3], l1_k=[96, 160, 320, 640],
                     tile_n=[16, 32, 64, 128])
    return {**job, "tune": {**knobs, "l2_tile": 64, "block_order": 0, "keep": 0, "unit_flag": 1}}


SEARCH_CASES = [
    on_vector(batch_norm([8, 64, 16, 16], "float16")),
    on_vector(batch_norm([4, 32, 32, 32], "float32")),
    on_vector(batch_norm([6, 37, 13, 13], "float32")),
    on_vector(batch_norm([3, 5, 75, 75], "float16")),
    on_vector(batch_norm([8, 14, 14, 96], "float16", "NHWC")),
    on_vector(batch_norm([5, 17, 19, 35], "float32", "NHWC")),
    on_vector(softmax([256, 1024], "float16")),
    on_vector(softmax([2048, 64], "float32")),
    on_vector(softmax([600, 333], "float16")),
    on_vector(softmax([7, 30011], "float32")),
    on_vector(softmax([5003, 21], "float16")),
    on_vector(softmax([12, 100, 130], "float32", 1)),
    on_cube(mat_mul(512, 512, 512)),
    on_cube(mat_mul(256, 1024, 256, True)),
    on_cube(mat_mul(64, 128, 4096)),
    on_cube(mat_mul(333, 517, 259)),
    on_cube(mat_mul(1000, 72, 600, True)),
    on_cube(mat_mul(17, 1111, 777)),
    on_cube(conv2d([2, 64, 16, 16], 64, 3)),
    on_cube(conv2d([2, 128, 16, 16], 256, 1)),
    on_cube(conv2d([1, 32, 32, 32], 128, 3, 2)),
    on_cube(conv2d([3, 40, 13, 13], 72, 3)),
    on_cube(conv2d([1, 19, 27, 29], 50, 5)),
    on_cube(conv2d([2, 100, 15, 15], 90, 1)),
]


def draw_jobs(seed: int, count: int) -> list[Job]:
    """The four operators in turn. Sizes are log-uniform, and aligned in every other round."""
    generator = random.Random(seed)
    jobs = []
    for index in range(count):
        def size(least: int, most: int, unit: int = 16) -> int:
            value: int = round(least * (most / least) ** generator.random())
            return max(value // unit, 1) * unit if index // 4 % 2 == 0 else value

        dtype = "float16" if generator.random() < 0.5 else "float32"
        side = size(7, 48, 4)
        is_other = generator.random() < 0.35
        if index % 4 == 0:
            batch, channels = size(2, 32, 2), size(8, 256)
            jobs.append(batch_norm([batch, side, side, channels], dtype, "NHWC") if is_other
                        else batch_norm([batch, channels, side, side], dtype))
        elif index % 4 == 1:
            jobs.append(softmax([size(16, 4096), size(32, 4096)], dtype))
        elif index % 4 == 2:
            jobs.append(mat_mul(size(32, 2048), size(64, 2048), size(64, 2048), is_other))
        else:
            jobs.append(conv2d([size(1, 8, 1), size(16, 256), side, side], size(16, 256),
                               1 if is_other else 3))
    return jobs


def name_of(job: Job) -> str:
    shapes = [tensor["shape"] for tensor in job["inputs"].values() if len(tensor["shape"]) > 1]
    first = next(iter(job["inputs"].values()))
    text = " ".join("x".join(map(str, shape)) for shape in shapes)
    return f"{job['op']} {text} {first['dtype']}"


@dataclass(frozen=True)
class Study:
    program: Path
    folder: Path
    flags: tuple[str, ...] = ()

    def tune(self, job: Job, name: str, *flags: str) -> dict[str, Any]:
        folder = self.folder / name_of(job) / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "job.yaml").write_text(json.dumps(job), encoding="utf-8")
        subprocess.run([self.program, "tune", folder / "job.yaml", "-o", folder, "--quiet",
                        "--no-trace", *self.flags, *flags], check=True)
        case: dict[str, Any] = json.loads((folder / "tuning.json").read_bytes())["cases"][0]
        with open(folder / "trials.csv", encoding="utf-8", newline="") as file:
            case["best_other"] = min((int(row["cycles"]) for row in csv.DictReader(file)
                                      if row["cycles"] and row["note"] in ("", "best")),
                                     default=case["best"]["cycles"])
        return case

    def with_default_listed(self, job: Job) -> Job:
        usual = self.tune({**job, "tune": {}}, "default", "--trials=1")["default"]["knobs"]
        lists = {}
        for knob, given in job["tune"].items():
            values = given if isinstance(given, list) else [given]
            own = usual.get(f"tiling.{knob}", values[0])
            nearest = min((abs(value - own), value) for value in values)[1]
            lists[knob] = [own if value == nearest else value for value in values]
        return {**job, "tune": lists}

    def search(self, jobs: list[Job], seed: int = 0) -> bool:
        print(f"{'case':<46}{'space':>7}{'kernels':>8}{'trials':>7}{'default':>9}{'guided':>9}"
              f"{'best':>9}{'ratio':>8}{'others':>8}")
        ratios = []
        is_met = True
        for job in map(self.with_default_listed, jobs):
            whole = self.tune(job, "exhaustive", "--exhaustive")
            kernels = sum(count for status, count in whole["statuses"].items()
                          if status not in ("same", "rejected"))
            trials = max(kernels // 10, LEAST_TRIALS)
            guided = self.tune(job, "guided", f"--trials={trials}", f"--seed={seed}", "--fresh")
            default, found, best = (side["cycles"] for side in
                                    (whole["default"], guided["best"], whole["best"]))
            ratios.append(found / best)
            is_met = is_met and found <= default and best <= found <= MOST_SEARCH_LOSS * best
            print(f"{name_of(job):<46}{whole['candidates']:>7}{kernels:>8}{trials:>7}{default:>9}"
                  f"{found:>9}{best:>9}{found / best:>8.3f}"
                  f"{guided['best_other'] / whole['best_other']:>8.3f}", flush=True)
        print(f"{ratios.count(1)} of {len(jobs)} found the best; the worst ratio is "
              f"{max(ratios):.3f}, and the target {MOST_SEARCH_LOSS}")
        return is_met

    def defaults(self, jobs: list[Job], trials: int) -> bool:
        print(f"{'case':<46}{'default':>9}{'tuned':>9}{'ratio':>8}")
        ratios: dict[str, list[float]] = {}
        for job in jobs:
            case = self.tune(job, "tuned", f"--trials={trials}")
            default, tuned = case["default"]["cycles"], case["best"]["cycles"]
            for group in (job["op"], "all"):
                ratios.setdefault(group, []).append(default / tuned)
            print(f"{name_of(job):<46}{default:>9}{tuned:>9}{default / tuned:>8.3f}", flush=True)
        for group, own in sorted(ratios.items()):
            print(f"{group:<10} geometric mean {statistics.geometric_mean(own):.3f}, "
                  f"worst {max(own):.3f}")
        return statistics.geometric_mean(ratios["all"]) <= MOST_DEFAULT_LOSS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=["search", "defaults"])
    parser.add_argument("names", nargs="*", metavar="NAME", help="only the cases that contain it")
    parser.add_argument("--seed", type=int, help="of the search [0], or of the shapes [2]")
    parser.add_argument("--shapes", type=int, default=32, help="how many to draw [32]")
    parser.add_argument("--trials", type=int, default=100, help="for each of those [100]")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the trials, and reuse them")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("-j", type=int, help="worker processes")
    options = parser.parse_args()
    is_search = options.study == "search"
    seed = options.seed if options.seed is not None else 0 if is_search else HELD_OUT_SEED
    jobs = [job for job in (SEARCH_CASES if is_search else draw_jobs(seed, options.shapes))
            if any(name in name_of(job) for name in options.names or [""])]
    if not jobs:
        parser.error("no case has such a name")
    with tempfile.TemporaryDirectory() as scratch:
        study = Study(options.build / "bin/aicsim", options.keep or Path(scratch),
                      (f"-j{options.j}",) if options.j else ())
        is_met = study.search(jobs, seed) if is_search else study.defaults(jobs, options.trials)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
