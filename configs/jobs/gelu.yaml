# The activation of a transformer's feed-forward block.
op: Gelu
attrs: {approximate: tanh}
inputs:
  x: {shape: [512, 3072], dtype: float16, fill: {normal: [0, 2]}}
