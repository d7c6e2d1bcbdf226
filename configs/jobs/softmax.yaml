# Attention scores: 12 heads and 384 tokens.
op: Softmax
attrs: {axes: [-1]}
inputs:
  x: {shape: [12, 384, 384], dtype: float16, fill: {normal: [0, 3]}}
