# Every cube core reads the same addresses at the same time.
op: SampleCopy
inputs:
  x: {shape: [6144, 512], dtype: float16}
tiling: {to_l1: 1, tile_rows: 256, tile_columns: 64, bypass_l2: 1, whole: 1}
