# From `aicsim tune`: 2,369 cycles; no candidate beats the default.
op: Relu
inputs:
  x: {shape: [4096], dtype: float16}
algorithm: auto_schedule
tiling:
  buffers: 2
  cores: 2
  expand: 0
  outer_tile: 1
  pack: 0
  split: 1
  tile: 2048
chip: ascend910b1
seed: 0
