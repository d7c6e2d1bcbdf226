aicsim_tests(host onnx_proto)
