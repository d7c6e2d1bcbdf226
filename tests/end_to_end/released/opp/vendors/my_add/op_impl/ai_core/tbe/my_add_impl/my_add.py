"""The implementation of MyAdd, in the TBE DSL."""

import tbe.dsl as tbe
from tbe import tvm
from tbe.common.register import register_op_compute
from tbe.common.utils import para_check


@register_op_compute("MyAdd")
def my_add_compute(x1, x2, y):
    total = tbe.cast_to(x1, "float32")
    total = tbe.vadd(total, tbe.cast_to(x2, "float32"))
    return [tbe.cast_to(total, y["dtype"])]


@para_check.check_op_params(
    para_check.REQUIRED_INPUT,
    para_check.REQUIRED_INPUT,
    para_check.REQUIRED_OUTPUT,
    para_check.KERNEL_NAME,
)
def my_add(x1, x2, y, kernel_name="my_add"):
    para_check.check_dtype(x1["dtype"], ["float16", "float32"], param_name="x1")
    para_check.check_dtype(x2["dtype"], ["float16", "float32"], param_name="x2")

    data_x1 = tvm.placeholder(x1["shape"], dtype=x1["dtype"], name="data_x1")
    data_x2 = tvm.placeholder(x2["shape"], dtype=x2["dtype"], name="data_x2")
    results = my_add_compute(data_x1, data_x2, y)

    with tvm.target.cce():
        schedule = tbe.auto_schedule(results)
    tensors = [data_x1, data_x2, *results]
    tbe.build(schedule, {"name": kernel_name, "tensor_list": tensors})
