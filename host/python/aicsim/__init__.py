"""An instruction-level simulator of Ascend AI processors. docs/python.md describes this package."""

from aicsim import _core
from aicsim.errors import Error, InputError, KernelError

__all__ = ["Error", "InputError", "KernelError"]
__version__: str = _core.version
