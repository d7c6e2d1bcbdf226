add_executable(aicsim_cxx main.cpp)
target_link_libraries(aicsim_cxx PRIVATE aicsim::aicsim)
set_target_properties(aicsim_cxx PROPERTIES OUTPUT_NAME aicsim-c++ INSTALL_RPATH $ORIGIN/../lib)
add_dependencies(aicsim aicsim_cxx)
install(TARGETS aicsim_cxx)

configure_file(aicsim-ascend-c.cmake ${PROJECT_BINARY_DIR}/lib/cmake/aicsim/aicsim-ascend-c.cmake
               COPYONLY)
install(FILES aicsim-ascend-c.cmake DESTINATION lib/cmake/aicsim)
install(DIRECTORY api DESTINATION include/aicsim/host/ascendc)
