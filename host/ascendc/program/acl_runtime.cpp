// The aclrt calls: devices, streams, events, memory and copies.
#include <fmt/format.h>

#include <cstring>

#include "host/ascendc/program/session.h"
#include "host/ascendc/program/settings.h"
#include "host/ascendc/vendor_types.h"

namespace aicsim::host::ascend_c {
namespace {

// There is one device, so a context is only a handle.
aclrtContext current_context = &current_context;

template <typename T>
aclError give(T* to, std::type_identity_t<T> value) {
  if (to == nullptr) throw InputError("the pointer to the result is null");
  *to = value;
  return ACL_SUCCESS;
}

aclError check_device(int64_t device) {
  if (device != 0)
    throw InputError(fmt::format("there is no device {}; the only one is 0", device));
  return ACL_SUCCESS;
}

void* handle_of(auto id) { return reinterpret_cast<void*>(static_cast<uintptr_t>(id)); }
EventId event_of(aclrtEvent event) { return static_cast<EventId>(stream_of(event)); }

aclError wait_for_all(Session& session) {
  return session.wait([&] { session.runtime().synchronize(); });
}

// One end of a copy or a fill.
class CopyEnd {
 public:
  CopyEnd(Session& session, const void* pointer, uint64_t bytes, bool is_said_device,
          const char* role)
      : buffer(session.memory().find(pointer)) {
    if (pointer == nullptr) throw InputError(fmt::format("the {} is null", role));
    std::optional<uint64_t> room = session.memory().pinned_room(pointer);
    is_pageable = buffer == nullptr && !room;
    if (is_pageable && is_said_device)
      throw InputError(
          fmt::format("the {} is not in device memory: it is the host's, or was freed", role));
    if (buffer != nullptr) {
      address = buffer->address_of(pointer);
      room = buffer->address + buffer->bytes - address;
    }
    if (room && bytes > *room)
      throw InputError(fmt::format("{} bytes do not fit the {}, whose allocation has {} from there",
                                   bytes, role, *room));
  }

