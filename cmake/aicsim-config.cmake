# find_package(aicsim) gives aicsim::aicsim and, where there is GoogleTest, aicsim::checker. The
# component `systemc` gives aicsim::systemc, for a platform that has the chip as a module.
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

if("systemc" IN_LIST aicsim_FIND_COMPONENTS AND NOT TARGET aicsim::systemc)
  find_dependency(PkgConfig)
  pkg_check_modules(aicsim_systemc QUIET IMPORTED_TARGET systemc>=2.3.4)
  if(aicsim_systemc_FOUND)
    add_library(aicsim::systemc INTERFACE IMPORTED)
    target_link_libraries(aicsim::systemc INTERFACE aicsim::aicsim PkgConfig::aicsim_systemc)
    # As the library itself was built: see dependencies.cmake.
    target_compile_definitions(aicsim::systemc INTERFACE SC_CPLUSPLUS=201703L)
  elseif(aicsim_FIND_REQUIRED_systemc)
    set(aicsim_FOUND FALSE)
    set(aicsim_NOT_FOUND_MESSAGE "aicsim::systemc needs SystemC 2.3.4 or later (libsystemc-dev)")
  endif()
endif()

# aicsim_add_operators(NAME SOURCE...) makes a library for `aicsim package`. One of the sources has
# AICSIM_PACKAGE.
function(aicsim_add_operators name)
  set(list ${CMAKE_BINARY_DIR}/aicsim/libraries.txt)
  if(NOT TARGET aicsim_operators)
    add_custom_target(aicsim_operators)
    file(WRITE ${list} "")
  endif()
  file(APPEND ${list} "lib${name}.so\n")
  add_library(${name} MODULE ${ARGN})
  add_dependencies(aicsim_operators ${name})
  target_link_libraries(${name} PRIVATE aicsim::aicsim)
  # It names its source lines from the project's folder, and uses the aicsim that loads it.
  target_compile_options(${name} PRIVATE "-fmacro-prefix-map=${CMAKE_SOURCE_DIR}/=" -ffp-contract=off)
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
  # For a later aicsim, which rebuilds the library from the package's sources.
  file(GENERATE OUTPUT ${CMAKE_BINARY_DIR}/aicsim/lib/lib${name}.so.defines
       CONTENT "$<JOIN:$<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>,\n>"
       CONDITION $<COMPILE_LANGUAGE:CXX>)
  set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON CXX_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/aicsim/lib)
endfunction()

# aicsim_add_unit_test(NAME LIBRARY SOURCE...) makes a GoogleTest program in which the Checker knows
# the library's operators. `aicsim test` and ctest both run it.
function(aicsim_add_unit_test name library)
  set(list ${CMAKE_BINARY_DIR}/aicsim/unit-tests.txt)
  if(NOT TARGET aicsim_unit_tests)
    add_custom_target(aicsim_unit_tests)
    file(WRITE ${list} "")
  endif()
  file(APPEND ${list} "${name}\n")
  if(NOT TARGET aicsim::checker)
    message(WARNING "${name} is left out: it needs GoogleTest and aicsim::checker")
    return()
  endif()
  set(loader ${CMAKE_CURRENT_BINARY_DIR}/${name}_loader.cpp)
  file(GENERATE OUTPUT ${loader} INPUT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/load_operators.cpp.in
       TARGET ${library})
  add_executable(${name} ${ARGN} ${loader})
  add_dependencies(${name} ${library})
  add_dependencies(aicsim_unit_tests ${name})
  target_link_libraries(${name} PRIVATE aicsim::checker GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/aicsim/bin)
  add_test(NAME ${name} COMMAND ${name})
endfunction()
