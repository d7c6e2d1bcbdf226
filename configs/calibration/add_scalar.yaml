# The starting point: one core adds on its scalar unit. The published run has 64 times the rows.
op: SampleAdd
inputs:
  x: {shape: [128, 8192], dtype: float16}
  y: {shape: [128, 8192], dtype: float16}
tiling: {cores: 1, tile: 4096, scalar: 1}
