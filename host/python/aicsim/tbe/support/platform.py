"""`tbe_platform`: what an operator may ask about the chip. The answers come from the chip file."""

import contextlib
import logging
from typing import Any

from aicsim.tbe import dtypes
from aicsim.tbe.errors import TbeError
from aicsim.tbe.target import target_for_query

scope_gm = "global"
scope_ubuf = "local.UB"
scope_cbuf = "local.L1"
scope_cbuf_fusion = "local.L1_Fusion"
scope_ca = "local.L0A"
scope_cb = "local.L0B"
scope_cc = scope_cbuf_out = "local.L0C"
scope_reg = "local.REG"

C0_SIZE = BLOCK_IN = BLOCK_OUT = BLOCK_REDUCE = 16
BLOCK_REDUCE_INT8 = 32
BLOCK_VECTOR = 1
VECTOR_INST_BLOCK_WIDTH = 256
VECTOR_INST_BLOCK_NUM = 8
VECTOR_INST_MAX_REPEAT_TIMES = 255
ELEMENTS_VECTOR_OP_FP16 = 128
CUBE_MKN = {dtype: {"mac": [16, 256 // dtypes.bits_of(dtype), 16]}
            for dtype in ("int4", "int8", "uint8", "int16", "float16", "bfloat16", "float32")}

ASCEND_310, ASCEND_310B, ASCEND_310P = "Ascend310", "Ascend310B", "Ascend310P"
ASCEND_610, ASCEND_710 = "Ascend610", "Ascend710"
ASCEND_910, ASCEND_910B, ASCEND_910_93 = "Ascend910", "Ascend910B", "Ascend910_93"
ASCEND_615, ASCEND_920A, BS9SX1A = "Ascend615", "Ascend920A", "BS9SX1A"
HI3796CV300ES, HI3796CV300CS, SD3403 = "Hi3796CV300ES", "Hi3796CV300CS", "SD3403"
VERSION_CLOUD, VERSION_MINI, VERSION_SHISI = "cloud", "mini", "hisi"
VERSION_MINI_NG1 = "ng1"

_BUFFERS = ("UB", "L1", "L0A", "L0B", "L0C", "BT", "FB")
_KEYS = ("SOC_VERSION", "SHORT_SOC_VERSION", "FULL_SOC_VERSION", "AICORE_TYPE", "CORE_NUM",
         "CUBE_CORE_CNT", "VECTOR_CORE_CNT", "L2_SIZE", *(f"{name}_SIZE" for name in _BUFFERS))
EXPORTS: dict[str, Any] = {**{key: key for key in _KEYS}, "log": logging.getLogger("tbe")}


def get_soc_spec(key: str) -> Any:
    target = target_for_query()
    answers = {
        # Files compare SOC_VERSION with the short name, which is what older toolkits gave.
        "SOC_VERSION": target.short_soc_version, "SHORT_SOC_VERSION": target.short_soc_version,
        "FULL_SOC_VERSION": target.soc_version, "AICORE_TYPE": "AiCore",
        "CORE_NUM": target.vector.count, "VECTOR_CORE_CNT": target.vector.count,
        "CUBE_CORE_CNT": target.cube.count, "L2_SIZE": target.l2_bytes, "ubblock_size": 32,
        **{f"{name}_SIZE": target.bytes_in(name) for name in _BUFFERS}}
    if key not in answers:
        raise TbeError(f"get_soc_spec has no key {key!r}; choose from {', '.join(answers)}")
    return answers[key]


def get_block_size() -> int:
    return 32


def get_bit_len(dtype: str) -> int:
    return dtypes.bits_of(dtypes.canonical(dtype))


# The instruction behind a call whose name is not simply that with `vec_` for `v`.
_INSTRUCTIONS = {
    "vlog": "vln", "sum": "vadd", "reduce_sum": "vadd", "reduce_mean": "vadd", "tuple_sum": "vadd",
    "reduce_prod": "vmul", "reduce_max": "vmax", "reduce_min": "vmin", "vmod": "vdiv",
    "vreduce_add": "vcadd", "vreduce_max": "vcmax", "vreduce_min": "vcmin", "vcmp": "vcmp_eq",
    "vcmpv": "vcmpv_lt", "vcmpvs": "vcmpvs_lt", "vcmpsel": "vsel", "broadcast": "vector_dup",
    "vdup": "vector_dup", "vreduce": "vreducev2", "mmad": "mad", "matmul": "mad", "conv2d": "mad",
    "data_move_pad": "copy_gm_to_ubuf_align", "vnchwconv": "scatter_vnchwconv",
    "vtrans_scatter": "scatter_vnchwconv", "vtrans": "vtranspose", "vbcb": "vbrcb",
    "vsort32": "vbitsort", "vmrgsort": "vmrgsort4", "vln_high_preci": "vln",
    "vrec_high_preci": "vrec", "vrsqrt_high_preci": "vrsqrt", "vexpm1_high_preci": "vexp",
    "data_move": "copy_gm_to_ubuf", "set_atomic_add": "set_atomic",
    "load3dv1": "img2col_cbuf_to_ca",
    "load3dv2": "img2colv2_cbuf_to_ca", "fix_pipe_l0c2out": "copy_matrix_cc_to_gm",
    "data_move_l0c2ub": "copy_matrix_cc_to_ubuf", "data_move_l12ub": "copy_cbuf_to_ubuf",
}
_ROUNDINGS = {"ceil": "c", "floor": "f", "round": "r", "trunc": "z", "round_half_up": "a"}
# The compiler builds these from others on a chip that lacks them.
_BUILT_FROM = {"vmaxs": "vmax", "vmins": "vmin", "vadds": "vadd", "vmuls": "vmul", "vrelu": "vmax",
               "vlrelu": "vmax", "vaddrelu": "vadd", "vsubrelu": "vsub"}


def _chip_has(call: str, dtype: str) -> bool:
    target = target_for_query()
    if call in ("vconv", "cast_to", "vcbd"):
        return target.runs(f"vconv_{dtype}") or target.runs(f"vconv_{dtype}r") or not dtype
    call = _INSTRUCTIONS.get(call, call)
    if dtype and dtype not in dtypes.SUFFIXES:
        return False
    for name in [dtype] if dtype else ["float16", "float32", "int16"]:
        suffix, bits = dtypes.SUFFIXES[name], dtypes.bits_of(name)
        spellings = [call, f"{call}.{suffix}", f"{call}_{suffix}", f"{call}.b{bits}",
                     f"{call}_b{bits}", f"vconv_{suffix}2s32{_ROUNDINGS.get(call, '?')}"]
        if any(map(target.runs, spellings)):
            return True
    return False


def api_check_support(intrinsic: str, dtype: str = "") -> bool:
    """For "tbe.dsl.vexp", "te.lang.cce.vexp" or "tik.vec_exp"."""
    language, _, call = intrinsic.rpartition(".")
    if not language.endswith("tik"):
        return _chip_has(_BUILT_FROM.get(call, call), dtype)
    # TIK's vmrgsort4 sorts proposals, and is not the instruction of that name.
    return call != "vmrgsort4" and _chip_has(call.replace("vec_", "v", 1), dtype)


def intrinsic_check_support(intrinsic: str, dtype: str = "") -> bool:
    return _chip_has(intrinsic.removeprefix("Intrinsic_"), dtype)


def set_current_compile_soc_info(*arguments: Any, **keywords: Any) -> str:
    """Has no effect, since the job chooses the chip."""
    return "success"


te_set_version = set_current_compile_soc_info


def get_product_version() -> str:
    return VERSION_MINI if get_soc_spec("SHORT_SOC_VERSION") == ASCEND_310 else VERSION_CLOUD


def is_cloud_version() -> bool:
    return get_product_version() == VERSION_CLOUD


def is_mini_version() -> bool:
    return get_product_version() == VERSION_MINI


is_mini_or_lhisi_version = is_mini_version


def is_lhisi_version() -> bool:
    return str(get_soc_spec("SHORT_SOC_VERSION")).startswith("Hi")


def is_v200_version() -> bool:
    return get_soc_spec("SHORT_SOC_VERSION") in (ASCEND_310P, ASCEND_610, ASCEND_710)


class CceProductParams:
    """The oldest way to ask."""

    @property
    def cce_product(self) -> str:
        return "1.1" if is_mini_version() else "1.60"

    def getParams(self, key: str) -> Any:
        keys = {"Unified_Buffer": "UB_SIZE", "Device_core_num": "CORE_NUM"}
        return get_soc_spec(keys.get(key, key.replace("_Buffer", "_SIZE")))


# The vendor compiler's switches, of which aicsim has none.
def build_config_update(config: Any = None, *arguments: Any, **keywords: Any) -> Any:
    return _BuildConfig()


def get_current_build_config(name: str) -> None:
    return None


class _BuildConfig(contextlib.nullcontext[None]):
    def __call__(self, *arguments: Any, **keywords: Any) -> "_BuildConfig":
        return self


set_bool_storage_config = build_config_update
EXPORTS["build_config"] = _BuildConfig()
