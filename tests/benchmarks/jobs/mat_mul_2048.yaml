op: MatMul
inputs:
  x1: {shape: [2048, 2048], dtype: float16}
  x2: {shape: [2048, 2048], dtype: float16}
