include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

aicsim_folder(traces USES nlohmann_json::nlohmann_json)

file(GLOB page_files CONFIGURE_DEPENDS page/*.js page/*.css)
aicsim_embed(traces_objects aicsim::traces page_files ${CMAKE_CURRENT_SOURCE_DIR}/page ${page_files})
