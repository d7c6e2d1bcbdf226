aicsim_tests(kernels aicsim::checker)
