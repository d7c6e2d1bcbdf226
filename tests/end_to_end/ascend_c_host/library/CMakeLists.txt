# A library of operator projects, for aicsim to read. It is never built.
set(SHARED ${CMAKE_CURRENT_SOURCE_DIR}/common)
