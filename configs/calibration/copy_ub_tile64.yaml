# After copy_ub_row: 64 rows an instruction.
op: SampleCopy
inputs:
  x: {shape: [12288, 12288], dtype: float16}
tiling: {tile_rows: 64, tile_columns: 64}
