"""TIK's moves between buffers."""

from typing import Any

from aicsim.tbe.dtypes import SUFFIXES, bits_of, bytes_of
from aicsim.tbe.errors import TbeError, unsupported
from aicsim.tbe.tik.across_lanes import AcrossLanes
from aicsim.tbe.tik.core import require_tensors
from aicsim.tbe.tik.program import BLOCK_BYTES, BLOCK_INDEX, Reach
from aicsim.tbe.tik.values import Expr, Tensor, Variable, known

MNEMONICS = {"GM": "gm", "UB": "ubuf", "L1": "cbuf", "L0A": "ca", "L0B": "cb", "L0C": "cc"}
_BURST_PATHS = {("GM", "UB"), ("UB", "GM"), ("UB", "UB"), ("GM", "L1"), ("L1", "GM"), ("L1", "UB"),
                ("UB", "L1")}
# Whether each has ReLU. The conversion itself follows from the tensors' types.
_CONVERSION_MODES = {0: False, 1: False, 2: True, 4: False, 5: True}
_ATOMIC_TYPES = ("float32", "float16", "int16", "int32", "int8", "bfloat16")


def converting(instruction: str, dst: Tensor, src: Tensor) -> str:
    types = dict.fromkeys(SUFFIXES[tensor.dtype] for tensor in (src, dst))
    return f"{instruction}.{'2'.join(types)}"


