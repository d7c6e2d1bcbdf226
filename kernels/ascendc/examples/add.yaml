kernel:
  source: add.cpp
  blocks: 48
  defines: {TILE: 4096, BUFFERS: 2}
  args: [x, y, z, 1000003]
inputs:
  x: {shape: [1000003], dtype: float16}
  y: {shape: [1000003], dtype: float16}
outputs:
  z: {shape: [1000003], dtype: float16}
tune: {TILE: [1024, 4096, 16384], BUFFERS: [1, 2]}
