aicsim_library(memory PUBLIC aicsim_configs PRIVATE PkgConfig::systemc)