  Buffer* buffer;
  uint64_t address = 0;
  bool is_pageable = false;
};

// The device would not wait, and a program that counts on luck there should be told.
void settle_before_copy(Session& session, const Buffer* buffer) {
  if (buffer == nullptr || buffer->pending_launches == 0) return;
  session.warn(
      "unsynchronized", place_of_program(),
      fmt::format(
          "this copy does not wait for the kernel that uses '{}'; synchronize its stream first",
          buffer->name));
  wait_for_all(session);
}

void check_room(size_t room, size_t bytes) {
  if (bytes > room)
    throw InputError(fmt::format("{} bytes do not fit the stated room of {}", bytes, room));
}

TaskHooks marking_written(Buffer* buffer) {
  return {.on_end = [buffer](const TaskRecord& /*record*/) { buffer->was_copied_to = true; }};
}

// Without a stream, or with memory that is not pinned, the host waits.
aclError copy_bytes(Session& session, void* to, size_t room, const void* from, size_t bytes,
                    aclrtMemcpyKind kind, std::optional<StreamId> stream) {
  if (bytes == 0) return ACL_SUCCESS;
  check_room(room, bytes);
  const bool is_on_device = kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
  const CopyEnd target(session, to, bytes, is_on_device || kind == ACL_MEMCPY_HOST_TO_DEVICE,
                       "destination");
  const CopyEnd source(session, from, bytes, is_on_device || kind == ACL_MEMCPY_DEVICE_TO_HOST,
                       "source");
  if (!stream) {
    settle_before_copy(session, target.buffer);
    settle_before_copy(session, source.buffer);
  }
  Runtime& runtime = session.runtime();
  const StreamId on = stream.value_or(session.own_stream());
  const auto wait = [&] { return session.wait([&] { runtime.synchronize(on); }); };
  if (target.buffer != nullptr && source.buffer != nullptr) {
    runtime.copy_on_device(on, target.address, source.address, bytes,
                           marking_written(target.buffer));
  } else if (target.buffer != nullptr) {
    runtime.copy_to_device(on, target.address, {static_cast<const std::byte*>(from), bytes},
                           marking_written(target.buffer));
  } else if (source.buffer != nullptr) {
    runtime.copy_to_host(on, {static_cast<std::byte*>(to), bytes}, source.address);
  } else {
    const aclError status = wait();
    std::memmove(to, from, bytes);
    return status;
  }
  return !stream || target.is_pageable || source.is_pageable ? wait() : ACL_SUCCESS;
}

aclError fill_bytes(Session& session, void* to, size_t room, int32_t value, size_t bytes,
                    std::optional<StreamId> stream) {
  if (bytes == 0) return ACL_SUCCESS;
  check_room(room, bytes);
  const CopyEnd target(session, to, bytes, false, "destination");
  const StreamId on = stream.value_or(session.own_stream());
  if (!stream) settle_before_copy(session, target.buffer);
  if (target.buffer != nullptr) {
    session.runtime().fill(on, target.address, static_cast<std::byte>(value), bytes,
                           marking_written(target.buffer));
    if (stream) return ACL_SUCCESS;
  }
  const aclError status = session.wait([&] { session.runtime().synchronize(on); });
  if (target.buffer == nullptr) std::memset(to, value, bytes);
  return status;
}

aclError allocate_on_device(Session& session, void** pointer, size_t bytes) {
  give(pointer, nullptr);
  return give(pointer, const_cast<std::byte*>(session.memory().allocate(bytes).data));
}

aclError elapsed_time(Session& session, float* milliseconds, aclrtEvent start, aclrtEvent end) {
  const std::optional<Cycle> first = session.runtime().time_of(event_of(start));
  const std::optional<Cycle> last = session.runtime().time_of(event_of(end));
  if (!first || !last) throw InputError("an event has not happened; record both, and synchronize");
  const configs::Chip& chip = session.chip();
  return give(
      milliseconds,
      static_cast<float>((chip.to_microseconds(*last) - chip.to_microseconds(*first)) / 1000));
}

aclError device_figure(Session& session, uint32_t device, int64_t* value, bool wants_vector) {
  check_device(device);
  const fe::PlatFormInfos platform = platform_of(session.chip());
  return give(value, wants_vector ? platform.vector_cores : platform.cube_cores);
}

}  // namespace

// The body of a call. `session` is in scope.
#define AICSIM_ACL_CALL(failure, ...)                        \
  {                                                          \
    return guard_call(                                       \
        __func__,                                            \
        [&]([[maybe_unused]] Session& session) -> aclError { \
          __VA_ARGS__;                                       \
          return ACL_SUCCESS;                                \
        },                                                   \
        failure);                                            \
  }
#define AICSIM_ACL(...) AICSIM_ACL_CALL(ACL_ERROR_INVALID_PARAM, __VA_ARGS__)

// NOLINTBEGIN(readability-identifier-naming)
// clang-format off
extern "C" {

aclError aclInit(const char* /*config_path*/) AICSIM_ACL()
aclError aclFinalize() AICSIM_ACL(return wait_for_all(session))
const char* aclGetRecentErrMsg() { return latest_error().c_str(); }

aclError aclrtSetDevice(int32_t device)
    AICSIM_ACL_CALL(ACL_ERROR_RT_INVALID_DEVICEID, check_device(device))
aclError aclrtResetDevice(int32_t device)
    AICSIM_ACL(check_device(device); return wait_for_all(session))
aclError aclrtGetDevice(int32_t* device) AICSIM_ACL(give(device, 0))
aclError aclrtGetDeviceCount(uint32_t* count) AICSIM_ACL(give(count, 1))
aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value)
    AICSIM_ACL(device_figure(session, device, value, attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM))
aclError aclGetDeviceCapability(uint32_t device, aclDeviceInfo info, int64_t* value)
    AICSIM_ACL(device_figure(session, device, value, info == ACL_DEVICE_INFO_VECTOR_CORE_NUM);
               if (info == ACL_DEVICE_INFO_L2_SIZE) give(value, session.chip().l2.bytes))
aclError aclrtGetRunMode(aclrtRunMode* mode) AICSIM_ACL(give(mode, ACL_HOST))
const char* aclrtGetSocName() { return program_settings().soc_name.c_str(); }
aclError aclrtSynchronizeDevice() AICSIM_ACL(return wait_for_all(session))

aclError aclrtCreateContext(aclrtContext* context, int32_t device)
    AICSIM_ACL(check_device(device); give(context, current_context))
aclError aclrtDestroyContext(aclrtContext /*context*/) AICSIM_ACL(return wait_for_all(session))
aclError aclrtSetCurrentContext(aclrtContext context)
    AICSIM_ACL(if (context != current_context) throw InputError("this is not a context"))
aclError aclrtGetCurrentContext(aclrtContext* context) AICSIM_ACL(give(context, current_context))

aclError aclrtCreateStream(aclrtStream* stream)
    AICSIM_ACL(give(stream, handle_of(session.runtime().create_stream())))
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/, uint32_t /*flags*/)
    AICSIM_ACL(give(stream, handle_of(session.runtime().create_stream())))
