add_executable(systemc_wakeups EXCLUDE_FROM_ALL systemc_wakeups.cpp)
target_compile_options(systemc_wakeups PRIVATE -O2)
target_link_libraries(systemc_wakeups PRIVATE PkgConfig::systemc)
set_target_properties(systemc_wakeups PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_custom_target(benchmarks DEPENDS aicsim systemc_wakeups)
