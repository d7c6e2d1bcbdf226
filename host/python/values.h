// The library's values as the JSON that crosses to Python and back.
#pragma once

#include <string>
#include <utility>

#include "configs/yaml.h"
#include "host/python/bridge.h"
#include "host/results/json.h"
#include "kernels/ops/operator.h"

namespace aicsim::host {

// Shows an object to the calls that Python makes back into the library meanwhile, which may nest.
template <typename T>
class Lent {
 public:
  Lent(T*& place, T& object) : place_(place), outer_(std::exchange(place, &object)) {}
  ~Lent() { place_ = outer_; }
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;

 private:
  T*& place_;
  T* outer_;
};

// call_python(), for a reply without arrays.
Json ask_python(std::string_view function, const Json& keywords,
                std::span<const TensorView> arrays = {});
std::string to_python_json(const Json& value);

// {"shape", "dtype", "format"}; the format is null if nobody named one.
Json to_python(const TensorDesc& desc);
Json to_python(const kernels::AttrValue& value);
// Scalars become numbers and booleans where they look like them.
Json to_python(const configs::YamlNode& node);

// These throw InputError.
TensorDesc desc_from_python(const Json& json);
configs::YamlNode yaml_from_python(const Json& json, const Place& place = {});

// With "ori_shape" and "ori_format", if the call has them for a tensor of that name.
Json tensor_to_python(const kernels::OpCall& call, const std::string& name, const TensorDesc& desc);
// By the declared names and in their order: a description for each input, a list for a variadic one
// and null for an absent one.
Json inputs_to_python(const kernels::Operator& op, const kernels::OpCall& call);
Json attrs_to_python(const kernels::Operator& op, const kernels::OpCall& call);

}  // namespace aicsim::host
