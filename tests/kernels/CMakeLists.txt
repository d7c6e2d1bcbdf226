aicsim_tests(kernels aicsim_kernels aicsim_sim)
