op: Add
kernel: {source: planted.s, blocks: 4, args: [x1, x2, y]}
inputs:
  x1: {shape: [1048576], dtype: float16}
  x2: {shape: [1048576], dtype: float16}
chip: steady_chip.yaml
