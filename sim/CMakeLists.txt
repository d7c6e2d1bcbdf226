aicsim_library(sim PUBLIC aicsim_configs PRIVATE aicsim_cores PkgConfig::systemc)
