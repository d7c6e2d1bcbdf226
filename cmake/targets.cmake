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

# A unit of a unity build costs about eight seconds before its first file, in headers and in the
# templates that all files use. So where memory allows, a target has no more units than there are
# processors.
include(ProcessorCount)
ProcessorCount(processors)
cmake_host_system_information(RESULT mebibytes QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR processors_with_room "${mebibytes} / 3072")
if(processors GREATER processors_with_room)
  set(processors 0)
endif()
set(AICSIM_UNITY_UNITS ${processors} CACHE STRING "The most units of a target, or 0 for no limit")

function(aicsim_size_unity_units target)
  if(AICSIM_UNITY_UNITS GREATER 0 AND CMAKE_UNITY_BUILD_BATCH_SIZE GREATER 0)
    list(LENGTH ARGN files)
    math(EXPR share "${files} / ${AICSIM_UNITY_UNITS} + 2") # with room for a generated file
    if(share GREATER CMAKE_UNITY_BUILD_BATCH_SIZE)
      set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE ${share})
    endif()
  endif()
endfunction()

# The command, the Python module, users' packages and Ascend C programs all load this one library,
# so they share one registry of operators and link in a moment.
add_library(aicsim_library SHARED)
add_library(aicsim::aicsim ALIAS aicsim_library)
set_target_properties(aicsim_library PROPERTIES OUTPUT_NAME aicsim EXPORT_NAME aicsim
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(aicsim_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(aicsim_library PUBLIC cxx_std_20)
target_link_libraries(aicsim_library PUBLIC fmt::fmt Boost::headers)
# Calls within the library are direct, as they would be in a program.
target_link_options(aicsim_library PRIVATE LINKER:-Bsymbolic-functions)

# Adds every source file under the calling folder to the library, so that a new instruction family,
# pass or operator needs no edit to a build file. EXCLUDE takes regular expressions of their paths.
function(aicsim_folder folder)
  cmake_parse_arguments(ARG "" "" "USES;EXCLUDE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  foreach(pattern IN LISTS ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${pattern})
  endforeach()
  add_library(${folder}_objects OBJECT ${sources})
  aicsim_keep_highway_out_of_unity(${sources})
  aicsim_size_unity_units(${folder}_objects ${sources})
  set_target_properties(${folder}_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${folder}_objects PRIVATE -fno-semantic-interposition)
  # Optimising under the sanitizers is slow, and pays only where the tests spend their time. What is
  # not optimised must be linked last, as the linker keeps the first copy of each template.
  if(AICSIM_SANITIZE AND NOT folder STREQUAL host)
    target_compile_options(${folder}_objects PRIVATE -O1)
  endif()
  target_include_directories(${folder}_objects PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${folder}_objects PRIVATE fmt::fmt Boost::headers ${ARG_USES})
  target_link_libraries(aicsim_library PRIVATE $<BUILD_INTERFACE:${folder}_objects>)
  add_library(aicsim_${folder} ALIAS aicsim_library)
endfunction()

# Makes the GoogleTest program <name>_tests from every source file under the calling folder. Tests
# with FullSize in their names get the label full_size, which the sanitizer run leaves out.
function(aicsim_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  aicsim_keep_highway_out_of_unity(${sources})
  set_target_properties(${name}_tests PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(${name}_tests PRIVATE aicsim::aicsim ${ARGN}
                        GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name}_tests PRIVATE AICSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  if(AICSIM_SANITIZE)
    # Starting a sanitized program takes longer than most tests do.
    foreach(shard RANGE 3)
      add_test(NAME ${name}.part${shard} COMMAND ${name}_tests --gtest_filter=-*FullSize*)
      set_tests_properties(${name}.part${shard} PROPERTIES TIMEOUT 900 COST 100 ENVIRONMENT
                           "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
    endforeach()
    return()
  endif()
  set(discovery TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  gtest_discover_tests(${name}_tests ${discovery} TEST_FILTER "-*FullSize*" PROPERTIES TIMEOUT 600)
  gtest_discover_tests(${name}_tests ${discovery} TEST_FILTER "*FullSize*"
                       PROPERTIES TIMEOUT 600 LABELS full_size)
endfunction()
