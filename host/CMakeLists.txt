aicsim_folder(host
              USES CLI11::CLI11 nlohmann_json::nlohmann_json onnx_proto PkgConfig::archive PkgConfig::hwy
              EXCLUDE ^checker/ ^python/bind_ ^python/embed main\\.cpp$)
target_include_directories(host_objects SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
target_compile_definitions(host_objects PRIVATE AICSIM_VERSION="${PROJECT_VERSION}")

if(AICSIM_SANITIZE)
  # Highway is far slower than plain loops until its calls are inlined.
  set_source_files_properties(tensors/loops.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

# A report shows the source of the operator that ran.
file(GLOB_RECURSE operator_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/ops/*.cpp)
aicsim_embed(host_objects aicsim::host operator_sources ${PROJECT_SOURCE_DIR} ${operator_sources})

file(GLOB_RECURSE project_templates CONFIGURE_DEPENDS packages/templates/*)
aicsim_embed(host_objects aicsim::host::packages project_templates
             ${CMAKE_CURRENT_SOURCE_DIR}/packages/templates ${project_templates})

file(GLOB example_files CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/configs/calibration/*
     ${PROJECT_SOURCE_DIR}/configs/cases/* ${PROJECT_SOURCE_DIR}/configs/jobs/*
     ${PROJECT_SOURCE_DIR}/configs/networks/* ${PROJECT_SOURCE_DIR}/kernels/ascendc/examples/*)
aicsim_embed(host_objects aicsim::host example_files ${PROJECT_SOURCE_DIR} ${example_files})

file(GLOB completion_scripts CONFIGURE_DEPENDS cli/completion/*)
aicsim_embed(host_objects aicsim::host completion_scripts ${CMAKE_CURRENT_SOURCE_DIR}/cli/completion
             ${completion_scripts})

add_executable(aicsim cli/main.cpp)
target_link_libraries(aicsim PRIVATE aicsim::aicsim)
set_target_properties(aicsim PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS aicsim)

add_subdirectory(ascendc)
add_subdirectory(python)

# The Checker is a library of its own, so that nothing else needs GoogleTest.
find_package(GTest CONFIG QUIET)
if(GTest_FOUND)
  file(GLOB checker_sources CONFIGURE_DEPENDS checker/*.cpp)
  add_library(aicsim_checker STATIC EXCLUDE_FROM_ALL ${checker_sources})
  add_library(aicsim::checker ALIAS aicsim_checker)
  target_link_libraries(aicsim_checker PUBLIC aicsim::aicsim GTest::gtest)
endif()
