# gamma's shape says which axes are normalised.
op: LayerNorm
attrs: {epsilon: 1e-5}
inputs:
  x: {shape: [4, 512, 768], dtype: float16, fill: {normal: [0, 1]}}
  gamma: {shape: [768], dtype: float16, fill: {uniform: [0.5, 1.5]}}
  beta: {shape: [768], dtype: float16}
