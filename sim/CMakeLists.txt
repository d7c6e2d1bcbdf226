aicsim_folder(sim USES PkgConfig::systemc EXCLUDE ^examples/)
install(DIRECTORY examples/ DESTINATION share/aicsim/platform-example)
