# Debian's pytest and NumPy belong to /usr/bin/python3, which may not be the first on PATH.
find_program(AICSIM_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME end_to_end.${name}
           COMMAND ${AICSIM_PYTHON} -B -m pytest -q -p no:cacheprovider ${script})
  set_tests_properties(end_to_end.${name} PROPERTIES
                       ENVIRONMENT "AICSIM=$<TARGET_FILE:aicsim>" TIMEOUT 600 COST 100)
  if(name MATCHES "full_size|as_saved|limits|calibrate|onnx_vectors|tune_resume|verdict")
    set_tests_properties(end_to_end.${name} PROPERTIES LABELS full_size)
  endif()
endforeach()
