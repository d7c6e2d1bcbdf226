"""Runs operator files written for the vendor's TBE DSL and TIK. docs/tbe.md describes them."""

from aicsim.tbe.arguments import Argument, Built
from aicsim.tbe.entry import build_operator, call_entry
from aicsim.tbe.errors import TbeError, Unsupported
from aicsim.tbe.importing import install, load_entry, load_module, vendor_modules

__all__ = ["Argument", "Built", "TbeError", "Unsupported", "build_operator", "call_entry",
           "install", "load_entry", "load_module", "vendor_modules"]
