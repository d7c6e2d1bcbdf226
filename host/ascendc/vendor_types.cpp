#include "host/ascendc/vendor_types.h"

#include <algorithm>
#include <array>

#include "host/ascendc/kernel_call.h"
#include "host/ascendc/program/settings.h"
#include "isa/support/names.h"

namespace aicsim::host::ascend_c {
namespace {

struct NumberedType {
  DType dtype;
  ge::DataType number;
  std::string_view constant;
  std::string_view in_kernels;
};

constexpr auto kNumberedTypes = std::to_array<NumberedType>({
    {DType::Float32, ge::DT_FLOAT, "DT_FLOAT", "float"},
    {DType::Float16, ge::DT_FLOAT16, "DT_FLOAT16", "half"},
    {DType::BFloat16, ge::DT_BF16, "DT_BFLOAT16", "bfloat16_t"},
    {DType::Float64, ge::DT_DOUBLE, "DT_DOUBLE", "double"},
    {DType::Int8, ge::DT_INT8, "DT_INT8", "int8_t"},
    {DType::UInt8, ge::DT_UINT8, "DT_UINT8", "uint8_t"},
    {DType::Int16, ge::DT_INT16, "DT_INT16", "int16_t"},
    {DType::UInt16, ge::DT_UINT16, "DT_UINT16", "uint16_t"},
    {DType::Int32, ge::DT_INT32, "DT_INT32", "int32_t"},
    {DType::UInt32, ge::DT_UINT32, "DT_UINT32", "uint32_t"},
    {DType::Int64, ge::DT_INT64, "DT_INT64", "int64_t"},
    {DType::UInt64, ge::DT_UINT64, "DT_UINT64", "uint64_t"},
    {DType::Bool, ge::DT_BOOL, "DT_BOOL", "bool"},
});

// In the order of kernels::Format.
constexpr std::array kNumberedFormats{
    ge::FORMAT_ND,       ge::FORMAT_NCHW,      ge::FORMAT_NHWC,       ge::FORMAT_NC1HWC0,
    ge::FORMAT_NDC1HWC0, ge::FORMAT_FRACTAL_Z, ge::FORMAT_FRACTAL_NZ, ge::FORMAT_HWCN};

const NumberedType& row_of(DType dtype) {
  const auto* row = std::ranges::find(kNumberedTypes, dtype, &NumberedType::dtype);
  if (row == kNumberedTypes.end()) throw std::invalid_argument("no tensor has this type");
  return *row;
}

// Of the interface's families, one has split cores, and the later of the coupled ones has vmaxs.
platform_ascendc::SocVersion family_of(const configs::Chip& chip) {
  using platform_ascendc::SocVersion;
  if (!chip.is_coupled()) return SocVersion::ASCEND910B;
  return chip.vector_cores().runs("vmaxs.f16") ? SocVersion::ASCEND310P : SocVersion::ASCEND910;
}

std::optional<fe::PlatFormInfos> queried_platform;

}  // namespace

std::optional<DType> dtype_numbered(int number) {
  const auto* row = std::ranges::find(kNumberedTypes, number, [](const NumberedType& type) {
    return static_cast<int>(type.number);
  });
  return row == kNumberedTypes.end() ? std::nullopt : std::optional(row->dtype);
}

std::optional<kernels::Format> format_numbered(int number) {
  const auto* found = std::ranges::find(kNumberedFormats, number,
                                        [](ge::Format format) { return static_cast<int>(format); });
  if (found == kNumberedFormats.end()) return std::nullopt;
  return static_cast<kernels::Format>(found - kNumberedFormats.begin());
}

ge::DataType number_of(DType dtype) { return row_of(dtype).number; }

ge::Format number_of(std::optional<kernels::Format> format) {
  return kNumberedFormats.at(static_cast<size_t>(format.value_or(kernels::Format::ND)));
}

std::string kernel_type_name(DType dtype) { return std::string(row_of(dtype).in_kernels); }

fe::PlatFormInfos platform_of(const configs::Chip& chip) {
  using platform_ascendc::CoreMemType;
  const configs::CoreKind& vector = chip.vector_cores();
  const configs::CoreKind& cube = chip.has_cube() ? chip.cube_cores() : vector;
  fe::PlatFormInfos platform{.cube_cores = static_cast<uint32_t>(chip.has_cube() ? cube.count : 0),
                             .vector_cores = static_cast<uint32_t>(vector.count),
                             .is_split = !chip.is_coupled(),
                             .l2_bytes_per_cycle = static_cast<uint64_t>(chip.l2.bytes_per_cycle),
                             .hbm_bytes_per_cycle = static_cast<uint64_t>(chip.hbm.bytes_per_cycle),
                             .system_workspace_bytes = kSystemWorkspaceBytes,
                             .version = family_of(chip)};
  const auto set = [&](CoreMemType memory, int64_t bytes) {
    platform.bytes[static_cast<size_t>(memory)] = bytes;
  };
  set(CoreMemType::L0_A, cube.bytes_of(Space::L0A));
  set(CoreMemType::L0_B, cube.bytes_of(Space::L0B));
  set(CoreMemType::L0_C, cube.bytes_of(Space::L0C));
  set(CoreMemType::L1, cube.bytes_of(Space::L1));
  set(CoreMemType::BT, cube.bytes_of(Space::BT));
  set(CoreMemType::FB, cube.bytes_of(Space::FB));
  set(CoreMemType::UB, vector.bytes_of(Space::UB));
  set(CoreMemType::L2, chip.l2.bytes);
  set(CoreMemType::HBM, chip.hbm.bytes);
  return platform;
}

void answer_platform_queries_with(const fe::PlatFormInfos& platform) {
  queried_platform = platform;
}

}  // namespace aicsim::host::ascend_c

// NOLINTBEGIN(readability-identifier-naming)
platform_ascendc::PlatformAscendC* platform_ascendc::PlatformAscendCManager::GetInstance(
    const char* /*name*/) {
  namespace own = aicsim::host::ascend_c;
  if (!own::queried_platform)
    own::queried_platform = own::platform_of(own::program_settings().chip);
  static PlatformAscendC instance(&*own::queried_platform);
  return &instance;
}

int ge::GetSizeByDataType(DataType type) {
  const auto dtype = aicsim::host::ascend_c::dtype_numbered(type);
  return dtype ? static_cast<int>(aicsim::bytes_of(*dtype)) : -1;
}

std::string ge::TypeUtils::DataTypeToSerialString(DataType type) {
  const auto dtype = aicsim::host::ascend_c::dtype_numbered(type);
  return std::string(dtype ? aicsim::host::ascend_c::row_of(*dtype).constant : "UNDEFINED");
}

std::string ge::TypeUtils::FormatToSerialString(Format format) {
  const auto known = aicsim::host::ascend_c::format_numbered(format);
  return std::string(known ? aicsim::kernels::name_of(*known) : "RESERVED");
}
// NOLINTEND(readability-identifier-naming)
