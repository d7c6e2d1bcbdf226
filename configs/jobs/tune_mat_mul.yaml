# For `aicsim tune`. docs/tuning.md walks through it.
op: MatMul
inputs:
  x1: {shape: [333, 259], dtype: float16}
  x2: {shape: [259, 517], dtype: float16}
tune:
  cores: {min: 8, max: 24}
  buffers: [2, 3]
