# An odd row pitch leaves the bursts unaligned.
op: SampleCopy
inputs:
  x: {shape: [12288, 12287], dtype: float16}
tiling: {tile_rows: 64, tile_columns: 1024}
