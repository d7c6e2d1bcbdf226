# A space that is small enough for `aicsim tune --exhaustive`.
op: Softmax
inputs:
  x: {shape: [600, 333], dtype: float16}
tiling: {split: 1, pack: 0}
tune:
  cores: {min: 8, max: 48, step: 8}
  buffers: [1, 2]
  tile: 16384
  outer_tile: [5, 13, 25]
