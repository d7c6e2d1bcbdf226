"""An instruction-level simulator of Ascend AI processors. docs/python.md describes this package."""

from aicsim import _core
from aicsim.declarations import Attr, Input, Operator, Output, knobs
from aicsim.errors import Error, InputError, KernelError
from aicsim.jobs import Job, chips, operators, run
from aicsim.results import Finding, Result
from aicsim.tensors import Tensor, TensorSpec

__all__ = ["Attr", "Error", "Finding", "Input", "InputError", "Job", "KernelError", "Operator",
           "Output", "Result", "Tensor", "TensorSpec", "chips", "knobs", "operators", "run"]
__version__: str = _core.version
