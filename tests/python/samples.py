"""Operator files that several tests use."""

AXPY = '''
from tbe import dsl, tvm


def axpy(x, y, z, alpha=1.0, kernel_name="axpy"):
    if x["dtype"] != y["dtype"]:
        raise TypeError("x and y differ in type")
    if not isinstance(alpha, float):
        raise TypeError("alpha is not a float")
    data_x = tvm.placeholder(x["shape"], dtype=x["dtype"], name="data_x")
    data_y = tvm.placeholder(y["shape"], dtype=y["dtype"], name="data_y")
    scaled = data_x
    if alpha != 1:
        scaled = dsl.vmuls(data_x, alpha)
    total = dsl.vadd(scaled, data_y)
    with tvm.target.cce():
        schedule = dsl.auto_schedule(total)
    dsl.build(schedule, {"name": kernel_name, "tensor_list": [data_x, data_y, total]})
'''


def line_of(text: str, words: str) -> int:
    """In the file that the fixture `write` makes of it."""
    lines = text.lstrip("\n").splitlines()
    return next(number for number, line in enumerate(lines, 1) if words in line)
