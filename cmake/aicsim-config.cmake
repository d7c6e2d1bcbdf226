# find_package(aicsim) gives aicsim::aicsim and, where there is GoogleTest, aicsim::checker.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(Boost)
include(${CMAKE_CURRENT_LIST_DIR}/aicsim-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/aicsim-ascend-c.cmake)

set(aicsim_checker_FOUND FALSE)
if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/../../libaicsim_checker.a)
  find_package(GTest CONFIG QUIET)
  if(GTest_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/aicsim-checker-targets.cmake)
    set(aicsim_checker_FOUND TRUE)
  endif()
endif()

if(aicsim_FIND_REQUIRED_checker AND NOT aicsim_checker_FOUND)
  set(aicsim_FOUND FALSE)
  set(aicsim_NOT_FOUND_MESSAGE
      "aicsim::checker needs GoogleTest, and an aicsim whose target aicsim_checker was built")
endif()
