aicsim_tests(traces aicsim_traces nlohmann_json::nlohmann_json)
