// Public header. TPipe, TQue, TBuf and the events that they use.
#pragma once

#include <ascend_c/tensors.h>

namespace AscendC {

// Each is 8 x the pipe that sets it + the pipe that waits.
#define AICSIM_EVENT(from, to) from##_##to = PIPE_##from * 8 + PIPE_##to
#define AICSIM_EVENTS(a, b) AICSIM_EVENT(a, b), AICSIM_EVENT(b, a)
enum class HardEvent : uint8_t {
  AICSIM_EVENTS(MTE2, MTE1),
  AICSIM_EVENTS(MTE1, M),
  AICSIM_EVENTS(MTE2, V),
  AICSIM_EVENTS(MTE3, V),
  AICSIM_EVENTS(M, V),
  AICSIM_EVENTS(MTE3, MTE1),
  AICSIM_EVENTS(MTE1, V),
  AICSIM_EVENTS(MTE2, M),
  AICSIM_EVENTS(M, FIX),
  AICSIM_EVENTS(MTE3, MTE2),
  AICSIM_EVENTS(S, V),
  AICSIM_EVENTS(S, MTE2),
  AICSIM_EVENTS(S, MTE3),
  AICSIM_EVENTS(MTE2, FIX),
  AICSIM_EVENTS(MTE1, FIX),
  AICSIM_EVENTS(MTE3, FIX),
  AICSIM_EVENT(V, V),
  AICSIM_EVENT(FIX, FIX),
  AICSIM_EVENT(FIX, S),
  AICSIM_EVENT(M, S),
  MAX = 63,
};
#undef AICSIM_EVENTS
#undef AICSIM_EVENT

using TEventID = int8_t;

struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

namespace lowering {

constexpr Event event_of(HardEvent event) {
  return {static_cast<Unit>(static_cast<int>(event) / 8),
          static_cast<Unit>(static_cast<int>(event) % 8)};
}

// What EnQue sets, for data on its way from one position to another.
constexpr Event event_between(TPosition source, TPosition destination) {
  const Memory to = memory_of(destination);
  switch (memory_of(source)) {
    case Memory::GM:
      return {Unit::MTE2, to == Memory::UB ? Unit::V : to == Memory::L1 ? Unit::MTE1 : Unit::M};
    case Memory::UB:
      return to == Memory::GM   ? Event{Unit::V, Unit::MTE3}
             : to == Memory::UB ? Event{Unit::MTE2, Unit::MTE3}
                                : Event{Unit::MTE3, Unit::MTE1};
    case Memory::L1:
      return {Unit::MTE1, to == Memory::FB ? Unit::FIX : to == Memory::UB ? Unit::V : Unit::M};
    default:
      return {Unit::M, Unit::FIX};
  }
}

constexpr TPosition source_of(TPosition queue) {
  switch (memory_of(queue)) {
    case Memory::L1:
      return TPosition::GM;
    case Memory::UB:
      return queue == TPosition::VECIN ? TPosition::GM : queue;
    case Memory::L0C:
      return queue;
    default:
      return TPosition::A1;
  }
}

constexpr TPosition destination_of(TPosition queue) {
  return queue == TPosition::VECOUT || queue == TPosition::CO1 || queue == TPosition::CO2
             ? TPosition::GM
             : queue;
}

// Where the buffers of a queue between the two are.
constexpr TPosition home_of(TPosition source, TPosition destination) {
  return destination == TPosition::GM || source == TPosition::CO1 ? source : destination;
}

}  // namespace lowering

template <TPosition kSource, TPosition kDestination, int32_t kDepth, auto kMask = 0>
class TQueBind {
 public:
  template <class T>
  LocalTensor<T> AllocTensor(AICSIM_SITE) {
    return LocalTensor<T>(lowering::allocate(site, queue_), kHome);
  }
  template <class T>
  void AllocTensor(LocalTensor<T>& tensor, AICSIM_SITE) {
    tensor = AllocTensor<T>(site);
  }
  template <class T>
  bool EnQue(const LocalTensor<T>& tensor, AICSIM_SITE) {
    lowering::enqueue(site, queue_, tensor.local(), queue_.forward);
    return true;
  }
  template <TPosition kFrom, TPosition kTo, class T>
  bool EnQue(const LocalTensor<T>& tensor, AICSIM_SITE) {
    lowering::enqueue(site, queue_, tensor.local(), lowering::event_between(kFrom, kTo));
    return true;
  }
  template <class T = uint8_t>
  LocalTensor<T> DeQue(AICSIM_SITE) {
    return LocalTensor<T>(lowering::dequeue(site, queue_), kHome);
  }
  template <class T>
  void DeQue(LocalTensor<T>& tensor, AICSIM_SITE) {
    tensor = DeQue<T>(site);
  }
  template <TPosition kFrom, TPosition kTo, class T>
  LocalTensor<T> DeQue(AICSIM_SITE) {
    return DeQue<T>(site);
  }
  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor, AICSIM_SITE) {
    lowering::release(site, queue_, tensor.local());
  }
  void FreeAllEvent(AICSIM_SITE) { lowering::await_releases(site, queue_); }

