from aicsim.ut import BroadcastOpUT, ElementwiseOpUT, OpUT, ReduceOpUT

__all__ = ["BroadcastOpUT", "ElementwiseOpUT", "OpUT", "ReduceOpUT"]
