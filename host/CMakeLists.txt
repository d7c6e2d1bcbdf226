aicsim_library(host
               PUBLIC aicsim_sim aicsim_kernels aicsim_traces aicsim_configs
               PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json onnx_proto
               EXCLUDE cli/main.cpp)
target_compile_definitions(aicsim_host PRIVATE AICSIM_VERSION="${PROJECT_VERSION}")

add_executable(aicsim cli/main.cpp)
target_link_libraries(aicsim PRIVATE aicsim_host)
install(TARGETS aicsim)
