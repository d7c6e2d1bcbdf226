# Four passes over more than L2 holds, so none of them hits.
op: SampleCopy
inputs:
  x: {shape: [12288, 12288], dtype: float16}
tiling: {tile_rows: 64, tile_columns: 1024, passes: 4}
