aicsim_tests(isa)
