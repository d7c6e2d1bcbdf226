# Four passes, a quarter of the columns at a time, so three of them hit in L2.
op: SampleCopy
inputs:
  x: {shape: [12288, 12288], dtype: float16}
tiling: {to_l1: 1, tile_rows: 64, tile_columns: 1024, passes: 4, slices: 4}
