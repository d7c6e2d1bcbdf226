# As ascend_c_mat_mul.yaml.
op: SampleMatMul
inputs:
  x1: {shape: [2048, 2048], dtype: float16}
  x2: {shape: [1536, 2048], dtype: float16}
tiling: {band_rows: 512, band_columns: 256}