aclError aclrtDestroyStream(aclrtStream stream)
    AICSIM_ACL(return session.wait([&] { session.runtime().destroy(stream_of(stream)); }))
aclError aclrtDestroyStreamForce(aclrtStream stream)
    AICSIM_ACL(return session.wait([&] { session.runtime().destroy(stream_of(stream)); }))
aclError aclrtSynchronizeStream(aclrtStream stream)
    AICSIM_ACL(return session.wait([&] { session.runtime().synchronize(stream_of(stream)); }))
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t /*milliseconds*/)
    AICSIM_ACL(return session.wait([&] { session.runtime().synchronize(stream_of(stream)); }))
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
    AICSIM_ACL(session.runtime().wait(stream_of(stream), event_of(event)))

aclError aclrtCreateEvent(aclrtEvent* event)
    AICSIM_ACL(give(event, handle_of(session.runtime().create_event())))
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t /*flags*/)
    AICSIM_ACL(give(event, handle_of(session.runtime().create_event())))
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t /*flags*/)
    AICSIM_ACL(give(event, handle_of(session.runtime().create_event())))
aclError aclrtDestroyEvent(aclrtEvent event) AICSIM_ACL(session.runtime().destroy(event_of(event)))
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
    AICSIM_ACL(session.runtime().record(stream_of(stream), event_of(event)))
// Each record makes the event anew, so this only checks it.
aclError aclrtResetEvent(aclrtEvent event, aclrtStream /*stream*/)
    AICSIM_ACL(session.runtime().time_of(event_of(event)))
aclError aclrtSynchronizeEvent(aclrtEvent event)
    AICSIM_ACL(return session.wait([&] { session.runtime().synchronize(event_of(event)); }))
aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end)
    AICSIM_ACL(elapsed_time(session, milliseconds, start, end))

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy /*policy*/)
    AICSIM_ACL_CALL(ACL_ERROR_RT_MEMORY_ALLOCATION, allocate_on_device(session, pointer, bytes))
aclError aclrtMallocAlign32(void** pointer, size_t bytes, aclrtMemMallocPolicy /*policy*/)
    AICSIM_ACL_CALL(ACL_ERROR_RT_MEMORY_ALLOCATION, allocate_on_device(session, pointer, bytes))
aclError aclrtFree(void* pointer)
    AICSIM_ACL(if (pointer == nullptr) return ACL_ERROR_INVALID_PARAM;
               return session.wait([&] { session.memory().release(pointer); }))
aclError aclrtMallocHost(void** pointer, size_t bytes)
    AICSIM_ACL_CALL(ACL_ERROR_RT_MEMORY_ALLOCATION, give(pointer, nullptr);
                    give(pointer, session.memory().allocate_pinned(bytes)))
aclError aclrtFreeHost(void* pointer)
    AICSIM_ACL(if (pointer == nullptr) return ACL_ERROR_INVALID_PARAM;
               return session.wait([&] { session.memory().release_pinned(pointer); }))
aclError aclrtGetMemInfo(aclrtMemAttr /*memory*/, size_t* free_bytes, size_t* total_bytes)
    AICSIM_ACL(give(total_bytes, session.chip().hbm.bytes);
               give(free_bytes, *total_bytes - session.memory().bytes_in_use()))
aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind)
    AICSIM_ACL(return copy_bytes(session, to, room, from, bytes, kind, std::nullopt))
aclError aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream stream)
    AICSIM_ACL(return copy_bytes(session, to, room, from, bytes, kind, stream_of(stream)))
aclError aclrtMemset(void* to, size_t room, int32_t value, size_t bytes)
    AICSIM_ACL(return fill_bytes(session, to, room, value, bytes, std::nullopt))
aclError aclrtMemsetAsync(void* to, size_t room, int32_t value, size_t bytes, aclrtStream stream)
    AICSIM_ACL(return fill_bytes(session, to, room, value, bytes, stream_of(stream)))

}  // extern "C"
// clang-format on
// NOLINTEND(readability-identifier-naming)

}  // namespace aicsim::host::ascend_c
