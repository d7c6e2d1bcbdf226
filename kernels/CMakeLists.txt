aicsim_folder(kernels EXCLUDE ^ascendc/examples/)

# Each folder ops/NAME/ holds NAME.cpp, which defines `Operator make_NAME()`.
file(GLOB operator_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ops ops/*/*.cpp)
foreach(file IN LISTS operator_files)
  cmake_path(GET file PARENT_PATH name)
  if(file STREQUAL "${name}/${name}.cpp")
    string(APPEND operator_declarations "Operator make_${name}();\n")
    string(APPEND operator_registrations "  all.push_back(ops::make_${name}());\n")
  endif()
endforeach()
configure_file(ops/builtin.cpp.in builtin_operators.cpp @ONLY)
target_sources(kernels_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/builtin_operators.cpp)

target_link_libraries(kernels_objects PRIVATE Boost::context)
install(DIRECTORY ascendc/include DESTINATION include/aicsim/kernels/ascendc)
