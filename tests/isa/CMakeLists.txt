aicsim_tests(isa aicsim_isa)
