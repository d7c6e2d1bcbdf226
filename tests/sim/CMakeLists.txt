aicsim_tests(sim aicsim_sim)