  int32_t GetTensorCountInQue() const { return lowering::counts_of(queue_).queued; }
  bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
  bool VacantInQue() const { return GetTensorCountInQue() < kDepth; }
  bool HasIdleBuffer() const { return lowering::counts_of(queue_).idle > 0; }

  lowering::Queue& state() { return queue_; }

 private:
  static constexpr TPosition kHome = lowering::home_of(kSource, kDestination);
  lowering::Queue queue_{lowering::memory_of(kHome), lowering::event_between(kSource, kDestination),
                         kDepth};
};

template <TPosition kPosition, int32_t kDepth, auto kMask = 0>
class TQue : public TQueBind<lowering::source_of(kPosition), lowering::destination_of(kPosition),
                             kDepth, kMask> {};

template <TPosition kSource, int32_t kDepth = 1, auto kMask = 0>
using TSCM = TQueBind<kSource, TPosition::TSCM, kDepth, kMask>;

template <TPosition kPosition = TPosition::LCM>
class TBuf {
 public:
  template <class T>
  LocalTensor<T> Get() const {
    return LocalTensor<T>(local_, kPosition);
  }
  template <class T>
  LocalTensor<T> Get(uint32_t elements) const {
    return GetWithOffset<T>(elements, 0);
  }
  template <class T>
  LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t byteOffset) const {
    LocalTensor<T> tensor(local_.from(byteOffset), kPosition);
    tensor.SetSize(elements);
    return tensor;
  }

  // It has one buffer and no flags, so that code can take a TBuf or a TQue.
  template <class T>
  LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  template <class T>
  LocalTensor<T> DeQue() const {
    return Get<T>();
  }
  template <class T>
  void EnQue(const LocalTensor<T>&) const {}
  template <class T>
  void FreeTensor(const LocalTensor<T>&) const {}

  lowering::Local& state() { return local_; }

 private:
  lowering::Local local_;
};

template <TPosition kPosition, uint32_t kBuffers = 4>
class TBufPool;

namespace lowering {

class BufferSource {
 public:
  BufferSource() = default;
  BufferSource(const BufferSource&) = delete;
  BufferSource& operator=(const BufferSource&) = delete;

  template <class Que>
  bool InitBuffer(Que& queue, uint8_t buffers, uint32_t bytes, AICSIM_SITE) {
    if constexpr (std::is_same_v<decltype(queue.state()), Queue&>) {
      init_queue(site, pool_, queue.state(), buffers, bytes);
    } else {
      InitBuffer(queue, buffers * bytes, site);
    }
    return true;
  }
  template <TPosition kPosition>
  bool InitBuffer(TBuf<kPosition>& buffer, uint32_t bytes, AICSIM_SITE) {
    buffer.state() = reserve(site, pool_, memory_of(kPosition), bytes);
    return true;
  }
  template <TPosition kPosition, uint32_t kBuffers>
  bool InitBufPool(TBufPool<kPosition, kBuffers>& pool, uint32_t bytes, AICSIM_SITE) {
    pool.pool_ = open_pool(site, pool_, memory_of(kPosition), bytes, -1);
    return true;
  }
  template <TPosition kPosition, uint32_t kBuffers>
  bool InitBufPool(TBufPool<kPosition, kBuffers>& pool, uint32_t bytes, const BufferSource& overlay,
                   AICSIM_SITE) {
    pool.pool_ = open_pool(site, pool_, memory_of(kPosition), bytes, overlay.pool_);
    return true;
  }
  void Reset(AICSIM_SITE) { reset_pool(site, pool_); }

