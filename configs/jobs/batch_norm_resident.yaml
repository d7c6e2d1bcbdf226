# Each channel fits the unified buffer. Compare with --set algorithm=streamed.
op: BatchNorm
algorithm: resident
attrs: {data_format: NCHW}
inputs:
  x: {shape: [8, 256, 28, 28], dtype: float16, fill: {normal: [0, 1]}}
  scale: {shape: [256], dtype: float32, fill: {uniform: [0.5, 1.5]}}
  offset: {shape: [256], dtype: float32}
