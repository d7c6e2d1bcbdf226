find_package(GTest CONFIG QUIET)
if(NOT GTest_FOUND OR NOT TARGET GTest::gmock)
  message(STATUS "No tests: they need GoogleTest and GoogleMock (./dev test)")
  return()
endif()
include(GoogleTest)

# Tests are mostly assertion macros, which are slow to optimise and gain little from it.
add_compile_options($<IF:$<CONFIG:Debug>,-O0,-O1>)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
