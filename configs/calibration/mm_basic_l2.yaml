# After mm_basic: two rounds, so that each one's rows of x1 stay in L2.
op: SampleMatMul
inputs:
  x1: {shape: [8192, 8192], dtype: float16}
  x2: {shape: [8192, 8192], dtype: float16}
tiling: {band_rows: 1024, band_columns: 1536}
