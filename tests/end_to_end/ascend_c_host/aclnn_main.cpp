// Calls the project's operators as the vendor's generated interface does.
#include <cstdio>

#include "acl/acl.h"
#include "aclnn_add_twice.h"
#include "aclnn_total.h"

constexpr int64_t kCount = 8;

aclTensor* upload(float first, void*& data) {
  float values[kCount];
  for (int i = 0; i < kCount; ++i) values[i] = first + i;
  aclrtMalloc(&data, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(data, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
  return aclCreateTensor(&kCount, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &kCount, 1, data);
}

void print(void* data) {
  float values[kCount];
  aclrtSynchronizeStream(nullptr);
  aclrtMemcpy(values, sizeof values, data, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("%g %g\n", values[0], values[kCount - 1]);
}

int main() {
  void *data, *workspace;
  const aclTensor* tensors[] = {upload(1, data), upload(10, data), upload(500, data)};
  const int64_t tile = 64;
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  aclnnAddTwiceGetWorkspaceSize(tensors[0], tensors[1], aclCreateIntArray(&tile, 1), true, nullptr,
                                tensors[2], &bytes, &executor);
  aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclnnAddTwice(workspace, bytes, executor, nullptr);
  print(data);
  aclnnTotalGetWorkspaceSize(aclCreateTensorList(tensors, 2), nullptr, tensors[2], &bytes,
                             &executor);
  aclnnTotal(nullptr, bytes, executor, nullptr);
  print(data);
}
