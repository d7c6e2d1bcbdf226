"""Past a limit, input is refused at once and in little memory. Up to it, it works."""

import gzip
import re
import resource
import tarfile

import numpy as np
import pytest
from conftest import ADD, PROJECT
from onnx import AttributeProto, TensorProto, helper
from test_import_onnx import graph_of, model_of, node
from test_import_tensorflow import Graph, field, shape_proto

MEMORY = 1 << 30
CPU_SECONDS = 20
MANUAL = (PROJECT / "docs/limits.md").read_text("utf-8")
LIMITS = dict(re.findall(r"^\| ([A-Z][^|]*?) \| ([\d,]+)\b", MANUAL, re.M))
HUGE_NPY = b"\x93NUMPY\1\0\x3e\0" + (
    b"{'descr': '<f4', 'fortran_order': False, 'shape': (9e11,)}".ljust(0x3e))
KERNEL = "kernel: {source: k.s}\n"
X = "inputs: {x: {shape: [1], dtype: float32}}\n"
CASE = """[{"case_name": "c", "op": "Relu", "output_desc": [{"type": "float", "shape": [1]}],
  "input_desc": [{"type": %s, "shape": %s, "value": %s}]}]"""


def capped(shell, *words, status=2):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    return shell.aicsim(*words, status=status, preexec_fn=cap).stderr


def aliases(first, levels):
    return f"k0: &k0 {first}\n" + "".join(
        f"k{i + 1}: &k{i + 1} [{f'*k{i}, ' * 10}]\n" for i in range(levels))


def layers(levels, body, uses=1, attrs="$a"):
    """Each layer uses the one before."""
    def layer(nodes):
        return f"{{inputs: x, outputs: x, attrs: {{a: 1}}, nodes: [{nodes}]}}\n"
    use = "{op: L%d, inputs: x, outputs: x, attrs: {a: %s}}, "
    return X + f"graph: L{levels}\nlayers:\n  L0: {layer(body)}" + "".join(
        f"  L{i + 1}: {layer(use % (i, attrs) * uses)}" for i in range(levels))


def branch(body):
    return node("If", ["true"], ["y"], then_branch=body, else_branch=graph_of([], {}, ["x"]))


def nested_branches(depth):
    """As bytes, since protobuf will not build them."""
    graph = b""
    for _ in range(depth):
        graph = field(1, field(4, "If") + field(5, field(1, "then_branch") + field(6, graph)))
    return field(1, 8) + field(7, graph)


def with_functions(levels, calls, first):
    """Each function calls the one before, and the model calls the last."""
    model = model_of([node(f"F{levels}", ["x"], ["y"], domain="own")], {"x": [1]})
    for i in range(levels + 1):
        body = [node(f"F{i - 1}", [f"t{k}"], [f"t{k + 1}"], domain="own") for k in range(calls)]
        body = body if i > 0 else [first(["t0"], [f"t{calls}"])]
        model.functions.append(helper.make_function(
            "own", f"F{i}", ["t0"], [f"t{calls}"], body, model.opset_import))
    return model


def relu(inputs, outputs):
    return node("Relu", inputs, outputs)


def doubled_subgraphs(levels):
    """Each function passes on a graph that holds the one it was given twice."""
    model = with_functions(levels, 1, relu)
    model.graph.node[0].attribute.append(helper.make_attribute("g", graph_of([], {}, ["x"])))
    for function in model.functions[1:]:
        both = node("If", ["true"], ["y"])
        for name in ("then_branch", "else_branch"):
            both.attribute.add(name=name, ref_attr_name="g", type=AttributeProto.GRAPH)
        function.node[0].attribute.append(helper.make_attribute("g", graph_of([both], {})))
    return model


def counting_loop(end):
    body = graph_of([node("Add", ["n", "one"], ["next"]), node("Less", ["next", "end"], ["more"])],
                    {"i": [], "go": [], "n": []}, ["more", "next"])
    return model_of([node("Loop", ["", "true", "one"], ["last"], body=body),
                     node("Add", ["x", "last"], ["y"])], {"x": [1]},
                    weights={"true": True, "one": np.float32(1), "end": np.float32(end)})


def small_models():
    """Also the fuzzer's seeds."""
    return [with_functions(2, 2, relu), doubled_subgraphs(2), counting_loop(3),
            model_of([branch(graph_of([relu(["x"], ["y"])], {}))], {"x": [1]},
                     weights={"true": True})]


def sparse(shell, name, size):
    with open(shell.folder / name, "wb") as stream:
        stream.truncate(size)
    return name


