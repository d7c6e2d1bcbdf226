aicsim_tests(configs aicsim_configs)
