# Few enough cores that HBM keeps up with them. Compare with: --set tiling.buffers=1
op: Add
inputs:
  x1: {shape: [1024, 1024], dtype: float16}
  x2: {shape: [1024, 1024], dtype: float16}
tiling: {cores: 8, buffers: 2, tile: 4096}
