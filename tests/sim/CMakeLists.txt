aicsim_tests(sim)
