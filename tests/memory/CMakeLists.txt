aicsim_tests(memory PkgConfig::systemc)
