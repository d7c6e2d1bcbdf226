# Sixteen new tokens after 112 in the cache, with two query heads for each head of keys and values.
op: DecoderLayer
attrs: {head_num: 4, kv_head_num: 2, head_size: 64, epsilon: 1e-6}
inputs:
  x: {shape: [1, 16, 256], dtype: float16}
  input_norm_weight: &norm {shape: [256], dtype: float16, constant: true}
  query_weight: &weight {shape: [256, 256], dtype: float16, fill: {normal: [0, 0.05]}, constant: true}
  key_weight: {<<: *weight, shape: [128, 256]}
  value_weight: {<<: *weight, shape: [128, 256]}
  output_weight: *weight
  post_norm_weight: *norm
  gate_weight: {<<: *weight, shape: [704, 256]}
  up_weight: {<<: *weight, shape: [704, 256]}
  down_weight: {<<: *weight, shape: [256, 704]}
  cos: {shape: [16, 64], dtype: float16}
  sin: {shape: [16, 64], dtype: float16}
  past_key: {shape: [1, 112, 2, 64], dtype: float16}
  past_value: {shape: [1, 112, 2, 64], dtype: float16}
