"""TIK's vector calls that work lane by lane. A `vec_` form has block strides of 1."""

from collections.abc import Callable, Sequence
from typing import Any

from aicsim.tbe.dtypes import SUFFIXES, bits_of, bytes_of
from aicsim.tbe.errors import TbeError, unsupported
from aicsim.tbe.tik.core import Core, require_tensors, rounding_letter
from aicsim.tbe.tik.program import BLOCK_BYTES, REPEAT_BYTES, Reach
from aicsim.tbe.tik.values import Tensor, integer_term, known

_Method = Callable[..., Any]
_CONDITIONS = ("lt", "le", "gt", "ge", "eq", "ne")


def lanes_of(*tensors: Tensor) -> int:
    return REPEAT_BYTES // max(bytes_of(tensor.dtype) for tensor in tensors)


class CompareMask:
    """What `vcmp_*` returns. The bits are in the CMPMASK register."""


class Vector(Core):
    def _set_mask(self, mask: Any, lanes: int, mask_mode: str = "normal") -> None:
        if mask_mode == "counter":
            self._call("set_mask_count", core="vector")
            self._call("set_vector_mask", core="vector", high=0, low=mask)
        elif isinstance(mask, (list, tuple)):
            if len(mask) != 2:
                raise TbeError("a mask of bits is [high, low]")
            self._call("set_mask_norm", core="vector")
            self._call("set_vector_mask", core="vector", high=mask[0], low=mask[1])
        else:
            if not 0 <= (known(mask) or 0) <= lanes and not self._program.branch_depth:
                raise TbeError(f"the mask is {mask}, but a repeat has {lanes} lanes here")
            self._program.add("mask_lanes", value=integer_term(self._program, mask)).core = "vector"

    def _typed(self, family: str, dst: Tensor, *sources: Tensor) -> str:
        require_tensors(family, dst, *sources)
        types = [tensor.dtype for tensor in (*sources, dst)]
        suffix = SUFFIXES[dst.dtype]
        if family in ("vmla", "vaxpy") and set(types[:-1]) == {"float16"} and suffix == "f32":
            suffix = "f162f32"
        elif len(set(types)) > 1:
            raise TbeError(f"{family} takes tensors of one type, not {', '.join(types)}")
        if not self._program.target.runs(name := f"{family}.{suffix}"):
            raise TbeError(f"{self._program.target.name} has no {family} for {dst.dtype}")
        return name

    def _lanewise(self, instruction: str, mask: Any, tensors: dict[str, Tensor], repeat: Any,
                  block_strides: Sequence[Any], repeat_strides: Sequence[Any], stride_unit: int = 0,
                  mask_mode: str = "normal", **others: Any) -> None:
        if known(stride_unit) != 0:
            unsupported("a stride_unit other than 0")
        dst = tensors["dst"]
        self._set_mask(mask, lanes_of(*tensors.values()), mask_mode)
        blocks = list(block_strides)
        if known(blocks[0]) == 0 and (len(tensors) == 1 or (len(tensors) == 2 and not others)):
            blocks[0] = 1  # as TIK has it for a fill and for a function of one tensor
        counts = [known(each) for each in (mask, blocks[0], repeat, repeat_strides[0])]
        reach = None
        if mask_mode == "normal" and None not in counts:
            lanes, block, repeats, step = (count or 0 for count in counts)
            used = -(-lanes * bits_of(dst.dtype) // (8 * BLOCK_BYTES))
            reach = Reach(BLOCK_BYTES, ((used, block * BLOCK_BYTES), (repeats, step * BLOCK_BYTES)))
        self._call(instruction, core="vector", reach=reach, **tensors, **others,
                   repeat=1 if mask_mode == "counter" else repeat,
                   **{f"{name}_blk": stride for name, stride in zip(tensors, blocks)},
                   **{f"{name}_rep": stride for name, stride in zip(tensors, repeat_strides)})

    def vector_dup(self, mask: Any, dst: Tensor, scalar: Any, repeat_times: Any,
                   dst_blk_stride: Any, dst_rep_stride: Any, stride_unit: int = 0,
                   mask_mode: str = "normal") -> None:
        self._lanewise(self._typed("vector_dup", dst), mask, {"dst": dst}, repeat_times,
                       [dst_blk_stride], [dst_rep_stride], stride_unit, mask_mode,
                       scalar=self._element(scalar, dst.dtype))

    def vec_dup(self, mask: Any, dst: Tensor, scalar: Any, repeat_times: Any,
                dst_rep_stride: Any) -> None:
        self.vector_dup(mask, dst, scalar, repeat_times, 1, dst_rep_stride)

    def vconv(self, mask: Any, round_mode: str, dst: Tensor, src: Tensor, repeat_times: Any,
              dst_blk_stride: Any, src_blk_stride: Any, dst_rep_stride: Any, src_rep_stride: Any,
              deqscale: Any = None, ldst_high_half: bool = False, stride_unit: int = 0) -> None:
        require_tensors("vconv", dst, src)
        letter = rounding_letter(round_mode)
        plain = f"vconv_{SUFFIXES[src.dtype]}2{SUFFIXES[dst.dtype]}"
        choices = [plain + letter, *([plain, plain + "r"] if letter in "r" else [])]
        if (src.dtype, dst.dtype) == ("int32", "float16"):
            self._call("set_deqscale", core="vector",
                       value=self._element(1 if deqscale is None else deqscale, "float16"))
            choices = ["vconv_deq"]
        elif deqscale is not None and src.dtype == "int16" and bytes_of(dst.dtype) == 1:
            unsupported("vconv from int16 with a deqscale")
        name = next(filter(self._program.target.runs, choices), None)
        if name is None:
            raise TbeError(f"{self._program.target.name} has no vconv from {src.dtype} to "
                           f"{dst.dtype} with the rounding {round_mode!r}")
        self._lanewise(name, mask, {"dst": dst, "src": src}, repeat_times,
                       [dst_blk_stride, src_blk_stride], [dst_rep_stride, src_rep_stride],
                       stride_unit)

    def vec_conv(self, mask: Any, round_mode: str, dst: Tensor, src: Tensor, repeat_times: Any,
                 dst_rep_stride: Any, src_rep_stride: Any, deqscale: Any = None,
                 ldst_high_half: bool = False) -> None:
        self.vconv(mask, round_mode, dst, src, repeat_times, 1, 1, dst_rep_stride, src_rep_stride,
                   deqscale, ldst_high_half)

    def vcbd(self, mask: Any, dst: Tensor, src: Tensor, *strides: Any, **named: Any) -> None:
        self.vconv(mask, "", dst, src, *strides, **named)

    def vcopy(self, mask: Any, dst: Tensor, src: Tensor, repeat_times: Any, dst_blk_stride: Any,
              src_blk_stride: Any, dst_rep_stride: Any, src_rep_stride: Any,
              mask_mode: str = "normal") -> None:
        require_tensors("vcopy", dst, src)
        self._lanewise(f"vcopy.b{bits_of(dst.dtype)}", mask, {"dst": dst, "src": src}, repeat_times,
                       [dst_blk_stride, src_blk_stride], [dst_rep_stride, src_rep_stride], 0,
                       mask_mode)

    def vshr(self, mask: Any, dst: Tensor, src: Tensor, scalar: Any, repeat_times: Any,
             dst_blk_stride: Any, src_blk_stride: Any, dst_rep_stride: Any, src_rep_stride: Any,
             stride_unit: int = 0, round_en: bool = False, mask_mode: str = "normal") -> None:
        self._lanewise(self._typed("vshr", dst, src), mask, {"dst": dst, "src": src}, repeat_times,
                       [dst_blk_stride, src_blk_stride], [dst_rep_stride, src_rep_stride],
                       stride_unit, mask_mode, scalar=scalar, round=round_en)

    # ---- Selection

    def mov_tensor_to_cmpmask(self, src: Tensor) -> CompareMask:
        require_tensors("mov_tensor_to_cmpmask", src)
        self._call("set_cmpmask", src=src)
        return CompareMask()

    def mov_cmpmask_to_tensor(self, dst: Tensor, src_cmpmask: CompareMask) -> None:
        require_tensors("mov_cmpmask_to_tensor", dst)
        self._call("get_cmpmask", dst=dst)

    def _filled_block(self, dtype: str, value: Any) -> Tensor:
        block = self._scratch(dtype, BLOCK_BYTES // bytes_of(dtype))
        self.vector_dup(block.size, block, value, 1, 1, 8)
        return block

    def vsel(self, mask: Any, mode: int, dst: Tensor, sel: Any, src0: Tensor, src1: Any,
             repeat_times: Any, dst_blk_stride: Any, src0_blk_stride: Any, src1_blk_stride: Any,
             dst_rep_stride: Any = 0, src0_rep_stride: Any = 0, src1_rep_stride: Any = 0) -> None:
        name = self._typed("vsel", dst, src0, *([] if mode == 1 else [src1]))
        target = self._program.target
        if mode != 0 and not target.vector.selects_from_stream:
            raise TbeError(f"{target.name} has only mode 0 of vsel")
        others = {}
        if mode == 0 and isinstance(sel, Tensor):
            self.mov_tensor_to_cmpmask(sel)
        elif mode == 1:
            self.mov_tensor_to_cmpmask(self._filled_block(dst.dtype, src1))
            src1 = sel.reinterpret_cast_to(dst.dtype)
        elif mode == 2:
            pointer = self._scratch("uint32", 8)
            self._set_mask(8, 64)
            self._call("vector_dup.u32", dst=pointer, scalar=sel)
            self.mov_tensor_to_cmpmask(pointer)
            others = {"reads": sel}
        self._lanewise(name, mask, {"dst": dst, "src0": src0, "src1": src1}, repeat_times,
                       [dst_blk_stride, src0_blk_stride, src1_blk_stride],
                       [dst_rep_stride, src0_rep_stride, src1_rep_stride], 0, "normal", mode=mode,
                       **others)

    def vec_sel(self, mask: Any, mode: int, dst: Tensor, sel: Any, src0: Tensor, src1: Any,
                repeat_times: Any, dst_rep_stride: Any = 0, src0_rep_stride: Any = 0,
                src1_rep_stride: Any = 0) -> None:
        self.vsel(mask, mode, dst, sel, src0, src1, repeat_times, 1, 1, 1, dst_rep_stride,
                  src0_rep_stride, src1_rep_stride)

    # ---- Full precision, for which these need no work tensor

    def vec_rec_high_preci(self, mask: Any, dst: Tensor, src: Tensor, work_tensor: Tensor,
                           repeat_times: Any, dst_rep_stride: Any, src_rep_stride: Any) -> None:
        self._lanewise(self._typed("vdiv", dst, src), mask,
                       {"dst": dst, "src0": self._filled_block(dst.dtype, 1), "src1": src},
                       repeat_times, [1, 0, 1], [dst_rep_stride, 0, src_rep_stride])

    def vec_rsqrt_high_preci(self, mask: Any, dst: Tensor, src: Tensor, work_tensor: Tensor,
                             repeat_times: Any, dst_rep_stride: Any, src_rep_stride: Any) -> None:
        self._unary("vsqrt", mask, dst, src, repeat_times, dst_rep_stride, src_rep_stride)
        self.vec_rec_high_preci(mask, dst, dst, work_tensor, repeat_times, dst_rep_stride,
                                dst_rep_stride)

    def vec_ln_high_preci(self, mask: Any, dst: Tensor, src: Tensor, work_tensor: Tensor,
                          repeat_times: Any, dst_rep_stride: Any, src_rep_stride: Any) -> None:
        self._unary("vln", mask, dst, src, repeat_times, dst_rep_stride, src_rep_stride)

    def vec_expm1_high_preci(self, mask: Any, dst: Tensor, src: Tensor, work_tensor: Tensor,
                             repeat_times: Any, dst_rep_stride: Any, src_rep_stride: Any) -> None:
        self._typed("vexp", dst, src)
        if dst.dtype != "float16":
            raise TbeError("vec_expm1_high_preci takes float16")
        with self.for_range(0, repeat_times) as repeat:
            wide, narrow = self._scratch("float32", 128), self._scratch("float16", 128)
            self.vec_conv(64, "", wide, src.advanced(repeat * src_rep_stride * 16), 2, 8, 4)
            self._unary("vexp", 64, wide, wide, 2, 8, 8)
            self._with_scalar("vadds", 64, wide, wide, -1, 2, 8, 8)
            self.vec_conv(64, "", narrow, wide, 2, 4, 8)
            self._with_scalar("vmuls", mask, dst.advanced(repeat * dst_rep_stride * 16), narrow, 1,
                              1, 8, 8)

    # ---- For calls that are made of others

    def _unary(self, family: str, mask: Any, dst: Tensor, src: Tensor, repeats: Any,
               *strides: Any) -> None:
        getattr(self, family)(mask, dst, src, repeats, 1, 1, *strides)

    def _with_scalar(self, family: str, mask: Any, dst: Tensor, src: Tensor, scalar: Any,
                     repeats: Any, *strides: Any) -> None:
        getattr(self, family)(mask, dst, src, scalar, repeats, 1, 1, *strides)


def _unary(family: str) -> tuple[_Method, _Method]:
    def full(self: Vector, mask: Any, dst: Tensor, src: Tensor, repeat_times: Any,
             dst_blk_stride: Any, src_blk_stride: Any, dst_rep_stride: Any, src_rep_stride: Any,
             stride_unit: int = 0) -> None:
        self._lanewise(self._typed(family, dst, src), mask, {"dst": dst, "src": src}, repeat_times,
                       [dst_blk_stride, src_blk_stride], [dst_rep_stride, src_rep_stride],
                       stride_unit)

    def short(self: Vector, mask: Any, dst: Tensor, src: Tensor, repeat_times: Any,
              dst_rep_stride: Any, src_rep_stride: Any) -> None:
        full(self, mask, dst, src, repeat_times, 1, 1, dst_rep_stride, src_rep_stride)

    return full, short


def _with_scalar(family: str) -> tuple[_Method, _Method]:
    def full(self: Vector, mask: Any, dst: Tensor, src: Tensor, scalar: Any, repeat_times: Any,
             dst_blk_stride: Any, src_blk_stride: Any, dst_rep_stride: Any, src_rep_stride: Any,
             stride_unit: int = 0, mask_mode: str = "normal") -> None:
        name = self._typed(family, dst, src)
        self._lanewise(name, mask, {"dst": dst, "src": src}, repeat_times,
                       [dst_blk_stride, src_blk_stride], [dst_rep_stride, src_rep_stride],
                       stride_unit, mask_mode, scalar=self._element(scalar, src.dtype))

    def short(self: Vector, mask: Any, dst: Tensor, src: Tensor, scalar: Any, repeat_times: Any,
              dst_rep_stride: Any, src_rep_stride: Any, mask_mode: str = "normal") -> None:
        full(self, mask, dst, src, scalar, repeat_times, 1, 1, dst_rep_stride, src_rep_stride, 0,
             mask_mode)

    return full, short


def _binary(family: str) -> tuple[_Method, _Method]:
    def full(self: Vector, mask: Any, dst: Tensor, src0: Tensor, src1: Tensor, repeat_times: Any,
             dst_blk_stride: Any, src0_blk_stride: Any, src1_blk_stride: Any, dst_rep_stride: Any,
             src0_rep_stride: Any, src1_rep_stride: Any, stride_unit: int = 0) -> None:
        require_tensors(family, dst, src0, src1)
        converts = family == "vmulconv" or (family in ("vaddrelu", "vsubrelu")
                                            and dst.dtype != src0.dtype)
        name = (f"{family.removesuffix('conv')}conv_{SUFFIXES[src0.dtype]}2{SUFFIXES[dst.dtype]}"
                if converts else self._typed(family, dst, src0, src1))
        self._lanewise(name, mask, {"dst": dst, "src0": src0, "src1": src1}, repeat_times,
                       [dst_blk_stride, src0_blk_stride, src1_blk_stride],
                       [dst_rep_stride, src0_rep_stride, src1_rep_stride], stride_unit)

    def short(self: Vector, mask: Any, dst: Tensor, src0: Tensor, src1: Tensor, repeat_times: Any,
              dst_rep_stride: Any, src0_rep_stride: Any, src1_rep_stride: Any) -> None:
        full(self, mask, dst, src0, src1, repeat_times, 1, 1, 1, dst_rep_stride, src0_rep_stride,
             src1_rep_stride)

    return full, short


def _comparisons(condition: str) -> dict[str, _Method]:
    def to_register(self: Vector, mask: Any, src0: Tensor, src1: Tensor, src0_stride: Any,
                    src1_stride: Any) -> CompareMask:
        name = self._typed(f"vcmp_{condition}", src0, src1)
        self._set_mask(mask, lanes_of(src0))
        self._call(name, src0=src0, src1=src1, src0_blk=src0_stride, src1_blk=src1_stride)
        return CompareMask()

    def full(self: Vector, dst: Tensor, src0: Tensor, src1: Tensor, repeat_times: Any,
             src0_blk_stride: Any, src1_blk_stride: Any, src0_rep_stride: Any,
             src1_rep_stride: Any) -> None:
        name = self._typed(f"vcmpv_{condition}", src0, src1)
        self._set_mask(lanes_of(src0), lanes_of(src0))
        self._call(name, dst=dst, src0=src0, src1=src1, repeat=repeat_times,
                   src0_blk=src0_blk_stride, src1_blk=src1_blk_stride, src0_rep=src0_rep_stride,
                   src1_rep=src1_rep_stride)

    def short(self: Vector, dst: Tensor, src0: Tensor, src1: Tensor, repeat_times: Any,
              src0_rep_stride: Any, src1_rep_stride: Any) -> None:
        full(self, dst, src0, src1, repeat_times, 1, 1, src0_rep_stride, src1_rep_stride)

    def with_scalar(self: Vector, dst: Tensor, src: Tensor, scalar: Any, repeat_times: Any,
                    src_blk_stride: Any, src_rep_stride: Any) -> None:
        name = self._typed(f"vcmpvs_{condition}", src)
        self._set_mask(lanes_of(src), lanes_of(src))
        self._call(name, dst=dst, src=src, scalar=self._element(scalar, src.dtype),
                   repeat=repeat_times, src_blk=src_blk_stride, src_rep=src_rep_stride)

    return {"vcmp": to_register, "vcmpv": full, "vec_cmpv": short, "vcmpvs": with_scalar}


for _make, _names in (
        (_unary, "abs exp ln not rec relu rsqrt sqrt"),
        (_with_scalar, "adds muls maxs mins lrelu axpy shl"),
        (_binary, "add sub mul div max min and or mla madd maddrelu addrelu subrelu mulconv")):
    for _name in _names.split():
        for _prefix, _method in zip(("v", "vec_"), _make(f"v{_name}")):
            setattr(Vector, _prefix + _name, _method)
for _condition in _CONDITIONS:
    for _prefix, _method in _comparisons(_condition).items():
        setattr(Vector, f"{_prefix}_{_condition}", _method)
