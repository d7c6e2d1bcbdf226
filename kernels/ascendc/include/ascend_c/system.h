// Public header. The core's identity, its modes, and synchronisation within and between cores.
#pragma once

#include <ascend_c/queues.h>

inline uint8_t* GetSysWorkSpacePtr() { return ::aicsim::ascendc::registers.system_workspace; }

namespace AscendC {

using ::GetSysWorkSpacePtr;

inline int64_t GetBlockNum() { return lowering::registers.blocks; }
inline int64_t GetSubBlockIdx() { return lowering::registers.subblock; }
inline int64_t GetSubBlockNum() { return lowering::registers.subblocks; }
inline int64_t GetTaskRatio() { return lowering::registers.subblocks; }
inline int64_t GetTaskRation() { return GetTaskRatio(); }
inline int64_t GetBlockIdx() {
  return lowering::registers.block * GetTaskRatio() + GetSubBlockIdx();
}
inline int64_t GetSystemCycle(AICSIM_SITE) {
  return static_cast<int64_t>(lowering::ask(site, "get_sys_cnt"));
}
inline void GetArchVersion(uint32_t& version) { version = __CCE_AICORE__; }
inline void InitSocState(AICSIM_SITE) { lowering::reset_core_state(site); }

inline void SetSysWorkspaceForce(GM_ADDR workspace) {
  lowering::registers.system_workspace = workspace;
}
inline void SetSysWorkspace(GM_ADDR workspace) {
  if (GetSysWorkSpacePtr() == nullptr) SetSysWorkspaceForce(workspace);
}
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
  uint8_t* const system = GetSysWorkSpacePtr();
  return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(system ? system : workspace) +
                                    RESERVED_WORKSPACE);
}

// Flags and barriers.

template <HardEvent kEvent>
void SetFlag(int32_t id, AICSIM_SITE) {
  lowering::set_flag(site, lowering::event_of(kEvent), id);
}
template <HardEvent kEvent>
void WaitFlag(int32_t id, AICSIM_SITE) {
  lowering::wait_flag(site, lowering::event_of(kEvent), id);
}
template <pipe_t kPipe>
void PipeBarrier(AICSIM_SITE) {
  lowering::barrier(site, static_cast<lowering::Unit>(kPipe));
}

template <pipe_t kFrom, pipe_t kTo>
class TQueSync {
 public:
  void SetFlag(TEventID id, AICSIM_SITE) { AscendC::SetFlag<kEvent>(id, site); }
  void WaitFlag(TEventID id, AICSIM_SITE) { AscendC::WaitFlag<kEvent>(id, site); }

 private:
  static constexpr auto kEvent = static_cast<HardEvent>(kFrom * 8 + kTo);
};

// The data cache.

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class MemDsbT { ALL, DDR, UB, SEQ };

template <class T, CacheLine kLines, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, AICSIM_SITE) {
  lowering::clean_cache(site, tensor.GetPhyAddr(), kLines == CacheLine::ENTIRE_DATA_CACHE);
}
template <MemDsbT>
void DataSyncBarrier(AICSIM_SITE) {
  lowering::issue(site, "dsb");
}
template <class T>
T ReadGmByPassDCache(const T* address, AICSIM_SITE) {
  constexpr auto kBits = sizeof(T) == 8 ? lowering::Type::S64 : lowering::kType<T>;
  return lowering::from_bits<T>(lowering::ask(site, {"ld_dev", kBits}, {address}));
}
template <class T>
void WriteGmByPassDCache(T* address, lowering::Given<T> value, AICSIM_SITE) {
  constexpr auto kBits = sizeof(T) == 8 ? lowering::Type::S64 : lowering::kType<T>;
  lowering::issue(site, {"st_dev", kBits}, {address, lowering::bits_of(value)});
}
// Hints to an instruction cache, which the model does not have.
inline void ICachePreLoad(int64_t) {}
inline int64_t GetICachePreloadStatus() { return 0; }

// Between cores.

