aicsim_folder(memory USES PkgConfig::systemc)
