"""The prototype of MyAdd: what it takes, what it gives, and what is right."""

import aicsim

my_add = aicsim.Operator(
    "MyAdd",
    inputs={
        "x1": ["float16", "float32"],
        "x2": ["float16", "float32"],
    },
    outputs=["y"],
)


@my_add.verify
def verify(x1, x2):
    if x2.shape != x1.shape:
        raise ValueError("x2 must have the shape of x1")


@my_add.infer
def infer(x1):
    y = x1
    return [y]


@my_add.reference
def reference(x1, x2):
    """What runs and system tests are compared with. Floats arrive as float64 arrays."""
    total = x1 + x2
    return [total]
