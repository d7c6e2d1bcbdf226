aicsim_tests(traces nlohmann_json::nlohmann_json)
