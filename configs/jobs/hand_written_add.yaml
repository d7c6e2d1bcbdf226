# A kernel of your own. With `op` beside it, its output is checked against that operator.
op: Add
kernel:
  source: hand_written_add.s
  blocks: 8
  defines: {TILE: 4096}
  args: [x1, x2, y, 131072]   # the last is the elements that each block adds
inputs:
  x1: {shape: [1048576], dtype: float16}
  x2: {shape: [1048576], dtype: float16}
