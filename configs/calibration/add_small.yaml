# After add_1core: all cores share the rows.
op: SampleAdd
inputs:
  x: {shape: [8192, 8192], dtype: float16}
  y: {shape: [8192, 8192], dtype: float16}
tiling: {cores: 48, tile: 4096}
