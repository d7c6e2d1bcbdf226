// A host program for add.cpp: aicsim-c++ -DTILE=4096 -DBUFFERS=2 add_main.cpp add.cpp -o app
#include <cstdio>
#include <vector>

#include "acl/acl.h"
#include "aclrtlaunch_add.h"

int main() {
  constexpr uint32_t kCount = 100000;
  constexpr uint32_t kBlocks = 8;
  constexpr size_t kBytes = kCount * sizeof(aclFloat16);
  std::vector<aclFloat16> values(kCount);
  for (uint32_t i = 0; i < kCount; ++i) values[i] = aclFloatToFloat16(i % 1000);

  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtStream stream = nullptr;
  aclrtCreateStream(&stream);
  void* x = nullptr;
  void* z = nullptr;
  aclrtMalloc(&x, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&z, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, kBytes, values.data(), kBytes, ACL_MEMCPY_HOST_TO_DEVICE);
  ACLRT_LAUNCH_KERNEL(add)(kBlocks, stream, x, x, z, kCount);
  aclrtSynchronizeStream(stream);
  aclrtMemcpy(values.data(), kBytes, z, kBytes, ACL_MEMCPY_DEVICE_TO_HOST);
  aclrtFree(x);
  aclrtFree(z);
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  aclFinalize();

  uint32_t wrong = 0;
  for (uint32_t i = 0; i < kCount; ++i) wrong += aclFloat16ToFloat(values[i]) != 2 * (i % 1000);
  std::printf("%u of %u sums are wrong\n", wrong, kCount);
  return wrong == 0 ? 0 : 1;
}
