aicsim_tests(configs)
