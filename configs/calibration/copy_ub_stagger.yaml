# After copy_ub_same: each core starts at a different row.
op: SampleCopy
inputs:
  x: {shape: [6144, 512], dtype: float16}
tiling: {tile_rows: 128, tile_columns: 64, bypass_l2: 1, whole: 1, stagger: 1}
