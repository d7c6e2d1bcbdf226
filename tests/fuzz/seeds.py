"""Each target's first inputs, from the project's examples, and its words, from its parser."""

import importlib
import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

PROJECT = Path(__file__).resolve().parents[2]
ONNX_CASES = Path("/usr/share/libonnx-testdata/data/node")
LONGEST = 8192
Seeds = Iterator[bytes]


def helpers_of(test: str) -> Any:
    sys.path.insert(0, str(PROJECT / "tests" / "end_to_end"))
    return importlib.import_module(test)


def files(*patterns: str) -> Seeds:
    """Without comments, where a mutation is wasted."""
    for pattern in patterns:
        for path in sorted(PROJECT.glob(pattern)):
            yield re.sub(rb"(^\s*#.*\n| +#.*)", b"", path.read_bytes(), flags=re.M)


def in_manual(language: str, having: str = "") -> Seeds:
    for page in sorted(PROJECT.glob("docs/*.md")):
        for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S):
            if re.search(having, block, re.M):
                yield block.encode()


def saved(name: str) -> bytes:
    return (PROJECT / "tests" / "end_to_end" / "as_saved" / name).read_bytes()


def npy(array: Any) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def assembly() -> Seeds:
    yield from files("configs/jobs/*.s", "tests/end_to_end/*.s", "tests/benchmarks/jobs/*.s")
    yield from in_manual("asm")
    yield saved("kernel.s").decode().encode("utf-16")


def tensor() -> Seeds:
    from onnx import helper, numpy_helper
    for dtype in ("<f2", ">f4", "<f4", "<f8", "i1", ">u2", "<i8", "u8", "?"):
        array = np.arange(6).reshape(2, 3).astype(dtype)
        yield from (npy(array), npy(array.T))
        if array.dtype.isnative:
            proto = numpy_helper.from_array(array)
            yield proto.SerializeToString()
            yield helper.make_tensor("t", proto.data_type, [2, 3], array).SerializeToString()


def ini() -> Seeds:
    yield from in_manual("ini")
    yield saved("operator.ini")
    groups: dict[str, dict[str, str]] = {}
    for group, key, value in re.findall(r"(\w+)\.(\w+)=(.*)", saved("operator.ini").decode()):
        groups.setdefault(group, {})[key] = value
    yield json.dumps({"Axpy": groups}).encode()


def job() -> Seeds:
    yield from files("configs/jobs/*.yaml", "configs/networks/*.yaml")
    yield from in_manual("yaml", r"^(op|kernel|graph|model):")
    yield saved("job.yaml")
    yield b"model: model.onnx\ninputs: {x: {shape: [2], fill: 1}}\nfetch: y\ndims: {n: 2}\n"
    yield b"op: Relu\nchip: {extends: chip.yaml, mhz: 900}\ninputs: {x: x.npy}\n"


def chip() -> Seeds:
    yield from files("configs/chips/*.yaml", "tests/sim/*.yaml")
    yield from in_manual("yaml", "^extends:")
    yield saved("chip.yaml")


def cases() -> Seeds:
    yield from in_manual("yaml", "case_name")
    yield saved("cases.json")


def onnx() -> Seeds:
    """ONNX's own cases, whose inputs become weights, so that they can decide shapes."""
    from onnx import TensorProto, load
    yield from (model.SerializeToString() for model in helpers_of("test_limits").small_models())
    for case in sorted(ONNX_CASES.glob("*/model.onnx")):
        if case.stat().st_size > LONGEST:
            continue
        model = load(str(case))
        for declared, file in zip(model.graph.input, sorted(case.parent.glob("*_0/input_*.pb"))):
            if declared.type.HasField("tensor_type") and file.stat().st_size < 100:
                weight = model.graph.initializer.add()
                weight.CopyFrom(TensorProto.FromString(file.read_bytes()))
                weight.name = declared.name
                declared.ClearField("type")
        # What the importer never reads would only draw mutations.
        model.producer_name = model.graph.name = ""
        for output in model.graph.output:
            output.ClearField("type")
        yield model.SerializeToString()


