"""An instruction-level simulator of Ascend AI processors. docs/python.md describes this package."""

from aicsim import _core
from aicsim.declarations import Attr, Input, Operator, Output, knobs
from aicsim.errors import Error, InputError, KernelError
from aicsim.jobs import Job, chips, operators, run
from aicsim.results import Finding, Result
from aicsim.tensors import Tensor, TensorSpec
from aicsim.tuning import Tuning, tune

__all__ = ["Attr", "Error", "Finding", "Input", "InputError", "Job", "KernelError", "Operator",
           "Output", "Result", "Tensor", "TensorSpec", "Tuning", "chips", "knobs", "operators",
           "run", "tune"]
__version__: str = _core.version
