# For `aicsim tune`. docs/tuning.md walks through it.
op: Softmax
inputs:
  x: {shape: [600, 333], dtype: float16}
tune:
  cores: {min: 8, max: 48, step: 8}
  buffers: [1, 2]
