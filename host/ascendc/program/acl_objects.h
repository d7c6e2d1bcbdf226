// What the opaque handles of acl.h and aclnn.h point to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "host/ascendc/api/aclnn.h"
#include "kernels/ops/operator.h"

// NOLINTBEGIN(readability-identifier-naming)
struct aclTensorDesc {
  aclDataType type;
  aclFormat format;
  std::vector<int64_t> shape;
};

struct aclDataBuffer {
  void* data;
  size_t bytes;
};

struct aclTensor : aclTensorDesc {
  std::byte* data;
  bool is_dense;
};

struct aclTensorList {
  std::vector<const aclTensor*> tensors;
  std::vector<std::shared_ptr<const void>> kept;
};

// It has each number both ways.
struct aclArray : aicsim::kernels::WideTensor {
  aicsim::DType dtype;
};

struct aclScalar : aclArray {};

struct aclScalarList : aclArray {
  std::vector<const aclScalar*> scalars;
  std::vector<std::shared_ptr<const void>> kept;
};
// NOLINTEND(readability-identifier-naming)
