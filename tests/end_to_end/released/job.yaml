op: Relu
inputs: {x: {shape: [4096], dtype: float16}}
