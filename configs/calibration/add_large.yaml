# After add_small: larger tiles wait for memory less often.
op: SampleAdd
inputs:
  x: {shape: [8192, 8192], dtype: float16}
  y: {shape: [8192, 8192], dtype: float16}
tiling: {cores: 48, tile: 16384}