template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t id, AICSIM_SITE) {
  if (id > 15) lowering::fail(site, "illegal", "the ids of cross-core flags are 0 to 15");
  lowering::signal_cores(site, static_cast<lowering::Unit>(kPipe), 1 + (kMode << 4) + (id << 8));
}
template <uint8_t = 0, pipe_t = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, AICSIM_SITE) {
  lowering::wait_for_cores(site, id);
}
template <pipe_t kPipe>
void NotifyEvent(uint16_t id, AICSIM_SITE) {
  CrossCoreSetFlag<2, kPipe>(id, site);
}
inline void WaitEvent(uint16_t id, AICSIM_SITE) { lowering::wait_for_cores(site, id); }
inline void SetSyncBaseAddr(uint64_t address, AICSIM_SITE) {
  lowering::issue(site, "set_ffts_base_addr", {address});
}

// The ids that SyncAll uses.
constexpr uint16_t SYNC_AIC_FLAG = 11;
constexpr uint16_t SYNC_AIV_FLAG = 12;
constexpr uint16_t SYNC_AIC_AIV_FLAG = 13;
constexpr uint16_t SYNC_AIV_ONLY_ALL = 14;

template <bool kVectorCoresOnly = true>
void SyncAll(AICSIM_SITE) {
  const lowering::Composite composite;
  const bool is_cube = lowering::registers.core_type == AIC;
  PipeBarrier<PIPE_ALL>(site);
  if (kVectorCoresOnly || !lowering::registers.is_mixed) {
    if (is_cube && lowering::registers.is_mixed) return;
    CrossCoreSetFlag<0, PIPE_MTE3>(SYNC_AIV_ONLY_ALL, site);
    CrossCoreWaitFlag(SYNC_AIV_ONLY_ALL, site);
  } else if (is_cube) {
    CrossCoreWaitFlag(SYNC_AIV_FLAG, site);
    CrossCoreSetFlag<0, PIPE_FIX>(SYNC_AIC_FLAG, site);
    CrossCoreWaitFlag(SYNC_AIC_FLAG, site);
    CrossCoreSetFlag<2, PIPE_MTE3>(SYNC_AIC_AIV_FLAG, site);
  } else {
    CrossCoreSetFlag<2, PIPE_MTE3>(SYNC_AIV_FLAG, site);
    CrossCoreWaitFlag(SYNC_AIC_AIV_FLAG, site);
  }
}

// Each core counts its arrivals in its own block of `counts`, which starts as zeros.
template <bool = true>
void SyncAll(const GlobalTensor<int32_t>& counts, const LocalTensor<int32_t>& copy,
             int32_t usedCores = 0, AICSIM_SITE) {
  if (!lowering::has(lowering::Memory::UB)) return;
  const lowering::Composite composite;
  constexpr int kSlot = B32_DATA_NUM_PER_BLOCK;
  const int64_t cores = usedCores != 0 ? usedCores : GetBlockNum() * GetTaskRatio();
  PipeBarrier<PIPE_ALL>(site);
  int32_t* const own = counts.GetPhyAddr(GetBlockIdx() * kSlot);
  const int32_t arrivals = ReadGmByPassDCache(own, site) + 1;
  WriteGmByPassDCache(own, arrivals, site);
  // Twice at least, which is how the race checker knows a poll.
  for (int64_t polls = 0, arrived = 0; arrived < cores || polls < 2; ++polls) {
    lowering::issue(site, "copy_gm_to_ubuf", {copy, counts, 1, cores});
    arrived = 0;
    while (arrived < cores && copy.GetValue(arrived * kSlot, site) >= arrivals) ++arrived;
  }
}

namespace lowering {

// Waits until a word of the signalling core's holds `from`, and flips it.
inline void flip_signal(Site site, const GlobalTensor<int32_t>& words, int32_t core, int32_t event,
                        int32_t from) {
  if (!has(Memory::UB)) return;
  const Composite composite;
  PipeBarrier<PIPE_ALL>(site);
  int32_t* const word =
      words.GetPhyAddr((GetBlockNum() * GetTaskRatio() * event + core) * B32_DATA_NUM_PER_BLOCK);
  while (ReadGmByPassDCache(word, site) != from) charge(site, 1);
  WriteGmByPassDCache(word, 1 - from, site);
}

}  // namespace lowering

