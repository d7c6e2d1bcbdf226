# Tuned tilings, for `aicsim run --bank`. `aicsim tune --bank` rewrites this file.
format_version: 1
entries:
  - chip: ascend910b1
    op: Relu
    inputs: {x: {shape: [4096], dtype: float16}}
    algorithm: auto_schedule
    tiling: {buffers: 2, cores: 2, expand: 0, outer_tile: 1, pack: 0, split: 1, tile: 2048}
    cycles: 2369
    default_cycles: 2369
