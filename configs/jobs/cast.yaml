op: Cast
attrs: {dst_type: bfloat16}
inputs:
  x: {shape: [512, 4096], dtype: float32, fill: {normal: [0, 100]}}
