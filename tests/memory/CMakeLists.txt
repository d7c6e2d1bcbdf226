aicsim_tests(memory aicsim_sim aicsim_memory PkgConfig::systemc)
