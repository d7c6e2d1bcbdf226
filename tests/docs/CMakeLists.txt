# Debian's pytest belongs to /usr/bin/python3, which may not be the first on PATH.
find_program(AICSIM_PYTHON python3 HINTS /usr/bin REQUIRED)

add_test(NAME docs COMMAND ${AICSIM_PYTHON} -B -m pytest -q -p no:cacheprovider
                           ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(docs PROPERTIES ENVIRONMENT "AICSIM=$<TARGET_FILE:aicsim>" TIMEOUT 600 COST 100
                     LABELS full_size)
