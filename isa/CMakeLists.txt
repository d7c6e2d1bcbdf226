aicsim_library(isa PUBLIC fmt::fmt Boost::headers PRIVATE PkgConfig::hwy)
