"""Turns a table of the vendor's operator times into jobs and lists for `aicsim calibrate`.

usage: operators.py OPS.csv FOLDER
"""

import csv
import json
import sys
from pathlib import Path
from typing import Any

DTYPES = {"fp16": "float16", "fp32": "float32", "bf16": "bfloat16"}
CHIPS = {("24", "1850"): "ascend910b1", ("24", "1800"): "ascend910b2",
         ("20", "1650"): "ascend910b4"}
INPUTS = {"Conv2D": "x filter bias", "Exp": "x", "Gelu": "x", "Maximum": "x1 x2",
          "RmsNorm": "x gamma", "Sigmoid": "x", "Softmax": "x", "Transpose": "x"}
LEAST_US = 20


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
    if "dim" in attrs:
        attrs["axes"] = attrs.pop("dim")
    if row["op"] == "Conv2D":
        attrs["data_format"] = "NCHW"
    return {"op": row["op"], "inputs": inputs_of(row, INPUTS[row["op"]]), "attrs": attrs}


def main(table: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lists = {"products": ["job,name,task_us"], "singles": ["job,name,task_us"]}
    for number, row in enumerate(csv.DictReader(table.read_text().splitlines())):
        if "MatMul" in row["op"]:
            kind, job = "products", product_job(row)
        elif ("cann-bench" in row["source"] and row["op"] in INPUTS
              and float(row["task_us"]) >= LEAST_US):
            kind, job = "singles", single_job(row)
        else:
            continue
        job["chip"] = CHIPS.get((row["cube_cores"], row["mhz"]), "ascend910b2")
        (folder / f"{number}.yaml").write_text(json.dumps(job))
        name = f"{row['op']} {row['in_dtypes'].split(';')[0]} {row['in_shapes']}"
        lists[kind].append(f'{number}.yaml,"{name}",{row["task_us"]}')
    for kind, lines in lists.items():
        (folder / f"{kind}.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
