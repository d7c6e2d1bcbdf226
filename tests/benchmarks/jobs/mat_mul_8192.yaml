op: MatMul
inputs:
  x1: {shape: [8192, 8192], dtype: float16}
  x2: {shape: [8192, 8192], dtype: float16}
