aicsim_folder(isa USES PkgConfig::hwy)