def tensorflow() -> Seeds:
    tests = helpers_of("test_import_tensorflow")
    yield tests.box_decoder([10.0, 8.0, 5.0, 4.0])[0].serialised()
    x, vector, pairs = "x", [1.0, 2.0], [[0, 0], [1, 1], [1, 1], [0, 0]]
    kernel, ones = np.ones((2, 2, 2, 2), np.float32), [1, 1, 1, 1]
    window = {"strides": ones, "padding": "SAME"}
    nodes: list[tuple[str, list[Any], dict[str, Any]]] = [
        ("Conv2D DepthwiseConv2dNative", [x, kernel], window),
        ("Conv2D", [x, kernel], window | {"padding": "EXPLICIT", "explicit_paddings": [0] * 8}),
        ("Conv2DBackpropInput", [[1, 4, 4, 2], kernel, x], window),
        ("MaxPool AvgPool", [x], window | {"ksize": [1, 2, 2, 1], "data_format": "NHWC"}),
        ("FusedBatchNormV3", [x, vector, vector, vector, vector], {"is_training": False}),
        ("LRN", [x], {"depth_radius": 1, "alpha": 0.5}),
        ("ResizeBilinear ResizeNearestNeighbor", [x, [6, 6]], {"align_corners": True}),
        ("BiasAdd AddV2 Pow FloorMod SquaredDifference Less", [x, vector], {}),
        ("Softmax Relu6 LeakyRelu Shape Squeeze ZerosLike Where", [x], {}),
        ("Cast", [x], {"DstT": np.dtype("int32")}),
        ("BatchMatMulV2", [x, x], {"adj_y": True}),
        ("Mean Sum ArgMax ExpandDims TopKV2 Cumsum", [x, 1], {}),
        ("Reshape BroadcastTo Tile", [x, [1, 4, 4, 2]], {}),
        ("Transpose ReverseV2", [x, [0, 2, 1, 3]], {}),
        ("Pad MirrorPad", [x, pairs], {"mode": "REFLECT"}),
        ("Slice", [x, [0, 1, 1, 0], [1, 2, -1, 2]], {}),
        ("StridedSlice", [x, [0, 3], [1, 0], [1, -1]], {"shrink_axis_mask": 1, "ellipsis_mask": 0}),
        ("ConcatV2", [x, x, 1], {}),
        ("Pack Unpack", [x], {"axis": 1}),
        ("Split", [1, x], {"num_split": 2}),
        ("SplitV", [x, [1, -1], 1], {}),
        ("SpaceToBatchND BatchToSpaceND", [x, [2, 2], [[0, 0], [0, 0]]], {}),
        ("SpaceToDepth DepthToSpace", [x], {"block_size": 2}),
        ("GatherV2", [x, [0, 1], 1], {"batch_dims": 0}),
        ("OneHot", [[0, 1], 3, 1.0, 0.0], {"axis": -1}),
        ("Range", [0, 5, 1], {}),
        ("Fill", [[2, 2], 1.0], {}),
        ("ScatterNd", [[[0], [1]], vector, [4]], {}),
        ("Unique", [[1, 1, 2]], {}),
        ("NonMaxSuppressionV3", [[[0.0, 0.0, 1.0, 1.0]], [1.0], 1, 0.5, 0.0], {}),
    ]
    for types, inputs, attrs in nodes:
        for name in types.split():
            graph = tests.Graph()
            graph.add("Placeholder", x, dtype=np.dtype("float32"), shape=(1, 4, 4, 2))
            graph.add(name, "y", *inputs, **attrs)
            yield graph.serialised()


# The seeds, and the sources whose quoted words make the dictionary.
TARGETS: dict[str, tuple[Callable[[], Seeds], list[str]]] = {
    "assembly": (assembly, ["isa/text/*.cpp", "docs/isa.md"]),
    "tensor": (tensor, ["host/tensors/npy.cpp"]),
    "ini": (ini, ["host/packages/op_info.cpp", "host/packages/info_file.cpp", "isa/dtype.cpp"]),
    "operator": (lambda: iter([saved("operator.json")]), ["host/packages/op_*.cpp"]),
    "job": (job, ["host/jobs/*.cpp", "host/graphs/*layer*.cpp", "kernels/ops/*/*.cpp"]),
    "chip": (chip, ["configs/c*.cpp"]),
    "cases": (cases, ["host/testing/cases.cpp", "host/packages/op_info.cpp", "isa/dtype.cpp"]),
    "bank": (lambda: iter([saved("bank.yaml")]), ["host/tuning/bank.cpp"]),
    "csv": (lambda: files("configs/calibration/*.csv", "tests/end_to_end/as_saved/*.csv"), []),
    "onnx": (onnx, ["host/import/onnx/*.cpp", "host/import/lowering/*.cpp"]),
    "tensorflow": (tensorflow, ["host/import/tensorflow/*.cpp"]),
}
PUNCTUATION = ["&a ", "*a", "<<: ", ": ", "- ", "{}", "[]", "~", "---", "$a", "\\u", "//", "/*",
               "\r\n", "\ufeff", "\uff1a", "\u00a0", ";", "0x", "1e-4", "<<", "f16("]


def dictionary(target: str) -> str:
    words = set(PUNCTUATION)
    for text in files(*TARGETS[target][1]):
        words.update(re.findall(r'["`]([\w.]{2,32})["`]', text.decode(), re.A))
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n'
                   for word in sorted(words))


def neighbours() -> dict[str, bytes]:
    """The files that seeds name."""
    x = npy(np.zeros(16384, np.float16))
    source = next(files("configs/jobs/*.s"))
    named = {"x.npy": x, "y.npy": x, "z.npy": x, "scale.npy": npy(np.zeros(64, np.float32)),
             "add.s": source, "hand_written_add.s": source, "chip.yaml": saved("chip.yaml")}
    model = helpers_of("test_import_onnx")
    relu = model.model_of([model.node("Relu", ["x"], ["y"])], {"x": ["n"]})
    return named | {"model.onnx": relu.SerializeToString()}