 protected:
  int pool_ = -1;
};

}  // namespace lowering

template <TPosition kPosition, uint32_t kBuffers>
class TBufPool : public lowering::BufferSource {};

class TPipe : public lowering::BufferSource {
 public:
  TPipe(AICSIM_SITE) : site_(site) { Init(site); }
  ~TPipe() { Destroy(site_); }

  void Init(AICSIM_SITE) {
    pool_ = lowering::open_pipe(site);
    lowering::registers.pipe = this;
  }
  void Destroy(AICSIM_SITE) {
    lowering::close_pipe(site, pool_);
    pool_ = -1;
  }

  template <HardEvent kEvent>
  TEventID AllocEventID(AICSIM_SITE) {
    return static_cast<TEventID>(lowering::free_event_id(site, lowering::event_of(kEvent), true));
  }
  template <HardEvent kEvent>
  void ReleaseEventID(TEventID id) {
    lowering::release_event_id(lowering::event_of(kEvent), id);
  }
  TEventID FetchEventID(HardEvent event, AICSIM_SITE) {
    return static_cast<TEventID>(lowering::free_event_id(site, lowering::event_of(event), false));
  }
  template <HardEvent kEvent>
  TEventID FetchEventID(AICSIM_SITE) {
    return FetchEventID(kEvent, site);
  }

 private:
  lowering::Site site_;
};

template <class T, TPosition kPosition>
bool PopStackBuffer(LocalTensor<T>& tensor) {
  tensor = LocalTensor<T>(lowering::unreserved(lowering::memory_of(kPosition)), kPosition);
  return true;
}
template <TPosition kPosition>
bool PopStackBuffer(TBuf<kPosition>& buffer, TBuffAddr&) {
  buffer.state() = lowering::unreserved(lowering::memory_of(kPosition));
  return true;
}

template <Hardware kHardware = Hardware::UB>
class LocalMemAllocator {
 public:
  uint32_t GetCurAddr() const { return next_; }

  template <TPosition kPosition, class T>
  LocalTensor<T> Alloc(uint32_t elements, AICSIM_SITE) {
    constexpr auto kMemory = static_cast<lowering::Memory>(kHardware);
    const lowering::Local bytes{next_, static_cast<uint32_t>(lowering::bytes_in<T>(elements)), -1,
                                kMemory};
    next_ += static_cast<uint32_t>(lowering::padded(bytes.bytes, ONE_BLK_SIZE));
    if (lowering::has(kMemory) && next_ > lowering::capacity_of(kMemory)) {
      lowering::fail(site, "out_of_bounds", "Alloc overflows the core's buffer");
    }
    return LocalTensor<T>(bytes, kPosition);
  }
  template <TPosition kPosition, class T, uint32_t kElements>
  LocalTensor<T> Alloc(AICSIM_SITE) {
    return Alloc<kPosition, T>(kElements, site);
  }
  template <class T>
  LocalTensor<T> Alloc(uint32_t elements, AICSIM_SITE) {
    constexpr TPosition kUsual[] = {TPosition::GM, TPosition::VECCALC,  TPosition::A1,
                                    TPosition::A2, TPosition::B2,       TPosition::CO1,
                                    TPosition::C2, TPosition::C2PIPE2GM};
    return Alloc<kUsual[static_cast<int>(kHardware)], T>(elements, site);
  }
  template <class T, uint32_t kElements>
  LocalTensor<T> Alloc(AICSIM_SITE) {
    return Alloc<T>(kElements, site);
  }

 private:
  uint32_t next_ = 0;
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
  return static_cast<AscendC::TPipe*>(::aicsim::ascendc::registers.pipe);
}

namespace AscendC {
using ::GetTPipePtr;
}  // namespace AscendC
