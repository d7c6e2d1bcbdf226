if(NOT AICSIM_SANITIZE OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Never built, but listed for clang-tidy.
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL targets.cpp wire_mutator.cpp)
  target_link_libraries(fuzz_sources PRIVATE aicsim::aicsim)
  return()
endif()

# Only the parsers report their coverage, so that the other tests do not pay for it. The stack's
# depth is left out, as it differs from run to run.
foreach(folder isa configs host)
  target_compile_options(${folder}_objects PRIVATE -fsanitize=fuzzer-no-link
                         -fno-sanitize-coverage=stack-depth
                         -fsanitize-coverage-allowlist=${CMAKE_CURRENT_SOURCE_DIR}/covered.txt)
endforeach()

add_executable(fuzz targets.cpp wire_mutator.cpp)
target_link_libraries(fuzz PRIVATE aicsim::aicsim)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

find_program(AICSIM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME fuzz.seeded COMMAND ${AICSIM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py
         $<TARGET_FILE:fuzz> ${CMAKE_CURRENT_BINARY_DIR}/seeded --seeded)
set_tests_properties(fuzz.seeded PROPERTIES TIMEOUT 900 COST 100)
