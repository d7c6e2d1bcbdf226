# aicsim_embed(TARGET NAMESPACE FUNCTION BASE FILE...) gives the target a function that returns the
# text of the files as a span of EmbeddedFile, each named by its path below BASE.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(aicsim_embed target namespace function base)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -Doutput=${output} -Dnamespace=${namespace} -Dfunction=${function}
              -Dbase=${base} "-Dfiles=${ARGN}" -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      COMMENT "Embedding ${function}" VERBATIM)
    target_sources(${target} PRIVATE ${output})
    # It does not exist until the build, so it must stay out of what clang-tidy reads.
    set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endfunction()
  return()
endif()

set(rows "")
foreach(file IN LISTS files)
  file(RELATIVE_PATH name ${base} ${file})
  file(READ ${file} text)
  string(APPEND rows "{\"${name}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE ${output} "// Generated.
#include \"traces/embedded_file.h\"

namespace ${namespace} {

std::span<const traces::EmbeddedFile> ${function}() {
  using namespace std::literals;
  static constexpr traces::EmbeddedFile kFiles[] = {
${rows}  };
  return kFiles;
}

}  // namespace ${namespace}
")
