# 一个知识库
format_version: 1
entries:
  - chip: ascend910b1
    op: Softmax
    inputs:
      x: {shape: [6, 33], dtype: float16}
    attrs: {axes: [-1]}
    algorithm: auto_schedule
    tiling:
      cores: 3
      buffers: 1
    cycles: 1000
