"""Graphs and layers through the command. NumPy gives the values."""

import csv
import json
import os

import numpy as np
import onnx
import pytest

from conftest import PROJECT

GRAPH = (PROJECT / "configs/networks/graph.yaml").read_text()
NCHW = {"data_format": "NCHW"}


def node(op, inputs, output, **attrs):
    return {"op": op, "name": output, "inputs": inputs.split(), "outputs": output, "attrs": attrs}


class Net:
    """Saves seeded tensors, and runs nodes on them."""

    def __init__(self, shell):
        self.shell = shell
        self.random = np.random.default_rng(1)
        self.inputs = {}

    def tensor(self, name, *shape, dtype=np.float32, low=-1, constant=True):
        values = np.asarray(self.random.uniform(low, 1, shape), dtype)
        np.save(self.shell.folder / f"{name}.npy", values)
        self.inputs[name] = {"file": f"{name}.npy", "constant": bool(constant)}
        return values.astype(np.float64)

    def input(self, name, *shape, **options):
        return self.tensor(name, *shape, constant=False, **options)

    def run(self, nodes, *words, outputs="y", status=0):
        job = {"inputs": self.inputs, "graph": {"outputs": outputs.split(), "nodes": nodes}}
        self.done = self.shell.run(json.dumps(job), *words, status=status)
        self.summary = self.shell.summary()
        return [kernel["op"] for kernel in self.summary["kernels"]]

    def check(self, expected, tolerance, name="y"):
        scale = np.sqrt(np.mean(expected ** 2))
        np.testing.assert_allclose(self.shell.output(name), expected, tolerance, tolerance * scale)


@pytest.fixture
def net(shell):
    return Net(shell)


def conv(x, w):
    pad = w.shape[2] // 2
    padded = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, w.shape[2:], (2, 3))
    return np.einsum("nchwij,ocij->nohw", windows, w)


def batch_norm(net, name, channels):
    """Its inputs' names, and what it computes."""
    scale, offset, mean = (net.tensor(name + part, channels)[:, None, None] for part in "som")
    variance = net.tensor(name + "v", channels, low=0.5)[:, None, None]
    return (" ".join(name + part for part in "somv"),
            lambda x: (x - mean) / np.sqrt(variance + 1e-4) * scale + offset)


def small_resnet(net, channels):
    x = net.input("x", 2, 3, 9, 9)
    w1, w2 = net.tensor("w1", channels, 3, 3, 3), net.tensor("w2", channels, channels, 1, 1)
    statistics, normalise = batch_norm(net, "n", channels)
    a = np.maximum(normalise(conv(x, w1)), 0)
    y = np.maximum(conv(a, w2) + a, 0)
    return y.reshape(2, channels, 3, 3, 3, 3).max((3, 5)), [
        node("Conv2D", "x w1", "c1", pads=[1, 1], **NCHW),
        node("BatchNorm", "c1 " + statistics, "n1", is_training=False, **NCHW),
        node("Relu", "n1", "a"),
        node("Conv2D", "a w2", "c2", **NCHW),
        node("Add", "c2 a", "sum"),
        node("Relu", "sum", "b"),
        node("MaxPool", "b", "y", ksize=[3, 3], strides=[3, 3], **NCHW)]


FUSED = ["TransData", "Conv2D+BatchNorm+Relu", "Conv2D+Add+Relu", "MaxPool", "TransData"]


@pytest.mark.parametrize("channels", [32, 20])
def test_convolutions_fuse_and_stay_in_blocks(net, channels):
    y, nodes = small_resnet(net, channels)
    assert net.run(nodes) == FUSED
    net.check(y, 1e-5)
    assert net.summary["reference"]["nodes_checked"] == 5


