# Highway compiles a file once for each instruction set by including it in itself, which cannot be
# part of a unity build.
function(aicsim_keep_highway_out_of_unity)
  if(NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} highway_lines REGEX "HWY_TARGET_INCLUDE|hwy/highway.h" LIMIT_COUNT 1)
    if(highway_lines)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

# Makes the library aicsim_<folder> from every source file under the calling folder, so that a new
# instruction family, pass or operator needs no edit to a build file.
function(aicsim_library folder)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE;EXCLUDE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(ARG_EXCLUDE)
    list(REMOVE_ITEM sources ${ARG_EXCLUDE})
  endif()
  add_library(aicsim_${folder} STATIC ${sources})
  aicsim_keep_highway_out_of_unity(${sources})
  target_include_directories(aicsim_${folder} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(aicsim_${folder} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# Makes the GoogleTest program <name>_tests from every source file under the calling folder. Tests
# with FullSize in their names get the label full_size, which the sanitizer run leaves out.
function(aicsim_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  aicsim_keep_highway_out_of_unity(${sources})
  set_target_properties(${name}_tests PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name}_tests PRIVATE AICSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set(discovery TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  gtest_discover_tests(${name}_tests ${discovery} TEST_FILTER "-*FullSize*" PROPERTIES TIMEOUT 600)
  gtest_discover_tests(${name}_tests ${discovery} TEST_FILTER "*FullSize*"
                       PROPERTIES TIMEOUT 600 LABELS full_size)
endfunction()
