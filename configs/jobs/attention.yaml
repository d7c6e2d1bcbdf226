# Causal attention with 16 heads of queries that share 8 of keys and values.
op: FlashAttentionScore
attrs: {scale_value: 0.08838834764831845, sparse_mode: 2}
inputs:
  query: {shape: [1, 16, 512, 128], dtype: float16, fill: {normal: [0, 1]}}
  key: {shape: [1, 8, 512, 128], dtype: float16, fill: {normal: [0, 1]}}
  value: {shape: [1, 8, 512, 128], dtype: float16, fill: {normal: [0, 1]}}
