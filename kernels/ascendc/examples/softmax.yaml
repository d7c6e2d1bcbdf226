kernel:
  source: softmax.cpp
  blocks: 48
  defines: {TILE_ROWS: 8}
  args: [x, y, 1001, 777]
inputs:
  x: {shape: [1001, 777], dtype: float16, fill: {normal: [0, 3]}}
outputs:
  y: {shape: [1001, 777], dtype: float16}