def job(text, **files):
    def make(shell):
        for name, content in files.items():
            shell.write(name.replace("_", "."), content() if callable(content) else content)
        shell.write("job.yaml", text() if callable(text) else text)
        return "run", "job.yaml", "--timing-only"
    return make


def model(build):
    def make(shell):
        built = build()
        shell.write("model.pb", built if isinstance(built, bytes) else built.SerializeToString())
        return "run", "model.pb", "--timing-only"
    return make


def file_for(*words, text):
    def make(shell):
        shell.write(words[-1], text())
        return words
    return make


def archive(entry, count=1):
    def make(shell):
        shell.write("p.tar.gz", gzip.compress(entry.tobuf() * count + bytes(1024), 1))
        return "install", "p.tar.gz"
    return make


def tar_entry(**fields):
    entry = tarfile.TarInfo("a")
    for name, value in fields.items():
        setattr(entry, name, value)
    return entry


def tensorflow_output(index):
    graph = Graph(x=np.zeros(1, np.float32))
    graph.add("Relu", "y", f"{graph.add('Relu', 'r', 'x')}:{index}")
    return graph.serialised()


PAST = [
    ("Bytes in a text file", job("kernel: {source: /dev/zero}")),
    ("Bytes in a YAML, JSON or .ini file", lambda shell: ("run", "/dev/zero")),
    ("Bytes in a YAML, JSON or .ini file",
     lambda shell: ("test", "--create", sparse(shell, "a.ini", 1 << 34))),
    ("Levels of nesting", job("[" * 40 + "]" * 40)),
    ("Levels of nesting", job(lambda: "[" * 15_000_000)),
    ("Levels of nesting", job("- " * 100_000)),
    ("Levels of nesting",
     job("a: &a " + "[" * 20 + "]" * 20 + "\nb: " + "[" * 20 + "*a" + "]" * 20)),
    ("Levels of nesting", file_for("test", "c.json", text=lambda: '{"a":' * 100_000)),
    ("Levels of nesting", job(layers(40, ""))),
    ("Levels of nesting", model(lambda: nested_branches(500))),
    ("Levels of nesting", model(lambda: with_functions(40, 1, relu))),
    ("Keys and values in a file, with aliases expanded", job(aliases("x", 30))),
    ("Keys and values in a file, with aliases expanded", job(lambda: "[" + "1," * 3_000_000 + "]")),
    ("Keys and values in a file, with aliases expanded",
     file_for("test", "c.json", text=lambda: CASE % (["float"] * 100, [[1]] * 100, [0] * 1000))),
    ("Bytes of text in a file, with aliases expanded", job(lambda: aliases("x" * 1_000_000, 4))),
    ("Keys in a map, or columns in a table",
     job(lambda: "".join(f"k{i}:\n" for i in range(30_001)))),
    ("Keys in a map, or columns in a table",
     file_for("calibrate", "t.csv", text=lambda: "," * 1_000_000)),
    ("Bytes in a key", job("{" + "k" * 1000 + ": 1, ? " + "k" * 2000 + ": 1}")),
    ("Chip files that extend one another",
     job(ADD + "chip: c0.yaml", **{f"c{i}_yaml": f"extends: c{i + 1}.yaml" for i in range(70)})),
    ("Axes in a tensor", job(ADD.replace("4, ", "1, " * 8))),
    ("Axes in a tensor", model(lambda: model_of([relu(["x"], ["y"])], {"x": [1] * 9}))),
    ("Bytes in a tensor", job(ADD.replace("4, ", "4e9, "))),
    ("Bytes in a tensor", job("op: Relu\ninputs: {x: x.npy}", x_npy=HUGE_NPY)),
    ("Lines of assembly in a job", job(KERNEL, k_s=lambda: "end\n" * 4_000_001)),
    ("Words and symbols in a line of assembly", job(KERNEL, k_s=lambda: "(" * 10_000_000)),
    ("Brackets and signs nested in an expression", job(KERNEL, k_s="mov r0, " + "-" * 101 + "1")),
    ("Launches in a job", job("kernel: [&k {source: k.s}" + ", *k" * 4096 + "]", k_s="end")),
    ("Blocks in a launch", job("kernel: {source: k.s, blocks: 65536}", k_s="end")),
    ("Cycles for an operator at the cube's peak", job("""op: Conv2D
attrs: {data_format: NCHW}
inputs:
  x: {shape: [1, 1024, 2048, 2048], dtype: float16}
  filter: {shape: [1024, 1024, 63, 63], dtype: float16}
chip: {extends: ascend910b1, cores: {cube: {count: 1}}}""")),
    ("Bytes in an .onnx or .pb file", lambda shell: ("run", sparse(shell, "m.onnx", 1 << 31))),
    ("Bytes in an .onnx or .pb file",
     lambda shell: job(f"op: Relu\ninputs: {{x: {sparse(shell, 'x.pb', 1 << 31)}}}")(shell)),
    ("Nodes in a graph, with all its parts expanded",
     job(layers(20, "{op: Relu, inputs: x, outputs: x}", 4))),
    ("Nodes in a graph, with all its parts expanded", job(layers(20, "", 4))),
    ("Nodes in a graph, with all its parts expanded", model(lambda: with_functions(20, 4, relu))),
    ("Nodes in a graph, with all its parts expanded", model(lambda: doubled_subgraphs(30))),
    ("Inputs or outputs of a graph or a node", model(lambda: tensorflow_output(1 << 40))),
    ("Values that a node takes from its layer's parameters",
     job(layers(20, "", 1, "[$a, $a, $a]"))),
    ("Iterations of an unrolled loop", model(lambda: model_of(
        [node("Loop", ["trips", "", "x"], ["y"],
              body=graph_of([], {"i": [], "go": [], "v": [1]}, ["go", "v"]))],
        {"x": [1]}, weights={"trips": 1 << 40}))),
    ("Test cases in a file, with lists expanded",
     file_for("test", "c.json", text=lambda: CASE % (["float"] * 1000, [[1]] * 1000, "null"))),
    ("Lines in a CSV file", file_for("calibrate", "t.csv", text=lambda: "a,1\n" * 100_001)),
    ("Bytes in an unpacked archive", archive(tar_entry(size=1 << 32))),
    ("Entries in an archive", archive(tar_entry(type=tarfile.DIRTYPE), 100_001)),
]


