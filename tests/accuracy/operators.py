"""Turns a table of the vendor's operator times into jobs and lists for `aicsim calibrate`.

usage: operators.py OPS.csv FOLDER

products.csv lists the matrix products. singles.csv lists the cann-bench rows of 20 us or more, and
short_singles.csv its shorter ones. streams.csv lists those of any length that memory bounds, to
which the 910B2's HBM is fitted. others.csv lists the remaining rows whose operands the table fully
describes.
"""

import csv
import json
import sys
from pathlib import Path
from typing import Any

DTYPES = {"fp16": "float16", "fp32": "float32", "bf16": "bfloat16"}
CHIPS = {("24", "1850"): "ascend910b1", ("24", "1800"): "ascend910b2",
         ("20", "1650"): "ascend910b4"}
INPUTS = {"Conv2D": "x filter bias", "GroupNorm": "x gamma beta", "Maximum": "x1 x2",
          "RmsNorm": "x gamma"}
RENAMED = {("GroupNorm", "epsilon"): "eps", ("Softmax", "dim"): "axes"}
ELEMENTWISE = {**dict.fromkeys(["Add", "Equal", "Greater", "GreaterEqual", "Less", "Mul", "RealDiv",
                                "Sub"], "x1 x2"),
               **dict.fromkeys(["Cast", "Exp", "Log", "Relu"], "x")}
STATISTICS = {"BNTrainingReduce": "",
              "BNTrainingUpdate": "sum square_sum scale offset mean variance"}
LEAST_US = 20
HEADER = "job,name,task_us"


def shapes_of(cell: str) -> list[list[int]]:
    return [[int(n) for n in shape.split(",") if n] for shape in cell.split(";")]


def inputs_of(row: dict[str, str], names: str) -> dict[str, Any]:
    tensors = zip(names.split(), shapes_of(row["in_shapes"]), row["in_dtypes"].split(";"))
    return {name: {"shape": shape, "dtype": DTYPES.get(dtype, dtype)}
            for name, shape, dtype in tensors}


def product_job(row: dict[str, str]) -> dict[str, Any]:
    """The table does not say which operands are transposed, so this takes the first that fits."""
    inputs = inputs_of(row, "x1 x2 bias")
    a, b, y = inputs["x1"]["shape"], inputs["x2"]["shape"], shapes_of(row["out_shapes"])[0]
    if "FRACTAL_NZ" in row["in_formats"]:
        a, b, y = ([shape[1], shape[0]] for shape in (a, b, y))
        inputs["x1"]["format"] = inputs["x2"]["format"] = "FRACTAL_NZ"
    flips = next((i, j) for i in (0, 1) for j in (0, 1)
                 if a[-1 - i] == b[-2 + j] and [a[-2 + i], b[-1 - j]] == y[-2:])
    prefix = "adj" if row["op"].startswith("Batch") else "transpose"
    return {"op": row["op"], "inputs": inputs,
            "attrs": {f"{prefix}_x{n + 1}": bool(flip) for n, flip in enumerate(flips)}}


def single_job(row: dict[str, str]) -> dict[str, Any]:
    attrs: dict[str, Any] = dict(word.split("=") for word in row["attrs"].split())
    del attrs["kernels"]
    attrs = {key: json.loads(text) if text.startswith("[") else text for key, text in attrs.items()}
    if row["op"] == "Gelu":
        attrs["approximate"] = "tanh"  # the only formula of the kernel that every row launched
    attrs = {RENAMED.get((row["op"], key), key): value for key, value in attrs.items()}
    job = {"op": row["op"], "inputs": inputs_of(row, INPUTS.get(row["op"], "x")), "attrs": attrs}
    if row["op"] == "Conv2D":
        attrs["data_format"] = "NCHW"
        job["algorithm"] = "img2col"  # every row's time includes the changes of layout
    return job


def is_stream(row: dict[str, str]) -> bool:
    """It moves each element once, with too little arithmetic to keep the memory waiting."""
    if row["op"] == "Maximum":
        return len(set(row["in_shapes"].split(";"))) == 1
    return row["op"] in ("Gelu", "Sigmoid") and row["in_dtypes"] == "fp32"


def blocked(shape: list[int], dtype: str) -> dict[str, Any]:
    n, c, h, w = shape
    return {"shape": [n, -(-c // 16), h, w, 16], "dtype": dtype, "format": "NC1HWC0"}


def other_job(row: dict[str, str]) -> dict[str, Any] | None:
    """ResNet-50's rows give logical shapes, and ran in the 910A's blocked formats."""
    op, shapes = row["op"], shapes_of(row["in_shapes"])
    if op in ELEMENTWISE and len(set(row["in_dtypes"].split(";"))) == 1:
        attrs = {"dst_type": DTYPES.get(row["out_dtypes"], row["out_dtypes"])}
        return {"op": op, "inputs": inputs_of(row, ELEMENTWISE[op]),
                "attrs": attrs if op == "Cast" else {}}
    if row.get("basis") != "shape_inferred":
        return None
    if op in STATISTICS:
        channels = {"shape": [shapes[0][1]], "dtype": "float32"}
        return {"op": op, "inputs": {"x": blocked(shapes[0], "float32"),
                                     **dict.fromkeys(STATISTICS[op].split(), channels)}}
    filters, depth, height, width = shapes[1]
    stride = int(row["attrs"].split()[0].removeprefix("stride="))
    weights = {"shape": [-(-depth // 16) * height * width, filters // 16, 16, 16],
               "dtype": "float16", "format": "FRACTAL_Z"}
    return {"op": op, "inputs": {"x": blocked(shapes[0], "float16"), "filter": weights},
            "attrs": {"strides": [stride] * 2, "pads": [height // 2] * 4,
                      "filter_shape": shapes[1]}}


def main(table: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lists: dict[str, list[str]] = {}
    for number, row in enumerate(csv.DictReader(table.read_text().splitlines())):
        is_910a = row["chip"] == "910A"
        if "MatMul" in row["op"] and not is_910a:
            kind, job = "products", product_job(row)
        elif "cann-bench" in row["source"]:
            kind = "singles" if float(row["task_us"]) >= LEAST_US else "short_singles"
            job = single_job(row)
        elif other := other_job(row):
            kind, job = "others", other
        else:
            continue
        job["chip"] = ("ascend910a" if is_910a
                       else CHIPS.get((row["cube_cores"], row["mhz"]), "ascend910b2"))
        (folder / f"{number}.yaml").write_text(json.dumps(job))
        name = f"{row['op']} {row['in_dtypes'].split(';')[0]} {row['in_shapes']}"
        for listed in [kind, "streams"] if kind.endswith("singles") and is_stream(row) else [kind]:
            lists.setdefault(listed, [HEADER]).append(f'{number}.yaml,"{name}",{row["task_us"]}')
    for kind, lines in lists.items():
        (folder / f"{kind}.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
