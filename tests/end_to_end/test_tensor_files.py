"""NumPy is the judge of our reading and writing."""

import numpy as np
import pytest

DTYPES = ["f2", "f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "?"]


def echo(shell, inputs, status=0):
    """Runs a kernel that does nothing, with every input also an output."""
    shell.write("k.s", "end")
    entries = "".join(f"  {name}: {spec}\n" for name, spec in inputs.items())
    names = "".join(f"  {name}:\n" for name in inputs)
    return shell.run(f"kernel: {{source: k.s}}\ninputs:\n{entries}outputs:\n{names}", status=status)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("layout", "CF")
def test_every_npy_reads_and_writes_back(shell, version, byte_order, layout):
    random = np.random.default_rng(1)
    arrays = {}
    for dtype in map(np.dtype, DTYPES):
        for shape in [(), (5,), (3, 1, 29, 31)]:
            values = random.integers(-2**62, 2**62, shape)
            values = values % 2 if dtype.kind == "b" else values
            values = values / 2**55 if dtype.kind == "f" else values
            name = f"{dtype.name}_{len(shape)}"
            arrays[name] = np.array(values).astype(dtype)
            with open(shell.folder / f"{name}.npy", "wb") as file:
                stored = arrays[name].astype(dtype.newbyteorder(byte_order), order=layout)
                np.lib.format.write_array(file, stored, version)
    echo(shell, {name: f"{{file: {name}.npy}}" for name in arrays})
    for name, array in arrays.items():
        np.testing.assert_array_equal(shell.output(name), array, strict=True)


def test_bfloat16_is_read_from_float32_and_saved_as_it(shell):
    np.save(shell.folder / "x.npy", np.float32([1 + 2**-8, 1 + 3 * 2**-8, -np.inf] * 1500))
    echo(shell, {"x": "{file: x.npy, dtype: bfloat16}"})
    rounded = np.float32([1, 1 + 2**-6, -np.inf] * 1500)
    np.testing.assert_array_equal(shell.output("x"), rounded, strict=True)


def test_raw_bytes_take_their_shape_from_the_job(shell):
    array = np.arange(12, dtype=np.int16).reshape(3, 4)
    shell.write("x.bin", array.tobytes())
    echo(shell, {"x": "{file: x.bin, shape: [3, 4], dtype: int16}"})
    np.testing.assert_array_equal(shell.output("x"), array, strict=True)
    assert "too long" in echo(shell, {"x": "{file: x.bin, shape: [3], dtype: int16}"}, 2).stderr
    assert "'shape' and 'dtype'" in echo(shell, {"x": "{file: x.bin}"}, 2).stderr


@pytest.mark.parametrize("array, cause", [
    (np.zeros((0, 3)), "empty"),
    (np.zeros(2, np.complex64), "'<c8'"),
    (np.array(["text"]), "'<U4'"),
    (np.array([{}], object), "'|O'"),
    (np.zeros(2, [("a", "f4"), ("b", "i4")]), "structured"),
])
def test_arrays_that_are_not_tensors_are_refused(shell, array, cause):
    np.save(shell.folder / "x.npy", array)
    assert cause in echo(shell, {"x": "x.npy"}, 2).stderr


def test_a_damaged_npy_is_refused(shell):
    np.save(shell.folder / "x.npy", np.zeros((2, 3), np.float32))
    whole = (shell.folder / "x.npy").read_bytes()
    damaged = [whole[:length] for length in (0, 5, 9, 40, 128, len(whole) - 1)]
    damaged += [whole + b"\0", b"1,2,3,4,5,6\n", whole.replace(b"shape", b"shope"),
                whole.replace(b"(2, 3), }" + b" " * 20, b"(99999999999999999999, 3), } ")]
    for content in damaged:
        shell.write("x.npy", content)
        assert "x.npy: " in echo(shell, {"x": "x.npy"}, 2).stderr
