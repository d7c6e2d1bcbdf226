// Moves operands between UB and host vectors. A repeat is cut into chunks, of one vector each.

// Highway's form of include guard, which lets the file in once for each target.
#if defined(AICSIM_SIMD_CHUNKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AICSIM_SIMD_CHUNKS_INL_H
#undef AICSIM_SIMD_CHUNKS_INL_H
#else
#define AICSIM_SIMD_CHUNKS_INL_H
#endif

#include <hwy/highway.h>

#include <limits>

#include "isa/numerics/lane_types.h"
#include "isa/vector/forms.h"

#if AICSIM_TARGET_HAS_KERNELS
HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Floats of every width are computed in f32, and integers in their own width.
template <class T>
using HostLane =
    std::conditional_t<is_float(T::kType), float, std::make_signed_t<typename T::Bits>>;

// What is known at compile time of an operand's block stride: nothing, that it is 1, or that it is
// 0.
enum class Blocks : uint8_t { Strided, Contiguous, Repeated };

// A chunk may straddle blocks only if their stride is known.
template <class Source, class Result = Source, Blocks kBlocks = Blocks::Strided>
struct Chunking {
  static constexpr unsigned kRepeatLanes = lanes_of(Source::kType, Result::kType);
  static constexpr size_t kLanes =
      std::min<size_t>(kBlocks == Blocks::Strided ? kRepeatLanes / kBlocksPerRepeat : kRepeatLanes,
                       HWY_LANES(HostLane<Source>));
  static constexpr size_t kCount = kRepeatLanes / kLanes;
};

struct AllLanes {};
struct SomeLanes {
  uint32_t bits;
};

template <size_t kLanes>
HWY_INLINE SomeLanes lanes_of_chunk(LaneMask mask, size_t chunk) {
  return {static_cast<uint32_t>(mask >> chunk * kLanes) & ((1U << kLanes) - 1)};
}

template <class D>
HWY_INLINE hn::Mask<D> mask_of(D d, SomeLanes lanes) {
  const uint64_t bits = lanes.bits;
  return hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits));
}

template <class V>
HWY_INLINE V constant_like(V /*like*/, hn::TFromV<V> value) {
  return hn::Set(hn::DFromV<V>(), value);
}

// Walks through the repeats of one operand. It never touches a disabled lane.
template <class T, size_t kLanes, Blocks kBlocks = Blocks::Strided>
class Cursor {
 public:
  using Bits = typename T::Bits;
  using Tag = hn::FixedTag<Bits, kLanes>;
  using Raw = hn::Vec<Tag>;

  HWY_INLINE Cursor(const CoreState& state, const Strided& operand, uint64_t repeat = 0)
      : at_(ub_at(state, operand.base + repeat * operand.repeat_stride)),
        block_stride_(operand.block_stride),
        repeat_stride_(operand.repeat_stride) {}
  HWY_INLINE Cursor(const Instruction& in, const CoreState& state, Slot slot, uint64_t repeat = 0) {
    if (slot.exists()) *this = Cursor(state, strided(in, slot, T::kType), repeat);
  }

  HWY_INLINE void advance() {
    at_ += repeat_stride_;
    // Otherwise the compiler works out every block's offset in advance, and spills them all.
    if constexpr (kBlocks == Blocks::Strided) asm("" : "+r"(block_stride_));
  }

  HWY_INLINE Raw load(size_t chunk, AllLanes /*lanes*/) const {
    if constexpr (kBlocks == Blocks::Repeated && sizeof(Raw) > kBlockBytes) {
      const auto block = hn::LoadU(hn::Half<Tag>(), address(0));
      return hn::Combine(Tag(), block, block);
    } else {
      return hn::LoadU(Tag(), address(chunk));
    }
  }
  HWY_INLINE void store(size_t chunk, AllLanes /*lanes*/, Raw raw) const {
    hn::StoreU(raw, Tag(), address(chunk));
  }

  HWY_INLINE Raw load(size_t chunk, SomeLanes lanes) const {
    if constexpr (kHostMasksMemory) {
      return hn::MaskedLoad(mask_of(Tag(), lanes), Tag(), address(chunk));
    } else {
      std::array<Bits, kLanes> staged{};
      copy_lanes(staged.data(), address(chunk), lanes);
      return hn::LoadU(Tag(), staged.data());
    }
  }
  HWY_INLINE void store(size_t chunk, SomeLanes lanes, Raw raw) const {
    if constexpr (kHostMasksMemory) {
      hn::BlendedStore(raw, mask_of(Tag(), lanes), Tag(), address(chunk));
    } else {
      std::array<Bits, kLanes> staged;
      hn::StoreU(raw, Tag(), staged.data());
      copy_lanes(address(chunk), staged.data(), lanes);
    }
  }

