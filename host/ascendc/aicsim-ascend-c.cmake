# aicsim_ascend_c(TARGET [PROJECTS DIR...] [NO_AUTO_SYNC]) has aicsim-c++ compile the C++ and .asc
# sources of an executable or a library, and links it with aicsim.
function(aicsim_ascend_c target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "NO_AUTO_SYNC" "" "PROJECTS")
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "aicsim_ascend_c does not take ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(launcher ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../bin/aicsim-c++ ABSOLUTE)
  foreach(project IN LISTS ARG_PROJECTS)
    get_filename_component(project ${project} ABSOLUTE)
    list(APPEND launcher --project ${project})
  endforeach()
  if(ARG_NO_AUTO_SYNC)
    list(APPEND launcher --cce-auto-sync=off)
  endif()
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${launcher};--compiler"
                        LINKER_LANGUAGE CXX)

  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.(asc|cce)$")
  if(sources)
    set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CXX)
  endif()
  # As a file, since the target would also bring its language standard and its headers.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES $<TARGET_FILE:aicsim::aicsim>)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<TARGET_FILE:aicsim::aicsim>)
endfunction()
