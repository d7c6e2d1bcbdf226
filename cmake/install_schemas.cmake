# Installs the JSON Schemas that the program `aicsim` prints, without the operators of any packages
# that the builder has deployed.
set(folder ${CMAKE_INSTALL_PREFIX}/share/aicsim/schemas)
file(MAKE_DIRECTORY $ENV{DESTDIR}${folder})
foreach(kind job chip)
  set(schema ${folder}/${kind}.schema.json)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env AICSIM_OPP_PATH=/dev/null
                          --unset=ASCEND_CUSTOM_OPP_PATH --unset=ASCEND_OPP_PATH
                          ${aicsim} schema ${kind}
                  OUTPUT_FILE $ENV{DESTDIR}${schema} COMMAND_ERROR_IS_FATAL ANY)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${schema})
endforeach()
