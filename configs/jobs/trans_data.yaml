op: TransData
attrs: {src_format: NCHW, dst_format: NC1HWC0}
inputs:
  x: {shape: [8, 64, 56, 56], dtype: float16}
