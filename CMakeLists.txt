cmake_minimum_required(VERSION 3.25)
project(aicsim VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "An instruction-level simulator of Ascend AI processors")

option(AICSIM_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(AICSIM_REQUIRE_PYTHON "Fail if the Python package cannot be built" OFF)
option(AICSIM_WERROR "Treat compiler warnings as errors" OFF)
option(AICSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# A folder may include only those before it in this list.
set(AICSIM_FOLDERS isa configs traces kernels memory cores sim host)
foreach(folder IN LISTS AICSIM_FOLDERS)
  add_subdirectory(${folder})
endforeach()

include(cmake/install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/debian.cmake)
endif()

if(AICSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
