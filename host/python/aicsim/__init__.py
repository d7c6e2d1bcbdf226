"""An instruction-level simulator of Ascend AI processors. docs/python.md describes this package."""

import importlib
from types import ModuleType

from aicsim import _core, plugins, tbe
from aicsim.declarations import Attr, Input, Operator, Output, knobs
from aicsim.errors import Error, InputError, KernelError
from aicsim.jobs import Job, chips, operators, run
from aicsim.layers import Layer, layer, registered_layers
from aicsim.results import Finding, Result
from aicsim.tensors import Tensor, TensorSpec
from aicsim.tuning import Tuning, tune

__all__ = ["Attr", "Error", "Finding", "Input", "InputError", "Job", "KernelError", "Layer",
           "Operator", "Output", "Result", "Tensor", "TensorSpec", "Tuning", "chips", "knobs",
           "layer", "operators", "plugins", "registered_layers", "run", "tbe", "tune"]
__version__: str = _core.version


def __getattr__(name: str) -> ModuleType:
    if name not in ("torch", "ut"):  # imported only when they are used
        raise AttributeError(f"module 'aicsim' has no attribute '{name}'")
    return importlib.import_module(f"aicsim.{name}")
