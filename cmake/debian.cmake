# `cpack` in the build folder makes a Debian package of what `cmake --install` lays out, under /usr.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The aicsim project" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_permissions.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Runs kernels, operators and networks on a SystemC model of the chip, and gives
their values, cycles, timeline and faults.")

# The libraries that it links are worked out from its files. These are what it takes to compile
# Ascend C, operator packages and platforms against its headers.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(depends g++ binutils "cmake (>= 3.25)" make pkg-config libboost-dev libfmt-dev libgtest-dev
            libsystemc-dev)

set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} aicsim ALL / ${PROJECT_BINARY_DIR} aicsim debian /)
set(only_in_debian COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/aicsim RENAME copyright
        ${only_in_debian})
if(TARGET aicsim_python)
  math(EXPR next_minor "${Python_VERSION_MINOR} + 1")
  list(APPEND depends "python3 (>= 3.${Python_VERSION_MINOR})" "python3 (<< 3.${next_minor})"
                      python3-numpy)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-pytest, python3-torch, python3-distributed, clang")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/aicsim.pth CONTENT "../../aicsim/python\n")
  install(FILES ${PROJECT_BINARY_DIR}/aicsim.pth DESTINATION lib/python3/dist-packages
          ${only_in_debian})
  # Python leaves its byte code beside the package, where dpkg does not know of it.
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/debian/prerm
       CONTENT "#!/bin/sh\nset -e\npy3clean -p aicsim\n")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/prerm)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
