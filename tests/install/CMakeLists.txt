if(NOT TARGET aicsim_python)
  return()
endif()

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME install.${name}
           COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider ${script})
  set_tests_properties(install.${name} PROPERTIES ENVIRONMENT "AICSIM=$<TARGET_FILE:aicsim>"
                       TIMEOUT 600 COST 100 LABELS full_size)
endforeach()
