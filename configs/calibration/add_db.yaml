# After add_large: one set of buffers loads while the other is added.
op: SampleAdd
inputs:
  x: {shape: [8192, 8192], dtype: float16}
  y: {shape: [8192, 8192], dtype: float16}
tiling: {cores: 48, tile: 16384, buffers: 2}