@pytest.mark.parametrize("limit, make", PAST, ids=[limit for limit, _ in PAST])
def test_input_past_a_limit_is_refused_with_the_figure_in_the_manual(shell, limit, make):
    message = capped(shell, *make(shell))
    assert f"limit of {LIMITS[limit]} {limit}".lower() in message.lower()
    assert len(message) < 1000 and not (shell.folder / "out").exists()


def test_every_limit_is_stated_and_tried():
    header = (PROJECT / "isa/support/limits.h").read_text()
    defined = re.findall(r'Limit k\w+\{[^"]*"([^"]*)"', header)
    assert sorted(map(str.lower, LIMITS)) == sorted(map(str.lower, defined))
    assert set(LIMITS) == {limit for limit, _ in PAST}


def test_constants_that_fit_one_by_one_are_refused_together(shell):
    graph = Graph()
    zeros = field(8, field(1, 1) + field(2, shape_proto([MEMORY // 11])))
    graph.add("AddN", "y", *(graph.add("Const", f"c{i}", value=zeros) for i in range(20)))
    assert "this computer has 1.07 GB" in capped(shell, *model(graph.serialised)(shell))


def test_a_shape_that_depends_on_a_huge_tensor_is_refused(shell):
    nodes = [node("Expand", ["one", "huge"], ["ones"]), node("ReduceMax", ["ones"], ["shape"]),
             node("Reshape", ["x", "shape"], ["y"])]
    built = model_of(nodes, {"x": [1]}, weights={"one": [1], "huge": [1 << 30]})
    assert "this computer has 1.07 GB" in capped(shell, *model(lambda: built)(shell))
    decides = "op: NonZero\ninputs: {x: {shape: [1e10], dtype: float32}}"
    assert "this computer has 1.07 GB" in capped(shell, *job(decides)(shell))


def test_a_loop_that_counts_takes_time_in_proportion(shell):
    built = counting_loop(1500)
    built.graph.output[0].name = "last"
    built.graph.output[0].type.tensor_type.elem_type = TensorProto.FLOAT
    shell.write("model.pb", built.SerializeToString())
    capped(shell, "run", "model.pb", "-o", "out", "--no-trace", status=0)
    assert shell.output("last") == 1500


def test_large_but_sensible_input_works(shell):
    shell.write("job.yaml", ADD.replace("4, 1000", "1, 1, 1, 1, 1, 1, 3, 1e9")
                + "chip: {extends: ascend910b1, cores: {vector: {count: 480}, cube: {count: 240}}}")
    capped(shell, "compile", "job.yaml", status=0)
    shell.write("k.s", "".join(f".equ C{i}, {i}\n" for i in range(5000))
                + "".join(f".kernel k{i}\n.equ C0, 1\nmov r0, C{i}\n" for i in range(5000)))
    shell.write("job.yaml", "kernel: {source: k.s, entry: k4999}")
    capped(shell, "compile", "job.yaml", "-o", "out", status=0)
    assert "mov r0, 4999" in (shell.folder / "out/kernel.s").read_text()
