# The likeliest of 32,000 tokens, for each of 16 sequences.
op: ArgMax
attrs: {dimension: -1}
inputs:
  x: {shape: [16, 32000], dtype: float32}
