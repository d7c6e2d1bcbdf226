aicsim_library(configs PUBLIC aicsim_isa PRIVATE PkgConfig::yaml)
