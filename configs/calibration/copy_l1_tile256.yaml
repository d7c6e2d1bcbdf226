# One pass into L1, converting to NZ.
op: SampleCopy
inputs:
  x: {shape: [12288, 12288], dtype: float16}
tiling: {to_l1: 1, tile_rows: 64, tile_columns: 256}
