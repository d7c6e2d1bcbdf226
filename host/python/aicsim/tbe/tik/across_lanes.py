"""TIK's reductions, transposes, gathers and sorts."""

from collections.abc import Callable, Sequence
from typing import Any

from aicsim.tbe.dtypes import bits_of, bytes_of
from aicsim.tbe.errors import TbeError, unsupported
from aicsim.tbe.tik.core import require_tensors, smaller
from aicsim.tbe.tik.program import BLOCK_BYTES, Reach
from aicsim.tbe.tik.values import Expr, Scalar, Tensor, combine, known
from aicsim.tbe.tik.vector import Vector, lanes_of

_MOST_REPEATS = 255
_MOST_REDUCED_REPEATS = 4095


def _even_lanes(count: Any) -> list[Any]:
    """The mask of every other lane of the first `count`."""
    def word(lanes: Any) -> Any:
        pairs = combine("max", combine("min", Expr(lanes, "int64"), 64), 0) // 2
        return ((1 << pairs << pairs) - 1) & 0x5555555555555555

    return [word(count - 64), word(count)]


def _reduction(family: str) -> Callable[..., None]:
    def method(self: "AcrossLanes", mask: Any, dst: Tensor, src: Tensor, repeat_times: Any,
               dst_rep_stride: Any, src_blk_stride: Any, src_rep_stride: Any, stride_unit: int = 0,
               index_low: bool = False) -> None:
        if known(stride_unit) != 0:
            unsupported("a stride_unit other than 0")
        name = self._typed(family, dst, src)
        self._set_mask(mask, lanes_of(src))
        self._call(name, *([("order", 1)] if index_low else []), dst=dst, src=src,
                   repeat=repeat_times, dst_rep=dst_rep_stride, src_blk=src_blk_stride,
                   src_rep=src_rep_stride)

    return method


