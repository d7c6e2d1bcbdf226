aicsim_tests(cores)
