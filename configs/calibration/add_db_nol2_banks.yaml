# After add_db_nol2: x and y start in different bank groups, which halves the vector time.
op: SampleAdd
inputs:
  x: {shape: [8192, 8192], dtype: float16}
  y: {shape: [8192, 8192], dtype: float16}
tiling: {cores: 48, tile: 16256, buffers: 2, bypass_l2: 1,
         x_at: 0, y_at: 0x7F00, z_at: 0x20000,
         next_x_at: 0x10000, next_y_at: 0x17F00, next_z_at: 0x27F00}
