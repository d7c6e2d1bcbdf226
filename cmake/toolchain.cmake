set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(AICSIM_CCACHE ccache)
if(AICSIM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${AICSIM_CCACHE})
endif()

add_compile_options(
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers
  # Simulated values must not depend on whether the host can fuse a multiply with an add.
  -ffp-contract=off
  # Generated kernels name their source lines relative to the project.
  -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 warns wrongly about std::string concatenation (its bug 105651).
  add_compile_options(-Wno-restrict)
endif()

if(CMAKE_UNITY_BUILD)
  # One file's names would seem to shadow another's. The develop preset checks this.
  add_compile_options(-Wno-shadow)
  # g++ takes each of the files for a header.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()

if(AICSIM_WERROR)
  add_compile_options(-Werror)
endif()

if(AICSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS -DAICSIM_SANITIZED)
  add_link_options(-fsanitize=address,undefined)
endif()
