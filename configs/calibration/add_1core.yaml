# After add_scalar: the vector unit adds.
op: SampleAdd
inputs:
  x: {shape: [8192, 8192], dtype: float16}
  y: {shape: [8192, 8192], dtype: float16}
tiling: {cores: 1, tile: 4096}
