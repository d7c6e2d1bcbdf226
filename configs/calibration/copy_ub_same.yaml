# Every core reads the same addresses at the same time.
op: SampleCopy
inputs:
  x: {shape: [6144, 512], dtype: float16}
tiling: {tile_rows: 128, tile_columns: 64, bypass_l2: 1, whole: 1}
