# Looks for everything before it complains, and names what is missing as Debian does.
set(missing_packages "")
macro(aicsim_need found debian_package)
  if(NOT ${found})
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

find_package(Threads REQUIRED)
find_package(Boost 1.74 QUIET COMPONENTS context)
aicsim_need(Boost_FOUND "libboost-dev;libboost-context-dev")
find_package(CLI11 QUIET)
aicsim_need(CLI11_FOUND libcli11-dev)
find_package(fmt QUIET)
aicsim_need(fmt_FOUND libfmt-dev)
find_package(nlohmann_json QUIET)
aicsim_need(nlohmann_json_FOUND nlohmann-json3-dev)
find_package(Protobuf QUIET)
aicsim_need(Protobuf_FOUND libprotobuf-dev)
find_package(ONNX QUIET)
aicsim_need(ONNX_FOUND libonnx-dev)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp)
aicsim_need(MUSTACHE_INCLUDE_DIR libkainjow-mustache-dev)

find_package(PkgConfig QUIET)
aicsim_need(PKG_CONFIG_FOUND pkg-config)
pkg_check_modules(archive QUIET IMPORTED_TARGET libarchive)
aicsim_need(archive_FOUND libarchive-dev)
pkg_check_modules(hwy QUIET IMPORTED_TARGET libhwy)
aicsim_need(hwy_FOUND libhwy-dev)
pkg_check_modules(yaml QUIET IMPORTED_TARGET yaml-cpp)
aicsim_need(yaml_FOUND libyaml-cpp-dev)
pkg_check_modules(systemc QUIET IMPORTED_TARGET systemc>=2.3.4)
aicsim_need(systemc_FOUND libsystemc-dev)

# Optional, for the Python package. Debian's Python packages belong to the interpreter in /usr/bin,
# which may not be the first on PATH. -DPython_EXECUTABLE=FILE chooses another.
find_program(Python_EXECUTABLE python3 HINTS /usr/bin)
find_package(Python 3.10 COMPONENTS Interpreter Development QUIET)
if(Python_FOUND)
  find_package(pybind11 2.10 CONFIG QUIET)
endif()

if(AICSIM_REQUIRE_PYTHON)
  aicsim_need(Python_FOUND python3-dev)
  aicsim_need(pybind11_FOUND pybind11-dev)
endif()

if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "aicsim needs libraries that are missing or too old. On Debian or Ubuntu:\n"
                      "  sudo apt-get install ${missing_packages}")
endif()

# The packaged SystemC is built as C++17, and refuses to link unless its users claim the same.
target_compile_definitions(PkgConfig::systemc INTERFACE SC_CPLUSPLUS=201703L)