template <bool = true>
void IBSet(const GlobalTensor<int32_t>& words, const LocalTensor<int32_t>&, int32_t blockIdx,
           int32_t eventID, AICSIM_SITE) {
  lowering::flip_signal(site, words, blockIdx, eventID, 0);
}
template <bool = true>
void IBWait(const GlobalTensor<int32_t>& words, const LocalTensor<int32_t>&, int32_t blockIdx,
            int32_t eventID, AICSIM_SITE) {
  lowering::flip_signal(site, words, blockIdx, eventID, 1);
}

// Blocks take turns in order. Each counts its turns in its own block of `counts`.

inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& counts,
                                          const LocalTensor<int32_t>&, AICSIM_SITE) {
  if (!lowering::has(lowering::Memory::UB)) return;
  WriteGmByPassDCache(counts.GetPhyAddr(GetBlockIdx() * B32_DATA_NUM_PER_BLOCK), 0, site);
  SyncAll(site);
}
inline void WaitPreBlock(const GlobalTensor<int32_t>& counts, const LocalTensor<int32_t>&,
                         AICSIM_SITE) {
  if (!lowering::has(lowering::Memory::UB)) return;
  const lowering::Composite composite;
  PipeBarrier<PIPE_ALL>(site);
  if (GetBlockIdx() == 0) return;
  const int32_t* const own = counts.GetPhyAddr(GetBlockIdx() * B32_DATA_NUM_PER_BLOCK);
  const int32_t turns = ReadGmByPassDCache(own, site);
  while (ReadGmByPassDCache(own - B32_DATA_NUM_PER_BLOCK, site) <= turns) lowering::charge(site, 1);
}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& counts, const LocalTensor<int32_t>&,
                            AICSIM_SITE) {
  if (!lowering::has(lowering::Memory::UB)) return;
  const lowering::Composite composite;
  PipeBarrier<PIPE_ALL>(site);
  int32_t* const own = counts.GetPhyAddr(GetBlockIdx() * B32_DATA_NUM_PER_BLOCK);
  WriteGmByPassDCache(own, ReadGmByPassDCache(own, site) + 1, site);
}

// These let launches overlap when several are fused into one. Here each starts after the last ends.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX>
void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

// Modes.

template <class T>
void SetAtomicType(AICSIM_SITE) {
  lowering::issue(site, {"set_atomic", lowering::kType<T>});
}
template <class T>
void SetAtomicAdd(AICSIM_SITE) {
  SetAtomicType<T>(site);
  lowering::issue(site, "set_atomic_add");
}
template <class T>
void SetAtomicMax(AICSIM_SITE) {
  SetAtomicType<T>(site);
  lowering::issue(site, "set_atomic_max");
}
template <class T>
void SetAtomicMin(AICSIM_SITE) {
  SetAtomicType<T>(site);
  lowering::issue(site, "set_atomic_min");
}
inline void SetAtomicNone(AICSIM_SITE) { lowering::issue(site, "set_atomic_none"); }
inline void DisableDmaAtomic(AICSIM_SITE) { SetAtomicNone(site); }

template <int8_t kFirst, int8_t kLast>
int64_t GetCtrlSpr(AICSIM_SITE) {
  return static_cast<int64_t>(lowering::ask(site, "get_ctrl") << (63 - kLast) >>
                              (63 - kLast + kFirst));
}
template <int8_t kFirst, int8_t kLast>
void SetCtrlSpr(int64_t value, AICSIM_SITE) {
  constexpr uint64_t kField = FULL_MASK >> (63 - kLast + kFirst) << kFirst;
  const uint64_t others = lowering::ask(site, "get_ctrl") & ~kField;
  lowering::issue(site, "set_ctrl", {others | (static_cast<uint64_t>(value) << kFirst & kField)});
}

enum class HF32Mode { DISABLE, ENABLE };
enum class HF32TransMode { NEAREST_EVEN, NEAREST_ZERO };

inline void SetHF32Mode(bool isOn, AICSIM_SITE) { SetCtrlSpr<46, 46>(isOn, site); }
inline void SetHF32Mode(HF32Mode mode, AICSIM_SITE) { SetHF32Mode(mode == HF32Mode::ENABLE, site); }
inline void SetHF32TransMode(bool toZero, AICSIM_SITE) { SetCtrlSpr<47, 47>(toZero, site); }
inline void SetHF32TransMode(HF32TransMode mode, AICSIM_SITE) {
  SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO, site);
}

}  // namespace AscendC