class AcrossLanes(Vector):
    vcadd, vcmax, vcmin, vcgadd, vcgmax, vcgmin, vcpadd = map(
        _reduction, ("vcadd", "vcmax", "vcmin", "vcgadd", "vcgmax", "vcgmin", "vcpadd"))

    def vec_cpadd(self, mask: Any, dst: Tensor, src: Tensor, repeat_times: Any, dst_rep_stride: Any,
                  src_rep_stride: Any) -> None:
        self.vcpadd(mask, dst, src, repeat_times, dst_rep_stride, 1, src_rep_stride)

    def _reduce_repeats(self, family: str, mask: Any, dst: Tensor, src: Tensor, repeats: Any,
                        stride: Any) -> None:
        """A result for each repeat, one after another, however many there are."""
        width = 1 if family == "vcadd" else 2
        step = stride * (BLOCK_BYTES // bytes_of(src.dtype))
        with self.for_range(0, (repeats + _MOST_REPEATS - 1) // _MOST_REPEATS) as chunk:
            first = chunk * _MOST_REPEATS
            getattr(self, family)(mask, dst.advanced(first * width), src.advanced(first * step),
                                  smaller(repeats - first, _MOST_REPEATS), 1, 1, stride)

    def _reduce_results(self, family: str, results: Tensor, count: Any) -> list[Tensor]:
        """Reduces them again until one is left, and returns each round's."""
        width = 1 if family == "vcadd" else 2
        lanes = lanes_of(results)
        each = lanes // width
        rounds = [results]
        most = known(count) or _MOST_REDUCED_REPEATS

        def mask_for(items: Any) -> Any:
            return items if width == 1 else _even_lanes(items * 2)

        while most > 1:
            most = -(-most // each)
            fewer = self._scratch(results.dtype, most * width)
            self._reduce_repeats(family, mask_for(each), fewer, rounds[-1], count // each, 8)
            with self.if_scope(count % each > 0):
                getattr(self, family)(mask_for(count % each), fewer.advanced(count // each * width),
                                      rounds[-1].advanced(count // each * lanes), 1, 1, 1, 8)
            count = (count + each - 1) // each
            rounds.append(fewer)
        return rounds

    def vec_reduce_add(self, mask: Any, dst: Tensor, src: Tensor, work_tensor: Tensor,
                       repeat_times: Any, src_rep_stride: Any) -> None:
        if known(repeat_times) == 1:
            self.vcadd(mask, dst, src, 1, 1, 1, src_rep_stride)
            return
        self._reduce_repeats("vcadd", mask, work_tensor, src, repeat_times, src_rep_stride)
        self.vcadd(1, dst, self._reduce_results("vcadd", work_tensor, repeat_times)[-1], 1, 1, 1, 8)

    def _reduce_extreme(self, family: str, mask: Any, dst: Tensor, src: Tensor, work: Tensor,
                        repeats: Any, stride: Any, with_index: bool) -> None:
        self._reduce_repeats(family, mask, work, src, repeats, stride)
        rounds = self._reduce_results(family, work, repeats)
        if with_index:
            unsigned = f"uint{bits_of(src.dtype)}"
            lanes = [results.reinterpret_cast_to(unsigned).flatten() for results in rounds]
            place = self.Scalar(init_value=0)
            for later in reversed(lanes[1:]):
                place.set_as(place * (lanes_of(src) // 2) + later[place * 2 + 1] // 2)
            place.set_as(place * stride * (BLOCK_BYTES // bytes_of(src.dtype))
                         + lanes[0][place * 2 + 1])
            dst.reinterpret_cast_to(unsigned).set_as(place, 1)
        dst.set_as(rounds[-1])

    def vec_reduce_max(self, mask: Any, dst: Tensor, src: Tensor, work_tensor: Tensor,
                       repeat_times: Any, src_rep_stride: Any, cal_index: bool = False) -> None:
        self._reduce_extreme("vcmax", mask, dst, src, work_tensor, repeat_times, src_rep_stride,
                             cal_index)

    def vec_reduce_min(self, mask: Any, dst: Tensor, src: Tensor, work_tensor: Tensor,
                       repeat_times: Any, src_rep_stride: Any, cal_index: bool = False) -> None:
        self._reduce_extreme("vcmin", mask, dst, src, work_tensor, repeat_times, src_rep_stride,
                             cal_index)

    # ---- Transposes

    def vtranspose(self, dst: Tensor, src: Tensor) -> None:
        require_tensors("vtranspose", dst, src)
        if bits_of(dst.dtype) != 16 or bits_of(src.dtype) != 16:
            raise TbeError("vtranspose takes 16-bit elements")
        self._call("vtranspose.b16", reach=Reach(512, ()), dst=dst, src=src)

    def vec_trans(self, dst: Tensor, src: Tensor, repeat_times: Any, dst_rep_stride: Any,
                  src_rep_stride: Any) -> None:
        with self.for_range(0, repeat_times) as repeat:
            self.vtranspose(dst.advanced(repeat * (dst_rep_stride * 256)),
                            src.advanced(repeat * (src_rep_stride * 256)))

    def vnchwconv(self, dst_high_half: bool, src_high_half: bool, dst_list: Sequence[Tensor],
                  src_list: Sequence[Tensor], repeat_times: Any, dst_rep_stride: Any,
                  src_rep_stride: Any, name: str | None = None) -> None:
        if len(dst_list) != 16 or len(src_list) != 16:
            raise TbeError("vnchwconv takes 16 destination blocks and 16 source blocks")
        blocks = [*dst_list, *src_list]
        require_tensors("vnchwconv", *blocks)
        for register in range(4):
            self._call("set_va_reg_sb", *((f"a{index}", blocks[register * 8 + index])
                                          for index in range(8)), va=register)
        bits = bits_of(blocks[0].dtype)
        halves = [("dst_high", dst_high_half), ("src_high", src_high_half)] if bits == 8 else []
        touched = {(role, block.buffer): block for role, some in
                   (("writes", dst_list), ("reads", src_list)) for block in some}
        self._call(f"scatter_vnchwconv_b{bits}", *halves,
                   *((role, block) for (role, _), block in touched.items()), dst_va=0, src_va=2,
                   repeat=repeat_times, dst_rep=dst_rep_stride, src_rep=src_rep_stride)

    vec_trans_scatter = vnchwconv

    # ---- Gathers and sorts

    def vreducev2(self, mask: Any, dst: Tensor, src0: Tensor, src1_pattern: Any, repeat_times: Any,
                  src0_blk_stride: Any, src0_rep_stride: Any, src1_rep_stride: Any,
                  rsvd_scalar: Scalar | None = None, mask_mode: str = "normal") -> None:
        require_tensors("vreduce", dst, src0)
        self._set_mask(mask if mask_mode == "counter" else lanes_of(src0), 128, mask_mode)
        self._call(f"vreducev2.b{bits_of(dst.dtype)}",
                   ("src1" if isinstance(src1_pattern, Tensor) else "pattern", src1_pattern),
                   dst=dst, src0=src0, repeat=repeat_times, src0_blk=src0_blk_stride,
                   src0_rep=src0_rep_stride, src1_rep=src1_rep_stride)
        if rsvd_scalar is not None:
            rsvd_scalar.set_as(self._read_register("get_rsvd_cnt"))

    def vreduce(self, mask: Any, dst: Tensor, src0: Tensor, src1_pattern: Any, repeat_times: Any,
                src0_blk_stride: Any, src0_rep_stride: Any, src1_rep_stride: Any,
                stride_unit: int = 0, rsvd_scalar: Scalar | None = None,
                mask_mode: str = "normal") -> None:
        self.vreducev2(mask, dst, src0, src1_pattern, 1 if mask_mode == "counter" else repeat_times,
                       src0_blk_stride, src0_rep_stride, src1_rep_stride, rsvd_scalar, mask_mode)

    def vgather(self, mask: Any, dst: Tensor, src: Tensor, src_offset: Tensor, repeat_times: Any,
                dst_rep_stride: Any, base_addr: Any = 0, stride_unit: int = 0,
                mask_mode: str = "normal") -> None:
        require_tensors("vgather", dst, src, src_offset)
        self._set_mask(mask, lanes_of(dst), mask_mode)
        self._call(f"vgather.b{bits_of(dst.dtype)}", dst=dst, offsets=src_offset,
                   base=src.reinterpret_cast_to("uint8").advanced(base_addr),
                   dst_rep=dst_rep_stride, repeat=repeat_times)

    def vgatherb(self, dst: Tensor, src: Tensor, src_offsets: Tensor, repeat_times: Any,
                 dst_blk_stride: Any, dst_rep_stride: Any) -> None:
        require_tensors("vgatherb", dst, src, src_offsets)
        if src_offsets.dtype not in ("int32", "uint32"):
            raise TbeError(f"vgatherb's offsets are int32 or uint32, not {src_offsets.dtype}")
        self._set_mask(128, 128)
        self._call("vgatherb.b16", dst=dst, offsets=src_offsets, base=src, dst_rep=dst_rep_stride,
                   dst_blk=dst_blk_stride, repeat=repeat_times)

    def vbcb(self, dst: Tensor, src: Tensor, repeat_times: Any, dst_blk_stride: Any,
             dst_rep_stride: Any) -> None:
        require_tensors("vbcb", dst, src)
        if bits_of(dst.dtype) not in (16, 32) or src.dtype != dst.dtype:
            raise TbeError("vbcb takes 16-bit or 32-bit tensors of one type, not "
                           f"{src.dtype} and {dst.dtype}")
        self._set_mask(128, 128)
        self._call(f"vbrcb.b{bits_of(dst.dtype)}", dst=dst, src=src, dst_blk=dst_blk_stride,
                   dst_rep=dst_rep_stride, repeat=repeat_times)

    def vsort32(self, dst: Tensor, src0: Tensor, src1: Tensor, repeat_times: Any) -> None:
        require_tensors("vsort32", dst, src0, src1)
        if src1.dtype not in ("int32", "uint32"):
            raise TbeError(f"vsort32's indices are uint32, not {src1.dtype}")
        self._call(self._typed("vbitsort", dst, src0), dst=dst, src0=src0, src1=src1,
                   repeat=repeat_times)

    def vmrgsort(self, dst: Tensor, src_list: Sequence[Tensor], element_count_list: Any,
                 if_exhausted_suspension: bool, repeat_times: Any = 1,
                 vms4_sr_scalar_array: Any = None) -> None:
        if not 2 <= len(src_list) <= 4:
            raise TbeError(f"vmrgsort takes two to four lists, not {len(src_list)}")
        if not isinstance(element_count_list, (list, tuple)):
            element_count_list = [element_count_list] * len(src_list)
        if len(element_count_list) < len(src_list):
            raise TbeError(f"vmrgsort has {len(src_list)} lists, but {len(element_count_list)} "
                           "counts")
        lists = list(enumerate(zip(src_list, element_count_list)))
        self._call(self._typed("vmrgsort4", dst, *src_list),
                   *((f"src{index}", source) for index, (source, _) in lists),
                   *((f"len{index}", count) for index, (_, count) in lists), dst=dst,
                   repeat=repeat_times, stop_when_exhausted=if_exhausted_suspension,
                   valid_bits=(1 << len(lists)) - 1)
        if vms4_sr_scalar_array is not None:
            counts = self._read_register("get_vms4_sr")
            for index, _ in lists:
                vms4_sr_scalar_array[index].set_as(counts >> 16 * index & 0xFFFF)
