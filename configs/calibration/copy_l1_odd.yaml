# As copy_l1_tile256, with an odd row pitch.
op: SampleCopy
inputs:
  x: {shape: [12288, 12287], dtype: float16}
tiling: {to_l1: 1, tile_rows: 64, tile_columns: 256}
