# Timed with its tensors already in L2, as when the kernel before it has just produced them.
op: Mul
inputs:
  x1: {shape: [2048, 1024], dtype: float32}
  x2: {shape: [2048, 1024], dtype: float32}
l2: warm
