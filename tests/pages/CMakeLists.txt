find_program(AICSIM_NODE node)
if(NOT AICSIM_NODE OR NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/playwright-core)
  message(STATUS "No tests of the pages: they need Node, playwright-core and Chromium (./dev test)")
  return()
endif()

file(GLOB scripts CONFIGURE_DEPENDS *.test.js)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME pages.${name} COMMAND ${AICSIM_NODE} ${script})
  # The browser's time would be the same under the sanitizers, so they leave these out.
  set_tests_properties(pages.${name} PROPERTIES ENVIRONMENT "AICSIM=$<TARGET_FILE:aicsim>"
                       TIMEOUT 600 COST 100 LABELS full_size)
endforeach()
