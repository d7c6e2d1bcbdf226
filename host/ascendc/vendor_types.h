// Between aicsim's types and chips and the numbers by which the vendor's host interface knows them.
#pragma once

#include <optional>
#include <string>

#include "configs/chip.h"
#include "host/ascendc/api/graph_types.h"
#include "host/ascendc/api/platform.h"
#include "kernels/tensor_desc.h"

namespace aicsim::host::ascend_c {

// An aclDataType or aclFormat has the same numbers.
std::optional<DType> dtype_numbered(int number);
std::optional<kernels::Format> format_numbered(int number);
ge::DataType number_of(DType dtype);
ge::Format number_of(std::optional<kernels::Format> format);
// As a kernel spells it: "half".
std::string kernel_type_name(DType dtype);

fe::PlatFormInfos platform_of(const configs::Chip& chip);
// PlatformAscendCManager then describes this, and no longer the host program's chip.
void answer_platform_queries_with(const fe::PlatFormInfos& platform);

}  // namespace aicsim::host::ascend_c