class Moves(AcrossLanes):
    def _bridge(self, like: Tensor) -> Tensor:
        """This block's room in GM, for what split cores cannot move directly."""
        size = -(-(like.buffer.size or 0) // 512) * 512
        room = self.Tensor("uint8", [size], "global", "bridge", is_workspace=True)
        room.buffer.is_per_block = True
        return room.advanced(Variable(BLOCK_INDEX, "int64") * size).reinterpret_cast_to(like.dtype)

    def data_move(self, dst: Tensor, src: Tensor, sid: Any, nburst: Any, burst: Any,
                  src_stride: Any, dst_stride: Any, *args: Any, **argv: Any) -> None:
        require_tensors("data_move", dst, src, space=None)
        path = (src.buffer.space, dst.buffer.space)
        mode = next((known(extra) or 0 for extra in (*args, *argv.values())), 0)
        if mode not in (_CONVERSION_MODES if "L0C" in path else (0,)):
            unsupported(f"data_move's mode {mode} from {path[0]} to {path[1]}")
        if path == ("L0C", "UB"):
            self._from_results(dst, src, nburst, burst, src_stride, dst_stride,
                               relu=_CONVERSION_MODES[mode])
        elif path == ("UB", "L0C"):
            self._call(converting("copy_matrix_ubuf_to_cc", dst, src), dst=dst, src=src,
                       n_burst=nburst, len_burst=burst, src_gap=src_stride, dst_gap=dst_stride)
        elif path not in _BURST_PATHS:
            raise TbeError(f"data_move cannot go from {path[0]} to {path[1]}")
        elif set(path) == {"UB", "L1"} and not self._program.target.is_coupled:
            bridge = self._bridge(src)
            self.data_move(bridge, src, sid, nburst, burst, src_stride, 0)
            self.data_move(dst, bridge, sid, nburst, burst, 0, dst_stride)
        else:
            count, length, gap = map(known, (nburst, burst, dst_stride))
            reach = None if count is None or length is None or gap is None else Reach(
                length * BLOCK_BYTES, ((count, (length + gap) * BLOCK_BYTES),))
            # A lone burst has no gaps, and files pass what does not fit the field.
            gaps = {} if count == 1 else {"src_gap": src_stride, "dst_gap": dst_stride}
            self._call(f"copy_{MNEMONICS[path[0]]}_to_{MNEMONICS[path[1]]}", core=None, reach=reach,
                       dst=dst, src=src, n_burst=nburst, len_burst=burst, **gaps)

    def _from_results(self, dst: Tensor, src: Tensor, bursts: Any, fractals: Any, src_gap: Any,
                      dst_gap: Any, scale: Any = None, relu: bool = False) -> None:
        if self._program.target.is_coupled:
            if (src.dtype, dst.dtype) == ("int32", "float16"):
                self._call("set_deqscale",
                           value=self._element(1 if scale is None else scale, "float16"))
            self._call(converting("copy_matrix_cc_to_ubuf", dst, src), dst=dst, src=src,
                       n_burst=bursts, len_burst=fractals, src_gap=src_gap, dst_gap=dst_gap,
                       relu=relu)
            return
        bridge = self._bridge(dst)
        blocks = fractals * (256 * bytes_of(dst.dtype) // BLOCK_BYTES)
        self._fix(bridge, src, bursts, fractals * 16, (fractals + src_gap) * 16, blocks, scale,
                  relu)
        self.data_move(dst, bridge, 0, bursts, blocks, 0, dst_gap)

    def _fix(self, dst: Tensor, src: Tensor, groups: Any, rows: Any, src_pitch: Any, dst_pitch: Any,
             scale: Any, relu: bool) -> None:
        """FixPipe, for groups of 16 columns that are rows apart in L0C and blocks apart in GM."""
        if (src.dtype, dst.dtype) == ("int32", "float16"):
            self._call("set_quant_pre", core="cube", value=self._element(
                Expr(1 if scale is None else scale, "float16"), "float32"))
        self._call(converting("copy_matrix_cc_to_gm", dst, src), dst=dst, src=src, n=groups * 16,
                   m=rows, dst_stride=dst_pitch, src_stride=src_pitch, relu=relu)

    def tensor_mov(self, dst: Tensor, src: Tensor, block_mode: str, nburst: Any, burst_len: Any,
                   dst_stride: Any, src_stride: Any, deqscale: Any = None, sid_store_mode: int = 0,
                   relu: bool = False, pad_mode: Any = None, pad_value: Any = None) -> None:
        require_tensors("tensor_mov", dst, src, space=None)
        if block_mode not in ("", "m") or pad_mode or isinstance(deqscale, Tensor):
            unsupported("tensor_mov with a block_mode other than '' and 'm', padding, or a tensor "
                        "as its deqscale")
        if src.buffer.space == "L0C":
            self._from_results(dst, src, nburst, burst_len, src_stride, dst_stride, deqscale, relu)
        else:
            self.data_move(dst, src, 0, nburst, burst_len, src_stride, dst_stride)

    def data_move_pad(self, dst: Tensor, src: Tensor, nburst: Any, burst: Any, dst_gap: Any,
                      src_gap: Any, right_padding: Any = 0, left_padding: Any = 0,
                      padding_value: Any = None) -> None:
        require_tensors("data_move_pad", dst, src, space=None)
        if {dst.buffer.space, src.buffer.space} != {"GM", "UB"}:
            raise TbeError("data_move_pad goes between GM and UB")
        if bits_of(dst.dtype) == 64:  # moved as pairs of 32 bits
            if padding_value is not None and known(padding_value) != 0:
                unsupported("data_move_pad with a 64-bit padding_value other than 0")
            dst, src = dst.reinterpret_cast_to("int32"), src.reinterpret_cast_to("int32")
            left_padding, right_padding = left_padding * 2, right_padding * 2
        if padding_value is not None:
            self._call("set_mov_pad_val", core="vector",
                       value=self._element(padding_value, dst.dtype))
        self._call(f"copy_{MNEMONICS[src.buffer.space]}_to_{MNEMONICS[dst.buffer.space]}_align_b"
                   f"{min(bits_of(dst.dtype), 32)}", dst=dst, src=src, n_burst=nburst,
                   len_burst=burst, left_pad=left_padding, right_pad=right_padding, src_gap=src_gap,
                   dst_gap=dst_gap)

    def set_atomic_add(self, mode: Any) -> None:
        """0 turns it off. The others are types, by number from 1 or by name."""
        if mode == 0:
            self._call("set_atomic_none")
            return
        dtype = dict(enumerate(_ATOMIC_TYPES, 1)).get(mode, mode)
        if dtype not in _ATOMIC_TYPES:
            raise TbeError(f"set_atomic_add has the modes 0 to {len(_ATOMIC_TYPES)}, not {mode!r}")
        self._call(f"set_atomic_{SUFFIXES[dtype]}")
        self._call("set_atomic_add")
