# System tests in the layout of the vendor's msopst: `aicsim test` runs one for each type.
- case_name: Test_Add
  op: Add
  input_desc:
    - {name: x1, format: ND, type: [float16, float], shape: [8, 2048], value_range: [-100, 100]}
    - {name: x2, format: ND, type: [float16, float], shape: [2048], data_distribute: normal}
  output_desc:
    - {name: y, format: ND, type: [float16, float], shape: [8, 2048]}
