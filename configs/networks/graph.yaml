# A graph that uses a layer of its own twice. Each layer becomes one kernel.
layers:
  Dense:
    inputs: [x, weight, bias]
    outputs: [y]
    attrs: {slope: 0.1}
    nodes:
      - {op: MatMul, inputs: [x, weight], outputs: [sums]}
      - {op: Add, inputs: [sums, bias], outputs: [shifted]}
      - {op: LeakyRelu, inputs: [shifted], outputs: [y], attrs: {negative_slope: $slope}}
graph:
  outputs: [y]
  nodes:
    - {op: Dense, name: first, inputs: [x, w, b], outputs: [hidden]}
    - {op: Dense, name: second, inputs: [hidden, w, b], outputs: [scores], attrs: {slope: 0.2}}
    - {op: Softmax, inputs: [scores], outputs: [y]}
inputs:
  x: {shape: [128, 256], dtype: float16}
  w: {shape: [256, 256], dtype: float16, fill: {normal: [0, 0.06]}, constant: true}
  b: {shape: [256], dtype: float16, constant: true}
