file(GLOB checker_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} checker/*.cpp)

aicsim_library(host
               PUBLIC aicsim_sim aicsim_kernels aicsim_traces aicsim_configs
               PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json onnx_proto
               EXCLUDE cli/main.cpp ${checker_sources})
target_compile_definitions(aicsim_host PRIVATE AICSIM_VERSION="${PROJECT_VERSION}")

# A report shows the source of the operator that ran.
file(GLOB_RECURSE operator_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/ops/*.cpp)
aicsim_embed(aicsim_host aicsim::host operator_sources ${PROJECT_SOURCE_DIR} ${operator_sources})

add_executable(aicsim cli/main.cpp)
target_link_libraries(aicsim PRIVATE aicsim_host)
install(TARGETS aicsim)

# The Checker is a library of its own, so that nothing else needs GoogleTest.
find_package(GTest CONFIG QUIET)
if(GTest_FOUND)
  add_library(aicsim_checker STATIC EXCLUDE_FROM_ALL ${checker_sources})
  add_library(aicsim::checker ALIAS aicsim_checker)
  target_link_libraries(aicsim_checker PUBLIC aicsim_host GTest::gtest)
  target_compile_features(aicsim_checker PUBLIC cxx_std_20)
endif()
