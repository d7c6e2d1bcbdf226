// The three ways in which a host program launches a kernel.
#include <fmt/format.h>

#include <cstring>

#include "host/ascendc/api/cpu_debug.h"
#include "host/ascendc/kernel_call.h"
#include "host/ascendc/program/session.h"
#include "isa/support/limits.h"

namespace aicsim {
namespace host::ascend_c {
namespace {

// What the CPU-debug calls have set.
abi::Cores debug_cores = abi::Cores::Unstated;
uint64_t debug_tiling_key = 0;

void launch_from_host(Session& session, const abi::Launch& how, KernelCall call) {
  const std::string name = call.site().name;
  if (how.blocks == 0 || how.blocks > limits::kBlocks.most)
    throw InputError(fmt::format("{} is launched on {} blocks, but a launch has 1 to {}", name,
                                 how.blocks, limits::kBlocks.most));
  ProgramLaunch launch{{.program = {.name = name}, .blocks = how.blocks}};
  for (uint32_t i = 0; i < call.entry.count; ++i) {
    if (call.entry.types[i].kind != abi::Type::Kind::Pointer) continue;
    const void* pointer = nullptr;
    std::memcpy(&pointer, call.values[i].data(), sizeof pointer);
    if (Buffer* buffer = session.memory().find(pointer)) {
      session.memory().name(*buffer, call.parameter_name(i));
      call.pointers.push_back(static_cast<int>(i));
      launch.arguments.push_back(pointer);
    } else if (pointer != nullptr) {
      // The device would not mind until the kernel used it.
      session.warn("host_pointer", {how.file, how.line},
                   fmt::format("'{}' of {} is not in device memory: it is the host's, or was freed",
                               call.parameter_name(i), name));
    }
  }
  if (how.is_cpu_debug) {
    call.default_cores = debug_cores;
    call.tiling_key = debug_tiling_key;
  }
  launch.planned.native = call.make_kernel(session.chip());
  session.launch(stream_of(how.stream), std::move(launch));
  if (how.is_cpu_debug) session.wait([&] { session.runtime().synchronize(); });
}

aclError launch_guarded(const abi::Launch& how, const std::function<KernelCall()>& make_call) {
  return guard_launch(
      [&] {
        return Place{how.file, how.line};
      },
      [&](Session& session) { launch_from_host(session, how, make_call()); });
}

}  // namespace
}  // namespace host::ascend_c

int abi::launch_call(const Launch& launch, const Entry& call, void* const* values,
                     size_t functor_bytes) {
  using namespace host::ascend_c;
  return launch_guarded(launch, [&] {
    KernelCall bound{.entry = call};
    for (uint32_t i = 0; i < call.count; ++i)
      bound.values.push_back(bytes_at(values[i], call.types[i].bytes));
    bound.values.push_back(bytes_at(values[call.count], functor_bytes));
    return bound;
  });
}

int abi::launch_entry(const Launch& launch, const Entry& kernel, uint32_t count, const Type* types,
                      void* const* values) {
  using namespace host::ascend_c;
  return launch_guarded(launch, [&] {
    KernelCall call = KernelCall::of(kernel);
    if (count != kernel.count)
      throw InputError(fmt::format("{} takes {} arguments, but is launched with {}",
                                   call.site().name, kernel.count, count));
    for (uint32_t i = 0; i < count; ++i) {
      std::optional<Bytes> value = convert(types[i], values[i], kernel.types[i]);
      if (!value) {
        throw InputError(fmt::format("'{}' of {} is a {}, which cannot be made of this {}",
                                     call.parameter_name(i), call.site().name,
                                     name_of(kernel.types[i]), name_of(types[i])));
      }
      call.values[i] = std::move(*value);
    }
    return call;
  });
}

void abi::set_tiling_key(uint64_t key) { host::ascend_c::debug_tiling_key = key; }

}  // namespace aicsim

// NOLINTBEGIN(readability-identifier-naming)
void* AscendC::GmAlloc(size_t bytes) {
  using namespace aicsim::host::ascend_c;
  void* pointer = nullptr;
  guard_call("GmAlloc", [&](Session& session) {
    Buffer& buffer = session.memory().allocate(std::max<size_t>(bytes, 1));
    buffer.was_copied_to = true;  // for all that aicsim can tell
    pointer = session.runtime().device().bytes_to_write(buffer.address).data();
    return ACL_SUCCESS;
  });
  return pointer;
}

void AscendC::GmFree(void* pointer) {
  using namespace aicsim::host::ascend_c;
  guard_call("GmFree", [&](Session& session) {
    return session.wait([&] { session.memory().release(pointer); });
  });
}

void AscendC::SetKernelMode(KernelMode mode) {
  using aicsim::abi::Cores;
  constexpr std::array kCores{Cores::CubeAndTwoVectors, Cores::Cube, Cores::Vector,
                              Cores::CubeAndVector};
  aicsim::host::ascend_c::debug_cores = kCores.at(static_cast<size_t>(mode));
}
// NOLINTEND(readability-identifier-naming)
