#include "host/import/onnx/external_data.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "host/import/construction.h"
#include "host/import/lowering/algebra.h"
#include "host/tensors/tensor.h"

namespace aicsim::host::importer {
namespace {

using FilePath = std::filesystem::path;

bool stays_inside(const FilePath& relative) {
  return !relative.empty() && relative.is_relative() && *relative.begin() != "..";
}

FilePath external_file(const FilePath& model, const std::string& location) {
  if (location.empty()) refuse("its external data have no location");
  std::error_code error;
  const FilePath folder = std::filesystem::absolute(model, error).parent_path();
  if (stays_inside(FilePath(location).lexically_normal())) {
    FilePath file = std::filesystem::canonical(folder / location, error);
    if (error) refuse("cannot read its external data '{}': {}", location, error.message());
    // A download cache links the model and its data alike into one other folder.
    for (const FilePath& home : {std::filesystem::canonical(folder, error),
                                 std::filesystem::canonical(model, error).parent_path()}) {
      if (stays_inside(file.lexically_relative(home))) return file;
    }
  }
  refuse("its external data '{}' are outside the model's folder", location);
}

}  // namespace

Constant ExternalData::read(const TensorDesc& desc,
                            const std::map<std::string, std::string>& keys) {
  const auto number = [&](const std::string& key, uint64_t value) {
    if (!keys.contains(key)) return value;
    const std::string& text = keys.at(key);
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (fault == std::errc() && end == text.data() + text.size()) return value;
    refuse("the {} of its external data is '{}', which is no count of bytes", key, text);
  };
  const std::string location = keys.contains("location") ? keys.at("location") : "";
  const FilePath file = external_file(model_path_, location);
  make_room_for(desc);
  const auto needed = static_cast<uint64_t>(desc.bytes());
  const uint64_t offset = number("offset", 0);
  if (const uint64_t length = number("length", needed); length != needed) {
    refuse("{} takes {} bytes, but its external data have {}", describe(desc), needed, length);
  }
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(file, error);
  if (error) refuse("cannot read its external data '{}': {}", location, error.message());
  if (offset > size || needed > size - offset) {
    refuse("its external data '{}' are truncated, at {} bytes", location, size);
  }
  std::vector<std::byte> bytes(needed);
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(static_cast<std::streamoff>(offset));
  if (!stream.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    refuse("cannot read its external data '{}'", location);
  }
  if (std::ranges::count(files_, file.string()) == 0) files_.push_back(file.string());
  return {desc, graphs::make_data(std::move(bytes))};
}

}  // namespace aicsim::host::importer