 private:
  // Elsewhere Highway emulates these by touching the whole vector.
  static constexpr bool kHostMasksMemory =
      HWY_TARGET == HWY_AVX3 || (HWY_TARGET == HWY_AVX2 && sizeof(Bits) == 4);

  static HWY_NOINLINE void copy_lanes(Bits* to, const Bits* from, SomeLanes lanes) {
    for (uint32_t left = lanes.bits; left != 0; left &= left - 1) {
      std::memcpy(to + std::countr_zero(left), from + std::countr_zero(left), sizeof(Bits));
    }
  }

  HWY_INLINE Bits* address(size_t chunk) const {
    const size_t offset = chunk * kLanes * sizeof(Bits);
    const uint64_t stride = kBlocks == Blocks::Strided      ? block_stride_
                            : kBlocks == Blocks::Contiguous ? kBlockBytes
                                                            : 0;
    return reinterpret_cast<Bits*>(at_ + offset / kBlockBytes * stride + offset % kBlockBytes);
  }

  std::byte* at_ = nullptr;
  uint64_t block_stride_ = 0;
  uint64_t repeat_stride_ = 0;
};

// T::load, for a vector.
template <class T, class Raw>
HWY_INLINE auto widen(Raw raw) {
  using Tag = hn::DFromV<Raw>;
  const hn::Rebind<HostLane<T>, Tag> d;
  if constexpr (T::kType == DType::Float16) {
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, Tag>(), raw));
  } else if constexpr (T::kType == DType::BFloat16) {
    return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::Rebind<uint32_t, Tag>(), raw)));
  } else {
    return hn::BitCast(d, raw);
  }
}

template <class V>
HWY_INLINE V nan_like(V like) {
  return constant_like(like, std::bit_cast<float>(kF32Nan));
}

// T::store, for a vector. Integers only wrap.
template <class T, class V>
HWY_INLINE auto narrow(V value, uint64_t ctrl) {
  using D = hn::DFromV<V>;
  const hn::Rebind<typename T::Bits, D> raw;
  if constexpr (is_float(T::kType)) {
    const auto is_nan = hn::IsNaN(value);
    if (T::kType == DType::Float32 || HWY_LIKELY((ctrl & kCtrlKeepInfinity) != 0)) {
      value = hn::IfThenElse(is_nan, nan_like(value), value);
    } else {
      constexpr float kLargest = T::kType == DType::Float16 ? 65504.0F : 0x1.FEp127F;
      value = hn::IfThenZeroElse(is_nan,
                                 hn::Clamp(value, hn::Set(D(), -kLargest), hn::Set(D(), kLargest)));
    }
  }
  if constexpr (T::kType == DType::Float16) {
    return hn::BitCast(raw, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), value));
  } else if constexpr (T::kType == DType::BFloat16) {
    const auto bits = hn::BitCast(hn::RebindToUnsigned<D>(), value);
    const auto odd = hn::And(hn::ShiftRight<16>(bits), constant_like(bits, 1));
    const auto rounded = hn::ShiftRight<16>(bits + odd + constant_like(bits, 0x7FFF));
    return hn::DemoteTo(raw, hn::BitCast(hn::RebindToSigned<D>(), rounded));
  } else {
    return hn::BitCast(raw, value);
  }
}

// larger() and smaller(), for vectors. The hosts' own differ from them on NaN and zeros.
template <bool kLarger, class V>
HWY_INLINE V extreme_of(V a, V b) {
  const V host = kLarger ? hn::Max(a, b) : hn::Min(a, b);
  if constexpr (std::is_same_v<hn::TFromV<V>, float>) {
    const V ordered = hn::IfThenElse(a == b, kLarger ? hn::And(a, b) : hn::Or(a, b), host);
    return hn::IfThenElse(hn::Or(hn::IsNaN(a), hn::IsNaN(b)), nan_like(a), ordered);
  } else {
    return host;
  }
}

}  // namespace aicsim::isa::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // AICSIM_TARGET_HAS_KERNELS

#endif
