"""Unit tests of operators, in the style of op_test_frame. docs/unit-tests.md describes them."""

from aicsim.ut.cases import BroadcastOpUT, ElementwiseOpUT, OpUT, ReduceOpUT
from aicsim.ut.precision import PrecisionStandard

__all__ = ["BroadcastOpUT", "ElementwiseOpUT", "OpUT", "PrecisionStandard", "ReduceOpUT"]
