kernel:
  source: mat_mul_gelu.cpp
  blocks: 4
  tiling_data: {M: 2000, N: 500, Ka: 300, Kb: 300, singleCoreM: 128, singleCoreN: 500,
                singleCoreK: 300, baseM: 128, baseN: 128, baseK: 128}
  args: [a, b, bias, y, workspace, tiling_data]
workspaces:
  workspace: {bytes: 16777216}    # the system's, which carries the Matmul's requests
inputs:
  a: {shape: [2000, 300], dtype: float16}
  b: {shape: [300, 500], dtype: float16}
  bias: {shape: [500], dtype: float32}
outputs:
  y: {shape: [2000, 500], dtype: float32}
