# One 128-byte row an instruction: the port is the limit.
op: SampleCopy
inputs:
  x: {shape: [12288, 12288], dtype: float16}
tiling: {tile_rows: 1, tile_columns: 64}
