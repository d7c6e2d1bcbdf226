aicsim_tests(cores aicsim_sim)
