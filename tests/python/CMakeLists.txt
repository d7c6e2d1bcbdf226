if(NOT TARGET aicsim_python)
  return()
endif()

# One process for all of the files, since importing PyTorch and Dask takes seconds.
add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider
                             ${CMAKE_CURRENT_SOURCE_DIR})
set(environment AICSIM=$<TARGET_FILE:aicsim> PYTHONPATH=${PROJECT_BINARY_DIR}/python)
set_tests_properties(python PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900 COST 200)
