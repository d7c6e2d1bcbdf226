"""Which of aicsim's functions each vendor-named module has."""

import functools
import importlib
from types import ModuleType
from typing import Any

from aicsim.tbe.errors import name_generated_functions

_DSL = "dsl.elementwise dsl.reductions dsl.movement dsl.cube dsl.building"
_PLATFORM = "support.platform support.registration"
_UTILITIES = "support.checks support.shapes"
_ERRORS = "support.error_manager"
_TVM = "dsl.tvm dsl.compute"
_TIK = "tik.api"

# The vendor's modules, and the modules of this package whose public names each has.
_MODULES = {
    "tbe.dsl tbe.dsl.api te.lang.cce te.lang.dynamic te.lang.base topi.generic tbe.dsl.base"
    " tbe.dsl.base.operation te.lang.base.operation te.lang.cce.te_compute"
    " te.lang.cce.te_compute.elewise_compute te.lang.cce.te_compute.broadcast_compute"
    " te.lang.cce.te_compute.reduction_compute te.lang.cce.te_compute.cast_compute"
    " te.lang.cce.te_compute.common te.lang.cce.te_schedule.cce_schedule": _DSL,
    "te.lang.cce.util te.lang.cce.te_compute.util tbe.dsl.compute.util": "support.shapes",
    "tvm te.tvm tbe.tvm tvm.te tbe.tvm.te tvm.tir tbe.tvm.tir tvm.expr te.tvm.expr tbe.tvm.expr"
    " tvm.tensor te.tvm.tensor tbe.tvm.tensor": _TVM,
    "tik te.tik tbe.tik": _TIK,
    "te.platform te.platform.cce_conf te.platform.cce_params te.platform.cce_intrin"
    " te.platform.cce_build te.platform.fusion_manager te.platform.cce_policy tbe.common.platform"
    " tbe.common.platform.platform_info_ te.platform.platform_info"
    " tbe.common.platform.platform_info tbe.common.register tbe.common.buildcfg"
    " tbe.common.context tbe.common.context.op_context impl.util.util_build"
    " impl.util.util_binary impl.util.util_select_op_base mindspore.ops"
    " mindspore.ops.op_info_register": _PLATFORM,
    "te.utils.op_utils te.utils.para_check te.utils.shape_util tbe.common.utils.para_check"
    " tbe.common.utils.shape_util tbe.common.utils te.utils": _UTILITIES,
    "topi.cce.util tbe.tvm.topi.cce.util": f"{_UTILITIES} support.platform",
    "te.utils.error_manager te.utils.error_manager.error_manager_vector"
    " te.utils.error_manager.error_manager_util te.utils.error_manager.error_manager_cube"
    " tbe.common.utils.errormgr tbe.common.utils.errormgr.error_manager_vector"
    " tbe.common.utils.errormgr.error_manager_util tbe.common.utils.errormgr.error_manager_cube":
        _ERRORS,
    "impl.util.util_common impl.util.util_compute impl.util.util_soc_common": "support.helpers",
    "impl.util.platform_adapter": "support.registration dsl.building",
}

# Names that are another vendor module, or something in one.
_ALIASES = {
    "topi": {"cast": "tbe.dsl:cast_to"},
    "tbe.common.platform": {"cce_conf": "te.platform.cce_conf",
                            "cce_params": "te.platform.cce_params"},
    "tbe.common.utils": {"log": "te.platform:log"},
    "impl.util.platform_adapter": {
        "tbe": "tbe.dsl", "tik": "tbe.tik", "tvm": "tbe.tvm", "tbe_tik": "tbe.tik",
        "tbe_tvm": "tbe.tvm", "tbe_platform": "te.platform", "PlatformApi": "te.platform",
        "platform_info": "te.platform", "tbe_build": "tbe.common.buildcfg",
        "buildcfg": "tbe.common.buildcfg", "tbe_register": "tbe.common.register",
        "tbe_context": "tbe.common.context", "op_context": "tbe.common.context",
        "operation": "tbe.dsl.base.operation", "para_check": "tbe.common.utils.para_check",
        "shape_util": "tbe.common.utils.shape_util", "error_manager": "tbe.common.utils.errormgr",
        "error_manager_vector": "tbe.common.utils.errormgr", "tuple_sum": "tbe.dsl:tuple_sum",
        "error_manager_util": "tbe.common.utils.errormgr", "log": "te.platform:log",
        "error_manager_cube": "tbe.common.utils.errormgr", "tbe_classify": "tbe.dsl:classify",
    },
}

_SOURCES = {name: sources.split() for names, sources in _MODULES.items() for name in names.split()}


def is_module(name: str) -> bool:
    return any(f"{known}.".startswith(f"{name}.") for known in _SOURCES)


@functools.cache
def _public_names(source: str) -> dict[str, Any]:
    module = importlib.import_module(f"aicsim.tbe.{source}")
    exported = getattr(module, "EXPORTS", {})
    names = {name: value for name, value in vars(module).items()
             if not name.startswith("_") and name != "EXPORTS" and not isinstance(value, ModuleType)
             and (not callable(value) or getattr(value, "__module__", "") == module.__name__)}
    names.update(exported)
    name_generated_functions(names)
    return names


def contents(name: str) -> dict[str, Any]:
    """What each source defines, and its EXPORTS: names that it imports, or that hide built-ins."""
    names: dict[str, Any] = {}
    for source in _SOURCES.get(name, ()):
        names.update(_public_names(source))
    for alias, meaning in _ALIASES.get(name, {}).items():
        module, _, member = meaning.partition(":")
        names[alias] = contents(module)[member] if member else importlib.import_module(module)
    return names
