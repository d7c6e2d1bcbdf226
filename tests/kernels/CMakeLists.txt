aicsim_tests(kernels aicsim::checker)

if(AICSIM_SANITIZE)
  # The judges take most of these tests' time.
  set_source_files_properties(naive.cpp order_oracle.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()
