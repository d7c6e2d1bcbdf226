# What `cmake --install` lays out, and the package that `find_package(aicsim)` finds in a prefix or
# in the build tree. Nothing installed names an absolute path. host/installation.cpp knows the same
# folders.
include(CMakePackageConfigHelpers)

set(package_dir lib/cmake/aicsim)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/aicsim-checkout.txt CONTENT "${PROJECT_SOURCE_DIR}\n")

install(TARGETS aicsim_library EXPORT aicsim-targets
        LIBRARY DESTINATION lib INCLUDES DESTINATION include/aicsim)
set(exports aicsim-targets)
if(TARGET aicsim_checker)
  set_target_properties(aicsim_checker PROPERTIES EXPORT_NAME checker
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  if(PROJECT_IS_TOP_LEVEL)
    set_target_properties(aicsim_checker PROPERTIES EXCLUDE_FROM_ALL OFF)
  endif()
  # It may not have been built.
  install(TARGETS aicsim_checker EXPORT aicsim-checker-targets ARCHIVE DESTINATION lib OPTIONAL)
  list(APPEND exports aicsim-checker-targets)
endif()
foreach(name IN LISTS exports)
  install(EXPORT ${name} NAMESPACE aicsim:: DESTINATION ${package_dir})
  export(EXPORT ${name} NAMESPACE aicsim:: FILE ${PROJECT_BINARY_DIR}/${package_dir}/${name}.cmake)
endforeach()

foreach(name aicsim-config.cmake load_operators.cpp.in)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${name} ${PROJECT_BINARY_DIR}/${package_dir}/${name} COPYONLY)
  install(FILES ${CMAKE_CURRENT_LIST_DIR}/${name} DESTINATION ${package_dir})
endforeach()
write_basic_package_version_file(${PROJECT_BINARY_DIR}/${package_dir}/aicsim-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/${package_dir}/aicsim-config-version.cmake
        DESTINATION ${package_dir})

install(CODE "set(checkout [[${PROJECT_SOURCE_DIR}]])\nset(folders ${AICSIM_FOLDERS})")
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/install_headers.cmake)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md
        DESTINATION share/doc/aicsim)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/aicsim)

set(completion ${PROJECT_SOURCE_DIR}/host/cli/completion)
install(FILES ${completion}/aicsim.bash DESTINATION share/bash-completion/completions RENAME aicsim)
install(FILES ${completion}/_aicsim DESTINATION share/zsh/vendor-completions)
install(FILES ${completion}/aicsim.fish DESTINATION share/fish/vendor_completions.d)

install(CODE "set(aicsim [[$<TARGET_FILE:aicsim>]])")
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/install_schemas.cmake)