@pytest.mark.parametrize("chip", ["ascend910b1", "ascend310p"])
def test_float16_needs_a_cast_at_each_end_and_keeps_the_outputs_type(net, chip):
    y, nodes = small_resnet(net, 32)
    assert net.run(nodes, "--precision", "fp16", "--chip", chip) == ["Cast", *FUSED, "Cast"]
    assert net.shell.output("y").dtype == np.float32
    net.check(y, 4e-3)
    assert np.abs(net.shell.output("y") - y).max() > 1e-4


def test_a_chip_without_float32_products_lists_the_nodes_and_the_remedy(net):
    job = {"graph": {"outputs": "y", "nodes": small_resnet(net, 32)[1]}, "inputs": net.inputs}
    error = net.shell.run(json.dumps(job), "--chip", "ascend310p", status=2).stderr
    assert "node 'c1'" in error and "node 'c2'" in error and "--precision fp16" in error


def test_without_fusion_each_node_is_launched_and_it_takes_longer(net):
    y, nodes = small_resnet(net, 32)
    net.run(nodes)
    fused = net.summary["cycles"]
    assert net.run(nodes, "--no-fusion")[1:-1] == [each["op"] for each in nodes]
    net.check(y, 1e-5)
    assert net.summary["cycles"] > fused
    unfused = net.summary["cycles"]
    net.run(nodes, "--no-fusion", "--timing-only")
    assert net.summary["cycles"] == unfused


def test_padding_channels_never_reach_a_node_that_would_make_them_nan(net):
    x = net.input("x", 1, 4, 5, 5)
    w1, w2 = net.tensor("w1", 5, 4, 1, 1), net.tensor("w2", 3, 5, 1, 1)
    ops = net.run([node("Conv2D", "x w1", "a", **NCHW), node("Abs", "a", "b"),
                   node("Log", "b", "c"), node("Conv2D", "c w2", "y", **NCHW)])
    assert ops.count("TransData") == 4
    net.check(conv(np.log(np.abs(conv(x, w1))), w2), 1e-3)


def test_a_dense_block_joins_and_normalises_in_blocks(net):
    x, w = net.input("x", 1, 16, 6, 6), net.tensor("w", 16, 16, 3, 3)
    gain, v = net.tensor("gain", 32, 1, 1), net.tensor("v", 8, 32, 1, 1)
    statistics, normalise = batch_norm(net, "n", 32)
    ops = net.run([node("Conv2D", "x w", "a", pads=1, **NCHW),
                   node("Concat", "x a", "joined", concat_dim=-3),
                   node("BatchNorm", "joined " + statistics, "b", is_training=False, **NCHW),
                   node("Mul", "b gain", "c"), node("Relu", "c", "d"),
                   node("Conv2D", "d v", "y", **NCHW)], "--precision", "fp16")
    assert ops == ["Cast", "TransData", "Conv2D", "Concat", "BatchNorm+Mul+Relu", "Conv2D",
                   "TransData", "Cast"]
    net.check(conv(np.maximum(normalise(np.concatenate([x, conv(x, w)], 1)) * gain, 0), v), 5e-3)


