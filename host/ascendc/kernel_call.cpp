#include "host/ascendc/kernel_call.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "isa/element.h"
#include "isa/support/input_error.h"
#include "kernels/ascendc/kernel.h"

namespace aicsim {
namespace {

thread_local const abi::Site** wanted_site = nullptr;

}  // namespace

bool abi::is_only_asked_for(const Site& site) {
  if (wanted_site == nullptr) return false;
  *wanted_site = &site;
  return true;
}

namespace host::ascend_c {
namespace {

using TypeKind = abi::Type::Kind;

std::vector<void*> addresses_of(std::vector<Bytes>& values) {
  std::vector<void*> addresses;
  addresses.reserve(values.size());
  for (Bytes& value : values) addresses.push_back(value.data());
  return addresses;
}

std::optional<Number> decode(const abi::Type& type, const void* value) {
  const std::optional<DType> dtype =
      type.kind == TypeKind::Pointer ? DType::UInt64 : dtype_of(type);
  if (!dtype) return std::nullopt;
  uint64_t bits = 0;
  std::memcpy(&bits, value, type.bytes);
  if (*dtype == DType::Float64) return std::bit_cast<double>(bits);
  if (is_float(*dtype)) return isa::decode_element(*dtype, bits);
  return static_cast<int64_t>(isa::widen_element(*dtype, bits));
}

ascendc::KernelType type_of(const abi::Site& site, const KernelCall& call) {
  abi::Cores cores = site.inferred;
  for (const abi::Cores stronger : {call.default_cores, site.stated}) {
    if (stronger != abi::Cores::Unstated) cores = stronger;
  }
  for (const abi::KeyedCores& keyed : std::span(site.keyed, site.keyed_count)) {
    if (keyed.tiling_key == call.tiling_key && keyed.cores != abi::Cores::Unstated)
      cores = keyed.cores;
  }
  switch (cores) {
    case abi::Cores::Cube:
      return ascendc::KernelType::Cube;
    case abi::Cores::CubeAndVector:
      return ascendc::KernelType::Mixed1To1;
    case abi::Cores::CubeAndTwoVectors:
      return ascendc::KernelType::Mixed1To2;
    default:
      return ascendc::KernelType::Vector;
  }
}

// As on the device, the user's part of a null workspace is not null: many kernels return if it is.
void offset_null_workspace(KernelCall& call, int workspace) {
  if (workspace < 0 || workspace >= std::ssize(call.values)) return;
  if (call.entry.types[workspace].kind != TypeKind::Pointer) return;
  const uintptr_t start = kSystemWorkspaceBytes;
  Bytes& value = call.values[workspace];
  if (value == Bytes(sizeof(start))) value = bytes_at(&start, sizeof(start));
}

// Blocks can share the values, since a kernel has copied its parameters before it can yield.
ascendc::KernelDefinition::Body body_of(KernelCall call, int workspace) {
  offset_null_workspace(call, workspace);
  const auto shared = std::make_shared<KernelCall>(std::move(call));
  return [shared, addresses = addresses_of(shared->values)](std::span<void* const> arguments) {
    if (shared->prepare) shared->prepare(arguments);
    for (size_t i = 0; i < shared->pointers.size(); ++i) {
      const int parameter = shared->pointers[i];
      if (parameter >= 0) std::memcpy(addresses[parameter], &arguments[i], sizeof(void*));
    }
    shared->entry.invoke(addresses.data());
  };
}

}  // namespace

Bytes bytes_at(const void* value, size_t count) {
  const auto* first = static_cast<const std::byte*>(value);
  return {first, first + count};
}

std::string name_of(const abi::Type& type) {
  const std::string signature = type.signature();
  const size_t first = signature.find("T = ") + 4;
  return signature.substr(first, signature.rfind(']') - first);
}

std::optional<DType> dtype_of(const abi::Type& type) {
  if (type.kind == TypeKind::Pointer) return std::nullopt;
  if (type.kind == TypeKind::Other) {
    const std::string name = name_of(type);
    if (name.ends_with("::ShortFloat<7>")) return DType::BFloat16;
    if (name.ends_with("::ShortFloat<10>")) return DType::Float16;
    return std::nullopt;
  }
  const char* family = type.kind == TypeKind::Real     ? "float"
                       : type.kind == TypeKind::Signed ? "int"
                                                       : "uint";
  return parse_dtype(fmt::format("{}{}", family, 8 * type.bytes));
}

std::optional<Bytes> encode(const abi::Type& type, Number number) {
  const std::optional<DType> dtype =
      type.kind == TypeKind::Pointer ? DType::UInt64 : dtype_of(type);
  if (!dtype) return std::nullopt;
  const auto* integer = std::get_if<int64_t>(&number);
  const double real = integer ? static_cast<double>(*integer) : std::get<double>(number);
  uint64_t bits = integer ? *integer : 0;
  if (*dtype == DType::Float64)
    bits = std::bit_cast<uint64_t>(real);
  else if (is_float(*dtype) || integer == nullptr)
    bits = isa::encode_element(*dtype, real);
  return bytes_at(&bits, type.bytes);
}

std::optional<Bytes> convert(const abi::Type& from, const void* value, const abi::Type& to) {
  if (from.kind == to.kind && from.bytes == to.bytes) return bytes_at(value, to.bytes);
  if (from.kind == TypeKind::Pointer && to.kind == TypeKind::Other) {
    const void* target = *static_cast<const void* const*>(value);
    return target == nullptr ? std::nullopt : std::optional(bytes_at(target, to.bytes));
  }
  const std::optional<Number> number = decode(from, value);
  return number ? encode(to, *number) : std::nullopt;
}

KernelCall KernelCall::of(const abi::Entry& entry) {
  KernelCall call{.entry = entry};
  for (const abi::Type& type : std::span(entry.types, entry.count))
    call.values.emplace_back(type.bytes);
  return call;
}

const abi::Site& KernelCall::site() const {
  std::vector<Bytes> copies = values;
  const abi::Site* site = nullptr;
  wanted_site = &site;
  entry.invoke(addresses_of(copies).data());
  wanted_site = nullptr;
  if (site == nullptr)
    throw InputError("this is no __global__ function, or aicsim-c++ did not compile it");
  return *site;
}

std::string KernelCall::parameter_name(size_t index) const {
  std::string_view names = site().parameters;
  for (size_t i = 0; i < index; ++i) names.remove_prefix(names.find(',') + 1);
  const std::string_view name = names.substr(0, names.find(','));
  return name.empty() ? fmt::format("argument {}", index + 1) : std::string(name);
}

std::shared_ptr<const isa::Kernel> KernelCall::make_kernel(const configs::Chip& chip) const {
  const abi::Site& found = site();
  const int system = workspace.value_or(found.workspace);
  ascendc::KernelDefinition definition{.name = found.name,
                                       .type = type_of(found, *this),
                                       .source = {found.file, found.line},
                                       .body = body_of(*this, system),
                                       .tiling_key = tiling_key,
                                       .auto_sync = found.auto_sync};
  if (const auto at = std::ranges::find(pointers, system); system >= 0 && at != pointers.end())
    definition.workspace_argument = at - pointers.begin();

  if (found.has_cube_build && definition.type != ascendc::KernelType::Vector) {
    const abi::Entry* cube = cube_entry != nullptr ? cube_entry : found.cube_build;
    if (cube == nullptr || cube->count != entry.count) {
      throw InputError(
          {found.file, found.line},
          "this file tests __DAV_C220_CUBE__ or its kin, so its kernels can be launched "
          "only if they are not templates and are given every argument");
    }
    KernelCall twin = *this;
    twin.entry = *cube;
    for (size_t i = 0; i < entry.count; ++i)
      twin.values[i] = convert(entry.types[i], values[i].data(), cube->types[i])
                           .value_or(Bytes(cube->types[i].bytes));
    definition.cube_body = body_of(std::move(twin), system);
  }
  return ascendc::make_kernel(std::move(definition), chip);
}

}  // namespace host::ascend_c
}  // namespace aicsim
