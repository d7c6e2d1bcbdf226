// Slow to compile, so only for the files that write JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <utility>

namespace aicsim::host {

using Json = nlohmann::ordered_json;

// For a key that the object does not have yet. Indexing would first compare it with every other.
inline void add_member(Json& object, const std::string& key, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

// Valid whatever it holds: a number that is not finite becomes null, and a byte that is not UTF-8
// the replacement character.
inline std::string dump_json(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace aicsim::host
