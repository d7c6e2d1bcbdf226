kernel:
  source: ../../../kernels/ascendc/examples/add.cpp
  blocks: 48
  defines: {TILE: 4096, BUFFERS: 2}
  args: [x, y, z, 25165824]
inputs:
  x: {shape: [6144, 4096], dtype: float16}
  y: {shape: [6144, 4096], dtype: float16}
outputs:
  z: {shape: [6144, 4096], dtype: float16}
