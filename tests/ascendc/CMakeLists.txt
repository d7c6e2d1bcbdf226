aicsim_tests(ascendc)
target_include_directories(ascendc_tests SYSTEM PRIVATE
                           ${PROJECT_SOURCE_DIR}/kernels/ascendc/include
                           ${PROJECT_SOURCE_DIR}/host/ascendc/include)
# A crash is located by the line tables. Kernels spend their time in the library.
target_compile_options(ascendc_tests PRIVATE -g1 -O0 -fno-strict-aliasing)
