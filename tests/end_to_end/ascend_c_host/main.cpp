// A host program that does what its argument names.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "acl/acl.h"
#include "aclrtlaunch_add.h"
#include "aclrtlaunch_exp.h"
#include "aclrtlaunch_fill.h"
#include "tiling.h"
#include "tiling/platform/platform_ascendc.h"

void add_do(uint32_t blocks, void* l2, void* stream, void* x, void* y, void* z, AddTiling tiling);
void launch_form(int form, void* stream, float* out);

constexpr uint32_t kCount = 5003;
constexpr size_t kBytes = kCount * sizeof(float);

int main(int, char** words) {
  const auto is = [&](const char* name) { return std::strcmp(words[1], name) == 0; };
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtStream stream = nullptr;
  aclrtCreateStream(&stream);
  float* host = nullptr;
  aclrtMallocHost((void**)&host, kBytes);
  void *x, *y, *z;
  for (void** tensor : {&x, &y, &z}) aclrtMalloc(tensor, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  for (uint32_t i = 0; i < kCount; ++i) host[i] = i;
  aclrtMemcpy(x, kBytes, host, kBytes, ACL_MEMCPY_HOST_TO_DEVICE);
  if (!is("unwritten")) aclrtMemcpy(y, kBytes, x, kBytes, ACL_MEMCPY_DEVICE_TO_DEVICE);
  AddTiling tiling{0, kCount + (is("overrun") ? 4000 : 0), is("crash") ? 24U : 256U};

  if (is("forms")) {
    for (int form = 0; form < 5; ++form) {
      aclrtMemsetAsync(z, kBytes, 0, kBytes, stream);
      if (form == 4) ACLRT_LAUNCH_KERNEL(exp)(1, stream, z, 5);
      launch_form(form, stream, (float*)z);
      aclrtMemcpyAsync(host, kBytes, z, kBytes, ACL_MEMCPY_DEVICE_TO_HOST, stream);
      aclrtSynchronizeStream(stream);
      for (int slot = 0; slot < 6; ++slot) std::printf("%g", host[16 * slot]);
      std::printf("\n");
    }
  } else if (is("platform")) {
    const auto* platform = platform_ascendc::PlatformAscendCManager::GetInstance();
    uint64_t ub = 0;
    platform->GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
    std::printf("%s %u %u %lu\n", aclrtGetSocName(), platform->GetCoreNumAic(),
                platform->GetCoreNumAiv(), ub);
  } else if (is("events")) {
    aclrtStream other = nullptr;
    aclrtCreateStream(&other);
    aclrtEvent start, end;
    aclrtCreateEvent(&start);
    aclrtCreateEvent(&end);
    aclrtRecordEvent(start, stream);
    ACLRT_LAUNCH_KERNEL(add)(4, stream, x, y, z, &tiling);
    aclrtRecordEvent(end, stream);
    aclrtStreamWaitEvent(other, end);
    aclrtMemcpyAsync(host, kBytes, z, kBytes, ACL_MEMCPY_DEVICE_TO_HOST, other);
    aclrtSynchronizeStream(other);
    float milliseconds = 0;
    aclrtEventElapsedTime(&milliseconds, start, end);
    std::printf("%g %g\n", host[kCount - 1], 1000 * milliseconds);
  } else if (is("misuse")) {
    const aclError codes[] = {
        aclrtMemcpy(z, 2 * kBytes, host, kBytes + 4, ACL_MEMCPY_HOST_TO_DEVICE),  // TOO_LONG
        aclrtFree(host),                                                          // NOT_DEVICE
        aclrtSetDevice(3),                                                        // NO_DEVICE
        aclrtSynchronizeStream(host),                                             // NO_STREAM
        aclrtMalloc(&x, size_t{1} << 50, ACL_MEM_MALLOC_HUGE_FIRST)};             // TOO_LARGE
    for (const aclError code : codes) std::printf("%d\n", code);
  } else if (is("no_blocks")) {
    add_do(0, nullptr, stream, x, y, z, tiling);
  } else if (is("too_few")) {
    ACLRT_LAUNCH_KERNEL(add)(1, stream, x, y);  // TOO_FEW
  } else if (is("tail")) {
    ACLRT_LAUNCH_KERNEL(fill)(1, stream, (float*)z + kCount - 3, 16);
    std::exit(0);  // with the launch still on its stream
  } else {
    add_do(4, nullptr, stream, x, is("host_pointer") ? host : y, z, tiling);
    if (!is("unsynchronized")) std::printf("status %d\n", aclrtSynchronizeStream(stream));
    aclrtMemcpy(host, kBytes, z, kBytes, ACL_MEMCPY_DEVICE_TO_HOST);  // COPY_BACK
    uint32_t right = 0;
    for (uint32_t i = 0; i < kCount; ++i) right += host[i] == 2.0F * i;
    std::printf("%u right\n", right);
  }
  aclrtDestroyStream(stream);
  aclFinalize();
}
