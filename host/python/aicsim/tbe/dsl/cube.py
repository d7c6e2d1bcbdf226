"""The DSL's matrix products, convolution and pooling."""

from collections.abc import Mapping, Sequence
from typing import Any

from aicsim.tbe.dsl import elementwise, reductions
from aicsim.tbe.dsl.graph import Tensor, apply, require_tensor
from aicsim.tbe.dsl.movement import reshape
from aicsim.tbe.dtypes import canonical
from aicsim.tbe.errors import TbeError, unsupported


def _matrix_format(name: str) -> str:
    if name not in ("ND", "FRACTAL_NZ"):
        unsupported(f"matrices in the format {name}", "use ND or FRACTAL_NZ")
    return name


def _refuse_offsets(call: str, options: Mapping[str, Any], *keys: str) -> None:
    for key in keys:
        if isinstance(options.get(key), Tensor) or options.get(key):
            unsupported(f"{call} with {key}")


def matmul(tensor_a: Any, tensor_b: Any, trans_a: bool = False, trans_b: bool = False,
           format_a: str = "ND", format_b: str = "ND", alpha_num: float = 1.0,
           beta_num: float = 1.0, dst_dtype: str = "float16", tensor_bias: Any = None,
           quantize_params: Any = None, format_out: str | None = None, compress_index: Any = None,
           attrs: Any = None, kernel_name: str = "MatMul") -> Tensor:
    """In FRACTAL_NZ the flags describe the order of the fractals, so True means as it stands."""
    if quantize_params or compress_index is not None or (alpha_num, beta_num) != (1, 1):
        unsupported("matmul with quantize_params, compress_index, alpha_num or beta_num")
    _refuse_offsets("matmul", attrs or {}, "offset_x", "offset_w")
    formats = [_matrix_format(format_a), _matrix_format(format_b)]
    usual = "FRACTAL_NZ" if "FRACTAL_NZ" in formats else "ND"
    formats.append(_matrix_format(format_out or usual))
    return apply("matmul", tensor_a, tensor_b, tensor_bias, canonical(dst_dtype),
                 bool(trans_a) == (format_a == "ND"), bool(trans_b) == (format_b == "ND"), *formats)


def _scaled(tensor: Any, factor: Any) -> Tensor:
    wide = require_tensor(tensor, "gemm").astype("float32")
    if isinstance(factor, Tensor):
        return elementwise.vmul(wide, factor.astype("float32"))
    return wide if factor is None else elementwise.vmuls(wide, factor)


def gemm(tensor_a: Any, tensor_b: Any, para_dict: Mapping[str, Any]) -> Tensor:
    """alpha x a x b + beta x c. Without the two factors, c is a bias."""
    _refuse_offsets("gemm", para_dict, "offset_a", "offset_b")
    keys = ("trans_a trans_b format_a format_b dst_dtype quantize_params format_out "
            "compress_index").split()
    options = {key: para_dict[key] for key in keys if para_dict.get(key) is not None}
    alpha, beta, addend = (para_dict.get(key) for key in ("alpha", "beta", "tensor_c"))
    if not any(isinstance(factor, Tensor) for factor in (alpha, beta)) and (
            alpha is None or beta is None or (alpha, beta) == (1, 1)):
        return matmul(tensor_a, tensor_b, tensor_bias=addend, **options)
    dtype, options["dst_dtype"] = options.get("dst_dtype", "float16"), "float32"
    total = _scaled(matmul(tensor_a, tensor_b, **options), alpha)
    if addend is not None:
        total = elementwise.vadd(total, _scaled(addend, beta))
    return total.astype(dtype)


def conv(data: Any, weight: Any, para_dict: Mapping[str, Any], optim_dict: Any = None,
         dsl_flag: bool = True) -> Tensor:
    """NC1HWC0 by FRACTAL_Z. The result is [N, C1, H * W, C0]."""
    if para_dict.get("group", 1) != 1 or (optim_dict or {}).get("c0_optim_flg"):
        unsupported("conv with groups or with C0 of 4")
    _refuse_offsets("conv", para_dict, "offset_x", "offset_w_tensor")

    def pair(key: str, default: int | None = None) -> list[Any]:
        values = [para_dict.get(f"{key}_{axis}", default) for axis in "hw"]
        if None in values:
            raise TbeError(f"conv needs {key}_h and {key}_w")
        return values

    pads = [side for pad in pair("pad", 0) for side in ([pad] * 2 if isinstance(pad, int) else pad)]
    is_integer = require_tensor(data, "conv").dtype == "int8"
    y = apply("conv", data, weight, para_dict.get("bias_tensor"),
              canonical(para_dict.get("res_dtype") or ("int32" if is_integer else "float16")),
              pair("filter"), pair("stride", 1), pair("dilate", 1), pads)
    batch, groups, rows, columns, lanes = y.extents
    return reshape(y, [batch, groups, rows * columns, lanes])


def _pooling_axis(size: int, window: int, stride: int, pads: Sequence[int], padding_mode: str,
                  is_caffe: bool, rounds_up: bool) -> tuple[int, list[int]]:
    """The number of outputs; and the window, stride, pads, and positions that a mean counts."""
    if is_caffe:
        before = pads[0]
        room = size + pads[0] + pads[1] - window
        outputs = (room + (stride - 1 if rounds_up else 0)) // stride + 1
        outputs -= any(pads) and (outputs - 1) * stride >= size + before
        counted = [-before, size + pads[1]]
    else:
        outputs = (size - (1 if padding_mode == "SAME" else window)) // stride + 1
        before = max((outputs - 1) * stride + window - size, 0) // 2
        counted = [0, size]
    if outputs < 1:
        raise TbeError(f"a window of {window} does not fit an axis of {size}")
    after = max((outputs - 1) * stride + window - size - before, 0)
    return outputs, [window, stride, before, after, *counted]


def pooling2d(tensor_in: Any, window: Sequence[int], stride: Sequence[int], pooling_mode: str,
              padding_mode: str = "SAME", pad: Sequence[int] = (0, 0, 0, 0),
              dilation: Sequence[int] = (1, 1), data_mode: int = 1, ceil_mode: int = 0,
              fusion_params: Any = None, impl_mode: Any = None) -> Tensor:
    x = require_tensor(tensor_in, "pooling2d")
    if x.ndim != 5 or pooling_mode not in ("MAX", "AVG", "GMP", "GAP"):
        raise TbeError("pooling2d takes NC1HWC0, and the mode MAX, AVG, GMP or GAP")
    if pooling_mode in ("GMP", "GAP"):
        reduce = reductions.reduce_max if pooling_mode == "GMP" else reductions.reduce_mean
        return reduce(x, [2, 3], True)
    if any(step != 1 for step in dilation):
        unsupported("pooling2d with dilation")
    (rows, down), (columns, across) = (
        _pooling_axis(x.extents[2 + axis], window[axis], stride[axis], pad[2 * axis:2 * axis + 2],
                      padding_mode, data_mode == 0, ceil_mode == 0) for axis in (0, 1))
    return Tensor("pooling", [x, "max" if pooling_mode == "MAX" else "mean", down, across],
                  [*x.extents[:2], rows, columns, x.extents[4]], x.dtype)
