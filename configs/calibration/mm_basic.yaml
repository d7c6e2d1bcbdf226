# Double buffers in L1 and L0, and the unit flag between the cube and FixPipe.
op: SampleMatMul
inputs:
  x1: {shape: [8192, 8192], dtype: float16}
  x2: {shape: [8192, 8192], dtype: float16}
tiling: {band_rows: 2048, band_columns: 1536}
