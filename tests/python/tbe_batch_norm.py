"""BatchNorm in the style of the vendor's TBE DSL. It takes what the built-in operator takes."""

import math

import tbe.dsl as tbe
from tbe import tvm
from tbe.common.register import register_op_compute
from tbe.common.utils import para_check, shape_util
from tbe.common.utils.errormgr import error_manager_vector

CHANNEL_AXES = {"NCHW": (1,), "NHWC": (-1,), "NC1HWC0": (1, 4), "NDC1HWC0": (2, 5)}


@register_op_compute("BatchNorm")
def batch_norm_compute(x, scale, offset, mean, variance, axes, epsilon):
    shape = shape_util.shape_to_list(x.shape)
    wide = tbe.cast_to(x, "float32")
    if mean is None:
        samples = math.prod(shape[axis] for axis in axes)
        share = tvm.const(1 / samples, "float32")
        mean = tbe.vmuls(tbe.sum(wide, axes, keepdims=True), share)
        centred = tbe.vsub(wide, tbe.broadcast(mean, shape))
        variance = tbe.vmuls(tbe.sum(tbe.vmul(centred, centred), axes, keepdims=True), share)
        batch_variance = tbe.vmuls(variance, samples / (samples - 1) if samples > 1 else 0)
    else:
        centred = tbe.vsub(wide, tbe.broadcast(mean, shape))
        mean, variance = tbe.vadds(mean, 0), tbe.vadds(variance, 0)
        batch_variance = variance

    gain = tbe.vdiv(scale, tbe.vsqrt(tbe.vadds(variance, epsilon)))
    y = tbe.vadd(tbe.vmul(centred, tbe.broadcast(gain, shape)), tbe.broadcast(offset, shape))
    unused = tbe.broadcast(tvm.const(0, "float32"), [1])
    return [tbe.cast_to(y, x.dtype), mean, batch_variance, mean, variance, unused]


@para_check.check_op_params(
    *[para_check.REQUIRED_INPUT] * 3, *[para_check.OPTION_INPUT] * 2,
    *[para_check.REQUIRED_OUTPUT] * 6, para_check.OPTION_ATTR_FLOAT, para_check.OPTION_ATTR_STR,
    para_check.OPTION_ATTR_BOOL, para_check.KERNEL_NAME)
def batch_norm(x, scale, offset, mean, variance, y, batch_mean, batch_variance, reserve_space_1,
               reserve_space_2, reserve_space_3, epsilon=1e-4, data_format="NHWC",
               is_training=True, kernel_name="batch_norm"):
    shape = list(x["shape"])
    para_check.check_shape(shape, min_rank=2, param_name="x")
    para_check.check_dtype(x["dtype"], ("float16", "float32"), param_name="x")
    if is_training != (mean is None) or is_training != (variance is None):
        error_manager_vector.raise_err_specific_reson(
            kernel_name, "mean and variance are for inference, which needs both")

    layout = x["format"] if x["format"] in CHANNEL_AXES else data_format
    channel_axes = [axis % len(shape) for axis in CHANNEL_AXES[layout]]
    per_channel = [extent if axis in channel_axes else 1 for axis, extent in enumerate(shape)]

    def channels(tensor, name):
        if tensor is None:
            return None
        if math.prod(tensor["shape"]) != math.prod(per_channel):
            error_manager_vector.raise_err_input_shape_invalid(
                kernel_name, name, f"x has {math.prod(per_channel)} channels")
        return tvm.placeholder(per_channel, name=name, dtype="float32")

    inputs = [tvm.placeholder(shape, name="x", dtype=x["dtype"]), channels(scale, "scale"),
              channels(offset, "offset"), channels(mean, "mean"), channels(variance, "variance")]
    axes = [axis for axis in range(len(shape)) if axis not in channel_axes]
    results = batch_norm_compute(*inputs, axes, epsilon)
    with tvm.target.cce():
        schedule = tbe.auto_schedule(results)
    tbe.build(schedule, {"name": kernel_name,
                         "tensor_list": [each for each in inputs if each is not None] + results})
