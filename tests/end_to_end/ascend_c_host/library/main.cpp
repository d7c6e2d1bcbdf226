// Scales two tensors, and prints the last element of each and the count of calls.
#include <cstdio>
#include <vector>

#include "acl/acl.h"
#include "aclnn_scale_each.h"

template <typename T>
struct Filled {
  Filled(int64_t count, aclDataType type, T value) : bytes(count * sizeof(T)) {
    aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(data, bytes, std::vector<T>(count, value).data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    tensor = aclCreateTensor(&count, 1, type, nullptr, 0, ACL_FORMAT_ND, &count, 1, data);
  }
  double last() const {
    std::vector<T> values(bytes / sizeof(T));
    aclrtMemcpy(values.data(), bytes, data, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    return values.back();
  }

  size_t bytes;
  void* data = nullptr;
  aclTensor* tensor;
};

int main() {
  aclInit(nullptr);
  aclrtSetDevice(0);
  const Filled<float> x0(8, ACL_FLOAT, 1), x1(8, ACL_FLOAT, 2), y0(8, ACL_FLOAT, 0),
      y1(8, ACL_FLOAT, 0);
  const Filled<int32_t> calls(1, ACL_INT32, 6);
  const aclTensor* inputs[] = {x0.tensor, x1.tensor};
  const aclTensor* outputs[] = {y0.tensor, y1.tensor};
  double three = 3;
  int64_t ten = 10;
  const aclScalar* scalars[] = {aclCreateScalar(&three, ACL_DOUBLE),
                                aclCreateScalar(&ten, ACL_INT64)};
  aclTensorList* x = aclCreateTensorList(inputs, 2);
  aclScalarList* scales = aclCreateScalarList(scalars, 2);
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  aclnnScaleEachGetWorkspaceSize(x, scales, calls.tensor, aclCreateTensorList(outputs, 2), &bytes,
                                 &executor);
  aclnnScaleEach(nullptr, bytes, executor, nullptr);
  aclrtSynchronizeDevice();
  std::printf("%g %g %g\n", y0.last(), y1.last(), calls.last());

  aclDestroyTensor(x0.tensor);
  const Filled<float> later(8, ACL_FLOAT, 0);  // which could take x0's place
  aclDestroyTensorList(x);
  if (aclDestroyTensor(later.tensor) != 0) return 1;
  aclDestroyScalarList(scales);
  std::printf("%d\n", aclDestroyTensor(x1.tensor));  // TWICE
}
