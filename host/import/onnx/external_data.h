// The weights that an ONNX model keeps in files beside it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/import/value.h"

namespace aicsim::host::importer {

class ExternalData {
 public:
  explicit ExternalData(std::string model_path) : model_path_(std::move(model_path)) {}

  // By the keys `location`, `offset` and `length`. Throws InputError, also for a file that is
  // outside the model's folder or is reached by a link that leaves it.
  Constant read(const TensorDesc& desc, const std::map<std::string, std::string>& keys);

  const std::vector<std::string>& files() const { return files_; }

 private:
  std::string model_path_;
  std::vector<std::string> files_;
};

}  // namespace aicsim::host::importer
