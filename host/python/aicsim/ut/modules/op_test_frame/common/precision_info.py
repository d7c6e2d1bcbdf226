from aicsim.ut.precision import PrecisionStandard, default_standard

get_default_standard = default_standard

__all__ = ["PrecisionStandard", "get_default_standard"]
