find_package(GTest REQUIRED)
include(GoogleTest)

# Tests are mostly assertion macros, which are slow to optimise and gain nothing from it.
add_compile_options(-O1)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
