aicsim_library(traces PUBLIC aicsim_isa PRIVATE nlohmann_json::nlohmann_json)
