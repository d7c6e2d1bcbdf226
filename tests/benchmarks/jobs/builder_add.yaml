# As ascend_c_add.yaml, with the buffers where its queues have them.
op: SampleAdd
inputs:
  x: {shape: [6144, 4096], dtype: float16}
  y: {shape: [6144, 4096], dtype: float16}
tiling: {cores: 48, tile: 4096, buffers: 2, x_at: 0, next_x_at: 8192, y_at: 16384, next_y_at: 24576,
         z_at: 32768, next_z_at: 40960}