def random_nodes(net, random):
    """Maps of 4 x 4, each made from earlier ones by a node of any kind that the passes know."""
    channels = {"x": int(random.choice([3, 16]))}
    net.input("x", 2, channels["x"], 4, 4)
    nodes = []
    for name in "abcdefghijkl":
        x = random.choice(list(channels)[-2:])
        size = channels[name] = channels[x]
        like = random.choice([other for other in channels if channels[other] == size][:-1])
        kind = int(random.integers(9))
        if kind < 2:
            groups = int(random.choice([g for g in (1, 1, 1, 2, size) if size % g == 0]))
            channels[name] = size if groups > 1 else int(random.choice([1, 5, 16, 32]))
            reach = int(random.choice([1, 3]))
            net.tensor(name + "w", channels[name], size // groups, reach, reach,
                       constant=random.random() < 0.8)
            net.tensor(name + "b", channels[name], constant=random.random() < 0.8)
            nodes.append(node("Conv2D", f"{x} {name}w" + f" {name}b" * (kind == 1), name,
                              pads=reach // 2, groups=groups, **NCHW))
        elif kind == 2:
            nodes.append(node("BatchNorm", f"{x} {batch_norm(net, name, size)[0]}", name,
                              is_training=False, **NCHW))
        elif kind == 3:
            shape = [(), (size, 1, 1), (4,), (1, size, 4, 4), (2, 1, 4, 4)][random.integers(5)]
            net.tensor(name + "c", *shape, low=0.5, constant=random.random() < 0.7)
            op = random.choice(["Mul", "Add", "Sub", "RealDiv"])
            nodes.append(node(op, f"{x} {name}c", name))
        elif kind == 4:
            nodes.append(node(random.choice(["Add", "Maximum"]), f"{x} {like}", name))
        elif kind == 5:
            nodes.append(node(random.choice(["Relu", "Sigmoid", "Tanh"]), x, name))
        elif kind == 6:
            nodes.append(node("MaxPool", x, name, ksize=[3, 3], pads=1, **NCHW))
        elif kind == 7:
            nodes.append(node("Reshape", x, name, shape=[2, size, 4, 4]))
        else:
            channels[name] = size + channels["x"]
            nodes.append(node("Concat", f"{x} x", name, concat_dim=1))
    return nodes


@pytest.mark.parametrize("seed", range(int(os.environ.get("AICSIM_RANDOM_GRAPHS", 6))))
def test_a_random_graph_compiles_to_what_its_reference_gives(net, seed):
    nodes = random_nodes(net, np.random.default_rng(seed))
    precision = "fp16" if seed % 3 else "model"
    net.run(nodes, "--precision", precision, "--streams", str(seed % 2 + 1), "--drift",
            "--chip", "ascend910a" if seed % 3 == 2 else "ascend910b1", "--no-trace",
            outputs="l k f")
    assert net.summary["findings"] == []
    drift = max(each["max_scaled_error"] for each in net.summary["drift"].values())
    assert drift < (0.05 if precision == "fp16" else 1e-4)


def test_constants_fold_dead_nodes_go_and_a_chain_is_one_kernel(net):
    x, c = net.input("x", 7, 33), net.tensor("c", 33)
    ops = net.run([node("Exp", "c", "e"), node("Tanh", "x", "unused"), node("Mul", "x e", "a"),
                   node("Sigmoid", "a", "b"), node("Mul", "a b", "d"), node("Sub", "d x", "y")])
    assert ops == ["Mul+Sigmoid+Mul+Sub"]
    a = x * np.exp(c)
    net.check(a / (1 + np.exp(-a)) - x, 1e-5)


def test_an_output_of_constants_alone_is_still_computed_on_the_chip(net):
    c = net.tensor("c", 40)
    assert net.run([node("Exp", "c", "y")], outputs="y c") == ["Exp"]
    net.check(np.exp(c), 1e-5)
    net.check(c, 0, "c")


def test_float16_spares_a_constant_that_it_cannot_hold_and_warns_of_overflow(net):
    net.input("x", 64, low=0.5)
    net.inputs["big"] = {"shape": [64], "dtype": "float32", "fill": 1e6, "constant": True}
    assert net.run([node("Mul", "x big", "y")], "--precision", "fp16") == ["Mul"]
    assert net.summary["findings"] == []
    net.run([node("Exp", "x", "y", scale=20)], "--precision", "fp16")
    finding, = net.summary["findings"]
    assert (finding["kind"], finding["severity"]) == ("overflow", "warning")


def test_float16_leaves_arithmetic_on_integers_exact(net):
    counts = net.input("counts", 8, 8, dtype=np.int32, low=-90000)
    net.input("x", 64)
    net.inputs["half"] = {"shape": [1], "dtype": "float32", "fill": 0.5, "constant": True}
    net.run([node("Cast", "counts", "reals", dst_type="float32"),
             node("Reshape", "reals", "row", shape=[64]), node("Mul", "row half", "halves"),
             node("Floor", "halves", "y"), node("Exp", "x", "z")],
            "--precision", "fp16", outputs="y z")
    net.check(counts.ravel() // 2, 0)
    narrowed = net.shell.output("z")
    assert (narrowed == narrowed.astype(np.float16)).all()


def test_float16_leaves_a_spelt_out_variance_wide(net):
    x = net.input("x", 4, 64, low=-1000)
    net.run([node("Mul", "x x", "squares"),
             node("ReduceMean", "squares", "mean", axes=[1], keep_dims=True),
             node("Sqrt", "mean", "root"), node("RealDiv", "x root", "y")], "--precision", "fp16")
    assert net.summary["findings"] == []
    net.check(x / np.sqrt((x * x).mean(1, keepdims=True)), 3e-3)


def test_a_small_scale_is_neither_folded_nor_narrowed_out_of_float16s_range(net):
    x, w = net.input("x", 4, 32, low=-1000), net.tensor("w", 32, 8)
    net.inputs["scale"] = {"shape": [8], "dtype": "float32", "fill": 1e-7, "constant": True}
    net.run([node("MatMul", "x w", "sums"), node("Mul", "sums scale", "y")], "--precision", "fp16")
    net.check(x @ w * 1e-7, 2e-3)


def test_a_shape_that_rounding_changes_stops_the_run_and_says_why(net):
    net.input("x", 8, low=0.9999)
    nodes = [node("Relu", "x", "near"), node("Unique", "near", "y")]
    net.run(nodes)
    net.run(nodes, "--precision", "fp16", status=1)
    assert "run without fp16" in net.done.stderr


def test_outputs_whose_names_give_one_file_name_are_all_saved(net):
    x = net.input("x", 8)
    names = ["输出", "概率", "n" * 300, "n" * 301]
    net.run([node("Exp", "x", name, scale=i) for i, name in enumerate(names)],
            outputs=" ".join(names))
    for i, name in enumerate(names):
        saved = np.load(net.shell.folder / "out" / net.summary["outputs"][name]["file"])
        np.testing.assert_allclose(saved, np.exp(x * i), 1e-5)


def test_a_chain_compiles_one_kernel_and_reuses_two_buffers(net):
    net.input("x", 16, 64)
    net.run([node("Softmax", "x", "x")] * 30, outputs="x")
    figures = net.summary["network"]
    assert len(net.summary["kernels"]) == 30 and figures["distinct_kernels"] == 1
    assert (figures["working_bytes"], figures["bytes_without_reuse"]) == (2 * 4096, 31 * 4096)
    assert max(live for _, live in net.summary["live_bytes"]) == 2 * 4096
    assert [kernel["l2_read_hit_rate"] for kernel in net.summary["kernels"][:2]] == [0, 1]


def test_branches_overlap_on_streams_and_give_the_same_bits(net):
    net.input("x", 2, 4096)
    nodes = [node("Softmax", name if step else "x", name) for step in range(3) for name in "abc"]
    nodes.append(node("Concat", "a b c", "y", concat_dim=0))
    net.run(nodes)
    serial, values = net.summary["cycles"], net.shell.output("y")
    net.run(nodes, "--streams", "3")
    assert {kernel["stream"] for kernel in net.summary["kernels"]} == {0, 1, 2}
    assert net.summary["cycles"] < 0.9 * serial
    assert np.array_equal(net.shell.output("y"), values)


def test_an_operator_that_updates_its_input_leaves_it_to_other_readers(net):
    x = net.input("x", 4, 8, 3, 3)
    mean, *_ = (net.input(name, 8, low=0.5) for name in ("mean", "variance", "scale", "offset"))
    update = node("BNTrainingUpdate", "x s q scale offset mean variance", "u", factor=0.5, **NCHW)
    net.run([{**node("BNTrainingReduce", "x", "r", **NCHW), "outputs": ["s", "q"]},
             {**update, "outputs": [None, "running"]}, node("Sub", "running mean", "y")])
    net.check(0.5 * (x.mean((0, 2, 3)) - mean), 1e-5)


def test_the_ai_cpu_is_always_marked_and_never_taken_against_a_nodes_wish(net):
    x = np.random.default_rng(0).integers(0, 20, 50).astype(np.float32)
    net.input("x", 50)
    np.save(net.shell.folder / "x.npy", x)
    nodes = [node("Unique", "x", "a"), node("Sqrt", "a", "b"),
             {**node("Neg", "b", "y"), "engine": "ai_cpu"}]
    net.run(nodes)
    net.check(-np.sqrt(x[np.sort(np.unique(x, return_index=True)[1])]), 1e-6)
    assert [each["engine"] for each in net.summary["kernels"]] == ["ai_cpu", "ai_core", "ai_cpu"]
    assert "Unique, as it has no AI Core kernel" in net.done.stdout
    net.run([{**nodes[0], "engine": "ai_core"}, *nodes[1:]], status=2)
    assert "node 'a' (Unique): it has no AI Core kernel" in net.done.stderr

    net.shell.run("{op: Unique, inputs: {x: x.npy}}")
    assert net.shell.summary()["kernels"][0]["engine"] == "ai_cpu"
    assert sorted(net.shell.output("y")) == sorted(set(x))


def test_a_layer_is_listed_and_may_lack_an_optional_input(shell):
    assert "DecoderLayer(x, " in shell.aicsim("ops").stdout
    assert json.loads(shell.aicsim("ops", "DecoderLayer", "--json").stdout)["parameters"] == {
        "head_num": None, "head_size": None, "kv_head_num": 0, "epsilon": 1e-6}
    example = (PROJECT / "docs/layers.md").read_text().split("```yaml")[1].split("```")[0]
    shell.run(example, "--no-trace")
    assert [len(each["inputs"]) for each in shell.summary()["nodes"]] == [2, 2]


def test_nested_layers_take_parameters(shell):
    x, w, b = (np.random.default_rng(i).normal(0, 0.1, shape).astype(np.float16)
               for i, shape in enumerate([(128, 256), (256, 256), (256,)]))
    for name, values in (("x", x), ("w", w), ("b", b)):
        np.save(shell.folder / f"{name}.npy", values)
    shell.run(GRAPH, "--input", "x=x.npy", "--input", "w=w.npy", "--input", "b=b.npy")
    for slope in (0.1, 0.2):
        x = x.astype(np.float64) @ w + b
        x = np.where(x > 0, x, slope * x)
    np.testing.assert_allclose(shell.output("y"), np.exp(x) / np.exp(x).sum(1)[:, None], 3e-3)
    assert [(k["name"], k["op"]) for k in shell.summary()["kernels"]] == [
        ("first/MatMul", "MatMul+Add+LeakyRelu"), ("second/MatMul", "MatMul+Add+LeakyRelu"),
        ("Softmax", "Softmax")]


@pytest.mark.parametrize("old, new, words", [
    ("op: Softmax", "op: Softmux", ["job.yaml:16", "did you mean 'Softmax'"]),
    ("op: Dense", "op: Dens", ["job.yaml:14", "on line 15"]),
    ("[x, w, b], outputs", "[scores, w, b], outputs", ["job.yaml:14", "line 15", "cycle"]),
    ("[hidden, w, b]", "[hiden, w, b]", ["job.yaml:15", "did you mean 'hidden'"]),
    ("[hidden, w, b]", "[hidden, w]", ["job.yaml:15", "'second'", "needs the input 'bias'"]),
    ("{slope: 0.2}", "{slop: 0.2}", ["job.yaml:15", "did you mean 'slope'"]),
    ("$slope", "$slop", ["job.yaml:10", "no parameter 'slop'"]),
    ("[128, 256]", "[128, 255]", ["job.yaml:8", "'first/MatMul'", "128 x 255"]),
    ("op: MatMul, inputs: [x, weight]", "op: Dense, inputs: [x, weight, bias]", ["contain itself"]),
    ("    outputs: [y]\n", "    outputs: [y]\n    shapes: {y: bias}\n", ["declared float16 [256]"]),
    ("    outputs: [y]\n", "    outputs: [y]\n    internals: [sums]\n", ["'shifted' is among"]),
    ("{op: Softmax,", "{op: Softmax, engine: gpu,", ["job.yaml:16", "ai_cpu"]),
    ("graph:", "tiling: {cores: 2}\ngraph:", ["job.yaml:11", "--bank"]),
])
def test_a_fault_in_a_graph_is_placed_and_explained(shell, old, new, words):
    assert old in GRAPH
    error = shell.run(GRAPH.replace(old, new), status=2).stderr
    for word in words:
        assert word in error
    assert not (shell.folder / "out").exists()


def test_an_output_that_is_not_as_expected_fails_though_every_node_is_right(net):
    x = net.input("x", 50)
    np.save(net.shell.folder / "right.npy", np.tanh(x))
    np.save(net.shell.folder / "wrong.npy", np.tanh(x) + (np.arange(50) == 7))
    net.run([node("Tanh", "x", "y")], "--expect", "y=right.npy", "--drift")
    assert 0 < net.summary["drift"]["y"]["max_scaled_error"] < 1e-5
    net.run([node("Tanh", "x", "y")], "--expect", "y=wrong.npy", status=1)
    assert "y[7]" in net.done.stderr and net.summary["reference"]["first_wrong_node"] is None


def test_the_files_agree_with_each_other_and_each_stage_is_valid_onnx(net):
    net.run(small_resnet(net, 32)[1], "--dump-graph", "--precision", "fp16")
    summary, out = net.summary, net.shell.folder / "out"
    tasks = sorted(summary["kernels"] + summary["copies"], key=lambda task: task["start"])
    assert all(a["start"] + a["cycles"] <= b["start"] for a, b in zip(tasks, tasks[1:]))
    assert tasks[-1]["start"] + tasks[-1]["cycles"] == summary["cycles"]
    assert sum(op["cycles"] for op in summary["operators"]) == sum(t["cycles"] for t in tasks)
    assert 0 < summary["roofline_us"] < summary["time_us"]
    events = [e for e in net.shell.json("out/trace.json")["traceEvents"] if e["ph"] == "X"]
    assert [event["name"] for event in events] == [task["name"] for task in tasks]
    with open(out / "profile/op_summary_0.csv") as table:
        rows = list(csv.DictReader(table))
    assert [row["Task Type"] for row in rows[1:4]] == ["AI_VECTOR_CORE", "AI_CORE", "MIX_AIC"]
    assert rows[0]["Input Shapes"] == '"2,3,9,9"'
    assert all((out / each["report"]).exists() for each in summary["nodes"] if each["engine"])

    stages = [onnx.load(str(path)) for path in sorted((out / "graph").iterdir())]
    for stage in stages:
        onnx.checker.check_model(stage)
    assert [n.op_type for n in stages[0].graph.node][:3] == ["Conv2D", "BatchNorm", "Relu"]
    assert [n.op_type for n in stages[-1].graph.node][:4] == ["Cast", "TransData", "Fused", "Fused"]


def test_any_node_can_be_given_its_own_page(net):
    net.input("x", 16, 64)
    nodes = [node("Softmax", "x", "a"), node("Softmax", "a", "b"), node("Softmax", "b", "y")]
    net.run(nodes, "--trace-node", "[y]")
    assert [bool(each["report"]) for each in net.summary["nodes"]] == [True, False, True]
    net.run(nodes, "--no-trace")
    assert sorted(net.shell.files()) == [".aicsim-files", "outputs/y.npy",
                                         "profile/op_summary_0.csv", "summary.json"]


def test_tuning_fills_a_bank_that_the_network_then_uses(shell):
    shell.run(GRAPH)
    before = shell.summary()
    shell.aicsim("tune", "job.yaml", "--trials", "2", "-j", "1", "--bank", "bank.yaml",
                 "--no-trace")
    bank = (shell.folder / "bank.yaml").read_text()
    assert bank.count("op: Fused") == 2
    shell.run(GRAPH, "--bank", "bank.yaml")
    assert [each["tuned"] for each in shell.summary()["nodes"]] == [True] * 3
    assert [each["tuned"] for each in before["nodes"]] == [False] * 3


def test_a_second_inference_finds_its_weights_in_l2_and_diff_says_where_it_gains(shell):
    shell.run((PROJECT / "configs/networks/residual_block.yaml").read_text(), "--no-trace")
    shell.aicsim("run", "job.yaml", "--set", "l2=warm", "-o", "warm", "--no-trace")
    cold, warm = shell.summary(), shell.summary("warm")
    weights = cold["network"]["weight_bytes"]
    assert cold["memory"]["hbm_read_bytes"] - warm["memory"]["hbm_read_bytes"] >= weights
    assert warm["cycles"] < cold["cycles"] and len(warm["kernels"]) == len(cold["kernels"])
    assert "Conv2D+BatchNorm+Relu" in shell.aicsim("diff", "out", "warm").stdout


def test_a_models_inputs_may_be_shaped_filled_or_made_constant(shell):
    tensor = onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Exp", ["b"], ["e"]),
         onnx.helper.make_node("Add", ["a/0", "e"], ["y"])],
        "sum", [tensor("a/0", 1, ["n", 3]), tensor("b", 1, [3])], [tensor("y", 1, ["n", 3])])
    onnx.save(onnx.helper.make_model(graph), str(shell.folder / "sum.onnx"))
    shell.run("{model: sum.onnx, inputs: {a/0: {fill: 2}, b: {fill: 0, constant: true}}}",
              "--input-shape", "a/0=5x3")
    assert np.array_equal(shell.output("y"), np.full((5, 3), 3))
    assert [kernel["op"] for kernel in shell.summary()["kernels"]] == ["Add"]
    error = shell.aicsim("run", "sum.onnx", "--dim", "n=2", "--input", "b", status=2).stderr
    assert "--input: error: expected NAME=FILE" in error


def test_compiling_writes_a_job_for_each_kernel(shell):
    shell.run(GRAPH)
    shell.aicsim("compile", "job.yaml", "-o", "parts")
    first = sorted((shell.folder / "parts/kernels").iterdir())[0]
    shell.aicsim("run", str(first), "-o", "alone")
    assert shell.summary("alone")["tiling"] == shell.summary()["nodes"][0]["tiling"]


def test_a_limit_on_cycles_stops_the_network(shell):
    shell.run(GRAPH, "--max-cycles", "20000", status=1)
    summary = shell.summary()
    assert not summary["completed"] and summary["findings"][0]["kind"] == "max_cycles"
    assert len(summary["kernels"]) < 3


def test_a_timing_only_network_makes_no_large_tensors(shell):
    job = ("inputs: {x: {shape: [%d, 2048], dtype: float32}}\n"
           "graph: {outputs: y, nodes: [{op: Slice, inputs: x, outputs: y, "
           "attrs: {offsets: [-256, 0], size: [256, -1]}}]}\n")
    shell.run(job % 512, "--no-trace")
    cycles = shell.summary()["cycles"]
    shell.run(job % 512, "--no-trace", "--timing-only")
    assert shell.summary()["cycles"] == cycles
    # 41 GB, which few hosts could fill.
    shell.run(job % 5_000_000, "--no-trace", "--timing-only")
    assert shell.summary()["copies"][0]["bytes"] == 5_000_000 * 2048 * 4
