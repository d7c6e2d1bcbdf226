"""TIK's calls for the cube: whole products from L1, and the instructions that those are made of."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from aicsim.tbe.dtypes import SUFFIXES, bits_of, bytes_of
from aicsim.tbe.errors import TbeError, unsupported
from aicsim.tbe.tik.core import require_tensors, smaller
from aicsim.tbe.tik.moves import MNEMONICS, Moves, converting
from aicsim.tbe.tik.program import BLOCK_BYTES
from aicsim.tbe.tik.values import Tensor, known

_FRACTAL_BYTES = 512
_ROWS = 16  # of a fractal

# Loads into L0A the fractals of A from (first row, rows, first column, columns), row by row.
_LoadLeft = Callable[[Tensor, int, int, Any, int], None]


def _fractals(count: Any, each: int = _ROWS) -> Any:
    return (count + each - 1) // each


def _constants(call: str, *counts: Any) -> list[int]:
    if None in map(known, counts):
        raise TbeError(f"{call} takes sizes that are known while building")
    return [known(count) or 0 for count in counts]


class Cube(Moves):
    _turn = 1  # the half of L0A and L0B that the last step of a product used

    # ---- Instructions

    def mmad(self, dst_fm: Tensor, src_fm: Tensor, src_filter: Tensor, matrix_m: Any, matrix_k: Any,
             matrix_n: Any, is_bias: Any, **options: Any) -> None:
        require_tensors("mmad", dst_fm, src_fm, src_filter, space=None)
        if used := [name for name, value in options.items() if value]:
            unsupported(f"mmad's {used[0]}")
        if bits_of(dst_fm.dtype) != 32:
            unsupported(f"mmad into {dst_fm.dtype}")
        self._call(f"mad.{SUFFIXES[src_fm.dtype]}", c=dst_fm, a=src_fm, b=src_filter, m=matrix_m,
                   k=matrix_k, n=matrix_n, init=is_bias == 0)

    def load2dv2(self, dst: Tensor, src: Tensor, start_index: Any, repeat_times: Any, dst_gap: Any,
                 src_stride: Any, sid: Any, if_transpose: bool = False,
                 addr_mode: Any = None) -> None:
        require_tensors("load2d", dst, src, space=None)
        self._call(f"load_{MNEMONICS[src.buffer.space]}_to_{MNEMONICS[dst.buffer.space]}",
                   *([("transpose", 1)] if if_transpose else []), dst=dst, src=src,
                   index=start_index, repeat=repeat_times, src_stride=src_stride,
                   dst_gap=0 if dst_gap is None else dst_gap, descending=addr_mode in (1, "dec"))

    def load2dv1(self, dst: Tensor, src: Tensor, index: Any, repeat_times: Any, src_stride: Any,
                 sid: Any, if_transpose: bool = False, addr_mode: Any = None) -> None:
        self.load2dv2(dst, src, index, repeat_times, 0, src_stride, sid, if_transpose, addr_mode)

    def _describe_map(self, src: Tensor, height: Any, width: Any, pads: Sequence[Any],
                      pad_value: Any) -> None:
        left, right, top, bottom = pads
        self._call("set_fmatrix", core="cube", value=(
            width + (height << 16) + (left << 32) + (right << 40) + (top << 48) + (bottom << 56)))
        bits = self._element(0 if pad_value is None else pad_value, src.dtype)
        self._call("set_padding", core="cube",
                   value=(bits & 0xFF) * 0x101 if bits_of(src.dtype) == 8 else bits)

    def load3dv1(self, dst: Tensor, src: Tensor, pad: Sequence[Any], l1_h: Any, l1_w: Any,
                 c1_index: Any, fetch_filter_w: Any, fetch_filter_h: Any, left_top_w: Any,
                 left_top_h: Any, stride_w: Any, stride_h: Any, filter_w: Any, filter_h: Any,
                 dilation_filter_w: Any, dilation_filter_h: Any, jump_offset: Any, repeat_mode: Any,
                 repeat_time: Any, _csize: int = 0, pad_value: Any = 0) -> None:
        require_tensors("load3dv1", dst, src, space=None)
        self._describe_map(src, l1_h, l1_w, pad, pad_value)
        to = "ub" if dst.buffer.space == "UB" else MNEMONICS[dst.buffer.space]
        name = f"img2col_cbuf_to_{to}.b{bits_of(src.dtype)}"
        if not self._program.target.runs(name):
            raise TbeError(f"{self._program.target.name} has no load3dv1")
        self._call(name, dst=dst, src=src, fetch_w=fetch_filter_w, fetch_h=fetch_filter_h,
                   left=left_top_w, top=left_top_h, c1=c1_index, stride_w=stride_w,
                   stride_h=stride_h, filter_w=filter_w, filter_h=filter_h,
                   dilation_w=dilation_filter_w, dilation_h=dilation_filter_h, jump=jump_offset,
                   mode=repeat_mode, repeat=repeat_time)

    def load3dv2(self, dst: Tensor, src: Tensor, pad_list: Sequence[Any], l1_h: Any, l1_w: Any,
                 channel_size: Any, k_extension: Any, m_extension: Any, k_start_pt: Any,
                 m_start_pt: Any, stride_w: Any, stride_h: Any, filter_w: Any, filter_h: Any,
                 dilation_filter_w: Any, dilation_filter_h: Any, en_transpose: bool = False,
                 en_small_k: bool = False, pad_value: Any = None) -> None:
        require_tensors("load3dv2", dst, src, space=None)
        self._describe_map(src, l1_h, l1_w, pad_list, pad_value)
        self._call(f"img2colv2_cbuf_to_{MNEMONICS[dst.buffer.space]}.b{bits_of(src.dtype)}",
                   dst=dst, src=src, step_k=k_extension, step_m=m_extension, pos_k=k_start_pt,
                   pos_m=m_start_pt, stride_w=stride_w, stride_h=stride_h, filter_w=filter_w,
                   filter_h=filter_h, dilation_w=dilation_filter_w, dilation_h=dilation_filter_h,
                   transpose=en_transpose, channels=channel_size)

    def broadcast_ub_to_l0c(self, dst: Tensor, src: Tensor, nburst: Any, burst_len: Any,
                            src_gap: Any = 0, dst_gap: Any = 0) -> None:
        self._call(converting("broadcast_ub_to_cc", dst, src), dst=dst, src=src, n_burst=nburst,
                   len_burst=burst_len, src_gap=src_gap, dst_gap=dst_gap)

    # ---- Whole products

    def _multiply(self, dst: Tensor, load_left: _LoadLeft, b: Tensor, m: int, k: int, n: int,
                  starts_afresh: Any) -> None:
        """In steps along k, of which one loads while the last multiplies if two fit."""
        depth = BLOCK_BYTES // bytes_of(b.dtype)
        m1, k1, n1 = _fractals(m), _fractals(k, depth), _fractals(n)
        room_a, room_b = (self._program.target.bytes_in(space) // _FRACTAL_BYTES
                          for space in ("L0A", "L0B"))
        rows = min(m1, room_a)
        fitting = min(room_a // m1, room_b // n1)
        step = min(max(fitting // 2, 1), k1)

        def add_step(first: Any, count: int, elements: int) -> None:
            self._turn = 1 - self._turn if fitting > 1 else 0

            def operand(space: str, fractals: int) -> Tensor:
                half = self._program.target.bytes_in(space) // 2
                return self.Tensor(b.dtype, [fractals * _ROWS * depth], f"local.{space}", space,
                                   start_addr=self._turn * half)

            right = operand("L0B", count * n1)
            self.load2dv1(right, b.advanced(first * (n1 * _ROWS * depth)), 0, count * n1, 1, 0)
            accumulates = (first > 0) | (starts_afresh == 0)
            for row in range(0, m1, rows):
                height = min(rows, m1 - row)
                left = operand("L0A", height * count)
                load_left(left, row, height, first, count)
                # The results have no pitch, so part of their rows can be had only by the column.
                columns = n1 if height == m1 else 1
                for column in range(0, n1, columns):
                    self.mmad(dst.advanced((column * m1 + row) * _ROWS * _ROWS), left,
                              right.advanced(column * _ROWS * depth), height * _ROWS, elements,
                              columns * _ROWS, accumulates)

        whole = k // (step * depth)
        with self.for_range(0, whole // 2) as pair:
            for index in (pair * 2, pair * 2 + 1):
                add_step(index * step, step, step * depth)
        if whole % 2:
            add_step((whole - 1) * step, step, step * depth)
        if rest := k - whole * step * depth:
            add_step(whole * step, _fractals(rest, depth), rest)

    def matmul(self, dst: Tensor, a: Tensor, b: Tensor, m: int, k: int, n: int,
               init_l1out: Any = True, bias: Any = None) -> None:
        """[K1, M, K0] by [K1, N, K0] into [N1, M, 16]."""
        require_tensors("matmul", a, b, space="L1")
        require_tensors("matmul", dst, space="L0C")
        if bias is not None:
            unsupported("matmul's bias", "give it to fixpipe")
        m, k, n = _constants("matmul", m, k, n)
        each = _FRACTAL_BYTES // bytes_of(a.dtype)

        def load_left(left: Tensor, row: int, rows: int, first: Any, count: int) -> None:
            start = a.advanced((first * _fractals(m) + row) * each)
            if count == 1:
                self.load2dv1(left, start, 0, rows, 1, 0)
                return
            with self._independent_range(rows) as index:
                self.load2dv1(left.advanced(index * (count * each)), start, index, count,
                              _fractals(m), 0)

        self._multiply(dst, load_left, b, m, k, n, init_l1out)

    def conv2d(self, dst: Tensor, feature_map: Tensor, weight: Tensor, fm_shape: Sequence[int],
               kernel_shape: Sequence[int], stride: Sequence[int], pad: Sequence[int],
               dilation: Sequence[int], pad_value: Any = 0, init_l1out: Any = True,
               bias: Any = None) -> None:
        """[C1, H, W, C0] by [C1, Kh, Kw, Cout, C0] into [Cout / 16, Ho * Wo, 16]."""
        require_tensors("conv2d", feature_map, weight, space="L1")
        require_tensors("conv2d", dst, space="L0C")
        c1, height, width, c0 = _constants("conv2d", *fm_shape)
        _, tall, wide, outputs, _ = _constants("conv2d", *kernel_shape)
        if bias is not None or c0 * bytes_of(weight.dtype) != BLOCK_BYTES:
            unsupported("conv2d with a bias, or with a C0 that is not 32 bytes")
        across = (width + pad[0] + pad[1] - (wide - 1) * dilation[1] - 1) // stride[1] + 1
        down = (height + pad[2] + pad[3] - (tall - 1) * dilation[0] - 1) // stride[0] + 1
        window = (stride[1], stride[0], wide, tall, dilation[1], dilation[0])

        def load_left(left: Tensor, row: int, rows: int, first: Any, count: int) -> None:
            if self._program.target.runs("img2colv2_cbuf_to_ca.b16"):
                self.load3dv2(left, feature_map, pad, height, width, c1 * c0, count * c0,
                              rows * _ROWS, first * c0, row * _ROWS, *window, pad_value=pad_value)
                return
            with self._independent_range(rows) as index:
                pixel = (index + row) * _ROWS
                self.load3dv1(left.advanced(index * (count * _ROWS * c0)), feature_map, pad, height,
                              width, first // (tall * wide), first % wide, first // wide % tall,
                              pixel % across * stride[1] - pad[0],
                              pixel // across * stride[0] - pad[2], *window, 1, 0, count,
                              pad_value=pad_value)

        self._multiply(dst, load_left, weight, down * across, c1 * tall * wide * c0, outputs,
                       init_l1out)

    def fixpipe(self, dst: Tensor, src: Tensor, cburst_num: int, burst_len: int, dst_stride: Any,
                src_stride: Any, extend_params: Mapping[str, Any] | None = None) -> None:
        require_tensors("fixpipe", dst, space="GM")
        require_tensors("fixpipe", src, space="L0C")
        options = {key: value for key, value in (extend_params or {}).items() if value is not None}
        for key in options.keys() - {"quantize_params", "relu", "bias", "element-wise-add"}:
            unsupported(f"fixpipe's '{key}'")
        scale = options.get("quantize_params", {}).get("mode_param")
        groups, blocks = _constants("fixpipe", cburst_num, burst_len)
        rows = blocks * BLOCK_BYTES // (_ROWS * bytes_of(src.dtype))
        src_pitch = (_fractals(rows) + src_stride) * _ROWS
        dst_pitch = rows * _ROWS * bytes_of(dst.dtype) // BLOCK_BYTES + dst_stride
        relu = bool(options.get("relu"))
        adds = "bias" in options or "element-wise-add" in options or isinstance(scale, Tensor)
        if not adds and not self._program.target.is_coupled:
            self._fix(dst, src, groups, rows, src_pitch, dst_pitch, scale, relu)
            return
        chunk = min(_fractals(rows), 16) * _ROWS
        chunks = _fractals(rows, chunk)
        with self.for_range(0, groups * chunks, thread_num=2) as index:
            group, first = index // chunks, index % chunks * chunk
            count = smaller(rows - first, chunk) if chunks > 1 else rows
            results = self._scratch(dst.dtype, chunk * _ROWS)
            source = src.advanced((group * src_pitch + first) * _ROWS)
            if adds:
                self._finish_in_ub(results, source, group, group * rows + first, count, options)
            else:
                self._from_results(results, source, 1, _fractals(count), 0, 0, scale, relu)
            place = group * dst_pitch * (BLOCK_BYTES // bytes_of(dst.dtype)) + first * _ROWS
            self.data_move(dst.advanced(place), results, 0, 1,
                           count * _ROWS * bytes_of(dst.dtype) // BLOCK_BYTES, 0, 0)

    def _finish_in_ub(self, results: Tensor, source: Tensor, group: Any, row: Any, rows: Any,
                      options: Mapping[str, Any]) -> None:
        """The additions, the scale and ReLU, for some rows of one group of columns."""
        def staged(tensor: Tensor, first: Any, count: Any, most: int) -> Tensor:
            copy = self._scratch(tensor.dtype, most * _ROWS)
            self.data_move(copy, tensor.advanced(first * _ROWS), 0, 1,
                           count * _ROWS * bytes_of(tensor.dtype) // BLOCK_BYTES, 0, 0)
            return copy

        def with_each_row(family: str, tensor: Tensor, line: Tensor) -> None:
            for half in (0, 8):
                getattr(self, family)(64, tensor[half], tensor[half], line[half], repeats // 2,
                                      2, 2, 0, 16, 16, 0)

        most = results.size // _ROWS
        repeats = _fractals(rows) * 4
        sums = self._scratch(source.dtype, results.size)
        self._from_results(sums, source, 1, _fractals(rows), 0, 0)
        if "bias" in options:
            with_each_row("vadd", sums, staged(options["bias"], group, 1, 1))
        if "element-wise-add" in options:
            getattr(self, "vec_add")(64, sums, sums, staged(options["element-wise-add"], row, rows,
                                                            most), repeats, 8, 8, 8)
        scale = options.get("quantize_params", {}).get("mode_param")
        if isinstance(scale, Tensor):
            scales, reals = self._scratch("float32", _ROWS), sums.reinterpret_cast_to("float32")
            self.vec_conv(_ROWS, "", scales, staged(scale, 0, 1, 1), 1, 8, 4)
            self.vec_conv(64, "", reals, sums, repeats, 8, 8)
            with_each_row("vmul", reals, scales)
            sums, scale = reals, None
        if options.get("relu"):
            getattr(self, "vmax")(64, sums, sums, self._filled_block(sums.dtype, 0), repeats, 1, 1,
                                  0, 8, 8, 0)
        if results.dtype == sums.dtype:
            self.data_move(results, sums, 0, 1, repeats * 8, 0, 0)
        else:
            self.vec_conv(64, "", results, sums, repeats, 4, 8, scale)
