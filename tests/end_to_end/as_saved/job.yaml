# 一个算子
op: LayerNorm
attrs:
  epsilon: 0.0001
inputs:
  x:
    shape: [4, 1000]
    dtype: float16
    fill: {normal: [0.5, 2]}
  gamma: {shape: [1000], dtype: float16}
  beta: {shape: [1000], dtype: float16, fill: 0.25}
tiling:
  cores: 2
l2: warm
