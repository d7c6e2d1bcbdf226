find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(systemc REQUIRED IMPORTED_TARGET systemc>=2.3.4)

# Optional, for the Python package. Debian's Python packages belong to the interpreter in /usr/bin,
# which may not be the first on PATH. -DPython_EXECUTABLE=FILE chooses another.
find_program(Python_EXECUTABLE python3 HINTS /usr/bin)
find_package(Python 3.10 COMPONENTS Interpreter Development QUIET)
if(Python_FOUND)
  find_package(pybind11 2.10 CONFIG QUIET)
endif()

# The packaged SystemC is built as C++17, and refuses to link unless its users claim the same.
target_compile_definitions(PkgConfig::systemc INTERFACE SC_CPLUSPLUS=201703L)
