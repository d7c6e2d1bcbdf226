"""The compute language: `tbe.dsl`, `te.lang.cce` and the part of `tvm` that goes with them."""
