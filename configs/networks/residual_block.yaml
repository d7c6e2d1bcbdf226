# A bottleneck of ResNet-50. The weights are constants, so each BatchNorm folds into its convolution.
op: ResidualBlock
precision: fp16
inputs:
  x: {shape: [1, 256, 14, 14], dtype: float32}
  conv1_filter: &filter {shape: [64, 256, 1, 1], dtype: float32, fill: {normal: [0, 0.05]}, constant: true}
  conv1_scale: &narrow {shape: [64], dtype: float32, constant: true}
  conv1_offset: *narrow
  conv1_mean: *narrow
  conv1_variance: *narrow
  conv2_filter: {<<: *filter, shape: [64, 64, 3, 3]}
  conv2_scale: *narrow
  conv2_offset: *narrow
  conv2_mean: *narrow
  conv2_variance: *narrow
  conv3_filter: {<<: *filter, shape: [256, 64, 1, 1]}
  conv3_scale: &wide {shape: [256], dtype: float32, constant: true}
  conv3_offset: *wide
  conv3_mean: *wide
  conv3_variance: *wide
