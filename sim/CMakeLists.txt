aicsim_folder(sim USES PkgConfig::systemc)
