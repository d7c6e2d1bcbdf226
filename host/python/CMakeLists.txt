# The package `aicsim`, in build/python/. A sanitized library cannot be loaded into Python.
if(NOT pybind11_FOUND OR AICSIM_SANITIZE)
  message(STATUS "No Python package: it needs pybind11 and Python's headers, and no sanitizer")
  return()
endif()
set(package ${PROJECT_BINARY_DIR}/python/aicsim)
set(installed_package lib/aicsim/python/aicsim)

file(GLOB bindings CONFIGURE_DEPENDS bind_*.cpp)
Python_add_library(aicsim_python MODULE WITH_SOABI ${bindings})
target_link_libraries(aicsim_python PRIVATE aicsim::aicsim pybind11::headers)
target_compile_definitions(aicsim_python PRIVATE AICSIM_VERSION="${PROJECT_VERSION}")
# The bindings do no work of their own, and take long to optimise.
target_compile_options(aicsim_python PRIVATE -O0)
set_target_properties(aicsim_python PROPERTIES OUTPUT_NAME _core CXX_VISIBILITY_PRESET hidden)

add_library(aicsim_embed MODULE embed.cpp)
target_include_directories(aicsim_embed PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(aicsim_embed PRIVATE Python::Python)
target_compile_definitions(aicsim_embed PRIVATE AICSIM_PYTHON_PROGRAM="${Python_EXECUTABLE}")
add_dependencies(aicsim_python aicsim_embed aicsim)

# The library is in the prefix that holds the package or, in a wheel, in a prefix beside it.
set_target_properties(aicsim_python aicsim_embed PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH "$ORIGIN/../aicsim.prefix/lib;$ORIGIN/../../.."
                      INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS aicsim_python aicsim_embed DESTINATION ${installed_package})
install(DIRECTORY aicsim/ DESTINATION ${installed_package} PATTERN __pycache__ EXCLUDE)

# With this beside the package, pytest finds the plugin by itself.
set(metadata ${PROJECT_BINARY_DIR}/python/aicsim.dist-info)
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: aicsim\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt "[pytest11]\naicsim.pytest_plugin = aicsim.pytest_plugin\n")
install(DIRECTORY ${metadata} DESTINATION lib/aicsim/python)

# Links, so that an edit needs no build.
file(GLOB_RECURSE linked ${package}/*)
foreach(link IN LISTS linked)
  if(IS_SYMLINK ${link} AND NOT EXISTS ${link})
    file(REMOVE ${link})
  endif()
endforeach()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/aicsim aicsim/*)
list(FILTER sources EXCLUDE REGEX __pycache__)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/aicsim/${source} ${package}/${source} SYMBOLIC)
endforeach()
