aicsim_library(sim PUBLIC aicsim_configs aicsim_traces PRIVATE aicsim_cores PkgConfig::systemc)
