aicsim_tests(host aicsim_host onnx_proto)
