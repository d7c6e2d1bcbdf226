# After add_db: the inputs go round L2, so z stays there and nothing is written back.
op: SampleAdd
inputs:
  x: {shape: [8192, 8192], dtype: float16}
  y: {shape: [8192, 8192], dtype: float16}
tiling: {cores: 48, tile: 16384, buffers: 2, bypass_l2: 1}
