"""The movement operators from the command line, against NumPy."""

import numpy as np

GATHER = "op: Gather\nattrs: {axis: 1}\ninputs: {x: x.npy, indices: indices.npy}\n"


def save(shell, **arrays):
    for name, array in arrays.items():
        np.save(shell.folder / f"{name}.npy", array)


def test_concat_takes_its_inputs_in_the_order_of_their_numbers(shell):
    parts = {f"x{i}": np.full((3, i + 1), i, np.int16) for i in range(12)}
    save(shell, **parts)
    inputs = ", ".join(f"{name}: {name}.npy" for name in sorted(parts))
    shell.run(f"op: ConcatD\nattrs: {{concat_dim: 1}}\ninputs: {{{inputs}}}\n")
    assert np.array_equal(shell.output("y"), np.concatenate(list(parts.values()), 1))


def test_split_writes_and_checks_each_part(shell):
    x = np.arange(70, dtype=np.float64).reshape(7, 10)
    save(shell, x=x, last=x[:, 8:])
    job = ("op: Split\nattrs: {split_dim: 1, size_splits: [3, -1, 2]}\ninputs: {x: x.npy}\n"
           "outputs: {y2: {expect: last.npy}}\n")
    shell.run(job)
    for i, part in enumerate(np.split(x, [3, 8], 1)):
        assert np.array_equal(shell.output(f"y{i}"), part)
    assert "y3" in shell.run(job.replace("y2", "y3"), status=2).stderr


def test_pad_takes_pairs(shell):
    x = np.arange(15, dtype=np.float16).reshape(3, 5)
    save(shell, x=x)
    attrs = "{paddings: [[1, 0], [2, 3]], constant_value: -.inf}"
    job = f"op: Pad\nattrs: {attrs}\ninputs: {{x: x.npy}}\n"
    shell.run(job)
    assert np.array_equal(shell.output("y"), np.pad(x, [(1, 0), (2, 3)], constant_values=-np.inf))
    assert "pair" in shell.run(job.replace("[1, 0], [2, 3]", "[1], [0, 2, 3]"), status=2).stderr


def test_every_bit_survives_a_transpose(shell):
    bits = np.arange(1 << 16, dtype=np.uint16).reshape(256, 256)
    save(shell, x=bits.view(np.float16))
    shell.run("op: Transpose\ninputs: {x: x.npy}\n")
    assert np.array_equal(shell.output("y").view(np.uint16), bits.T)


def test_a_bad_index_is_named(shell):
    save(shell, x=np.zeros((2, 5), np.float32), indices=np.array([4, -5, 5]))
    for flags in ([], ["--timing-only"]):
        error = shell.run(GATHER, *flags, status=2).stderr
        assert "job.yaml:3" in error and "element 2 of indices is 5" in error


def test_random_indices_are_real_without_values(shell):
    job = ("op: Gather\ninputs:\n  x: {shape: [3000, 256], dtype: float16}\n"
           "  indices: {shape: [500], dtype: int64}\n")
    shell.run(job)
    cycles = shell.summary()["cycles"]
    assert len(np.unique(shell.output("y"), axis=0)) > 400
    shell.run(job, "--timing-only")
    assert shell.summary()["cycles"] == cycles
