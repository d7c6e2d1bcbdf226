// Fill, copy, broadcast, compare and select.
#include "isa/simd/targets.h"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/movement.cpp"
#include <hwy/foreach_target.h>

#include "isa/simd/lanewise-inl.h"
#include "isa/vector/selection.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::simd::HWY_NAMESPACE {
namespace {
#if AICSIM_TARGET_HAS_KERNELS

// T is U16 or U32 in the bodies that only move bits.
template <class T>
using BitCursor = Cursor<T, Chunking<T>::kLanes>;

template <class T>
HWY_INLINE auto repeated(uint64_t element) {
  return hn::Set(typename BitCursor<T>::Tag(), static_cast<typename T::Bits>(element));
}

template <class T>
struct FillBody {
  using Shape = Chunking<T>;
  typename BitCursor<T>::Raw value;

  template <class Lanes>
  HWY_INLINE auto chunk(size_t /*c*/, Lanes /*lanes*/) const {
    return value;
  }
  HWY_INLINE void advance() {}
};

template <class T>
uint64_t fill_kernel(const Instruction& in, CoreState& state) {
  const Repeats repeats = masked_repeats(in, kFill.repeat, Chunking<T>::kRepeatLanes);
  if (repeats.count == 0) return 0;
  map_chunks<true>(repeats, FillBody<T>{repeated<T>(operand_of(in, kFill.scalar))},
                   BitCursor<T>(in, state, kFill.dst));
  return 0;
}

template <class T>
struct CopyBody {
  using Shape = Chunking<T>;
  BitCursor<T> src;

  template <class Lanes>
  HWY_INLINE auto chunk(size_t c, Lanes lanes) const {
    return src.load(c, lanes);
  }
  HWY_INLINE void advance() { src.advance(); }
};

template <class T>
uint64_t copy_kernel(const Instruction& in, CoreState& state) {
  const Repeats repeats = masked_repeats(in, kUnary.repeat, Chunking<T>::kRepeatLanes);
  if (repeats.count == 0) return 0;
  map_chunks<true>(repeats, CopyBody<T>{{in, state, kUnary.src0}},
                   BitCursor<T>(in, state, kUnary.dst));
  return 0;
}

template <class T>
uint64_t broadcast_kernel(const Instruction& in, CoreState& state) {
  using Elements = std::array<typename T::Bits, kBlocksPerRepeat>;
  constexpr size_t kCount = Chunking<T>::kCount;
  const uint64_t repeats = operand_of(in, kBroadcast.repeat);
  if (repeats == 0) return 0;
  const std::byte* src = ub_at(state, operand_of(in, 1));
  BitCursor<T> dst(in, state, kBroadcast.dst);
  for (uint64_t r = 0; r < repeats; ++r, dst.advance()) {
    const auto elements = read_as<Elements>(src + r * sizeof(Elements));
    HWY_UNROLL(16)
    for (size_t c = 0; c < kCount; ++c) {
      dst.store(c, AllLanes{}, repeated<T>(elements[c * kBlocksPerRepeat / kCount]));
    }
  }
  return 0;
}

template <class T>
struct SelectBody {
  using Shape = Chunking<T>;
  typename BitCursor<T>::Raw scalar;
  BitCursor<T> src0;
  BitCursor<T> src1;
  bool takes_scalar;
  const SelectorBits& selector;
  uint64_t repeats;
  uint64_t repeat = 0;
  LaneMask bits = selector.of_repeat(0);

  template <class Lanes>
  HWY_INLINE auto chunk(size_t c, Lanes lanes) const {
    const auto chosen =
        mask_of(typename BitCursor<T>::Tag(), lanes_of_chunk<Shape::kLanes>(bits, c));
    return hn::IfThenElse(chosen, src0.load(c, lanes), takes_scalar ? scalar : src1.load(c, lanes));
  }
  HWY_INLINE void advance() {
    src0.advance();
    src1.advance();
    if (++repeat < repeats) bits = selector.of_repeat(repeat);
  }
};

template <class T>
uint64_t select_kernel(const Instruction& in, CoreState& state) {
  const Repeats repeats = masked_repeats(in, kSelect.repeat, Chunking<T>::kRepeatLanes);
  if (repeats.count == 0) return 0;
  const SelectorBits selector(in, state, repeats);
  map_chunks<false>(repeats,
                    SelectBody<T>{repeated<T>(state.vector.compare_mask[0]),
                                  {in, state, kSelect.src0},
                                  {in, state, kSelect.src1},
                                  select_mode(in) == SelectMode::StreamAndScalar,
                                  selector,
                                  repeats.count},
                    BitCursor<T>(in, state, kSelect.dst));
  return 0;
}

// A condition is the set of relations for which it holds. With a NaN there is no relation.
constexpr unsigned kLess = 1;
constexpr unsigned kEqual = 2;
constexpr unsigned kGreater = 4;

template <unsigned kRelations, class V>
HWY_INLINE auto holds(V a, V b) {
  if constexpr (kRelations == kLess) return a < b;
  if constexpr (kRelations == kEqual) return a == b;
  if constexpr (kRelations == kGreater) return a > b;
  if constexpr (kRelations == (kLess | kEqual)) return a <= b;
  if constexpr (kRelations == (kGreater | kEqual)) return a >= b;
  if constexpr (kRelations == (kLess | kGreater)) return hn::Or(a<b, a> b);
}

template <const Form& kForm, class T, unsigned kRelations>
uint64_t compare_kernel(const Instruction& in, CoreState& state) {
  using Shape = Chunking<T>;
  constexpr size_t kChunksInWord = 64 / Shape::kLanes;
  const uint64_t repeats = operand_of(in, kForm.repeat);
  if (repeats == 0) return 0;
  BitCursor<T> src0(in, state, kForm.src0);
  BitCursor<T> src1(in, state, kForm.src1);
  auto b = widen<T>(repeated<T>(kForm.src1.exists() ? 0 : operand_of(in, kForm.scalar)));
  std::byte* dst = ub_at(state, operand_of(in, 0));
  for (uint64_t r = 0; r < repeats; ++r, src0.advance(), src1.advance()) {
    std::array<uint64_t, Shape::kRepeatLanes / 64> words{};
    for (size_t word = 0; word < words.size(); ++word) {
      for (size_t i = 0; i < kChunksInWord; ++i) {
        const size_t c = word * kChunksInWord + i;
        if constexpr (kForm.src1.exists()) b = widen<T>(src1.load(c, AllLanes{}));
        uint64_t bits = 0;
        hn::StoreMaskBits(hn::DFromV<decltype(b)>(),
                          holds<kRelations>(widen<T>(src0.load(c, AllLanes{})), b),
                          reinterpret_cast<uint8_t*>(&bits));
        words[word] |= bits << i * Shape::kLanes;
      }
    }
    write_as(dst + r * sizeof words, words);
  }
  return 0;
}

template <unsigned kRelations>
void add_comparisons(KernelList& kernels, const std::string& condition) {
  add_kernel(kernels, "vcmpv_" + condition, F16::kType,
             compare_kernel<kCompareBinary, F16, kRelations>);
  add_kernel(kernels, "vcmpv_" + condition, F32::kType,
             compare_kernel<kCompareBinary, F32, kRelations>);
  add_kernel(kernels, "vcmpvs_" + condition, F16::kType,
             compare_kernel<kCompareScalar, F16, kRelations>);
  add_kernel(kernels, "vcmpvs_" + condition, F32::kType,
             compare_kernel<kCompareScalar, F32, kRelations>);
}

void add_all(KernelList& kernels) {
  using enum DType;
  for (const DType dtype : {Float16, BFloat16, Float32, Int16, UInt16, Int32, UInt32}) {
    add_kernel(kernels, "vector_dup", dtype,
               bits_of(dtype) == 16 ? fill_kernel<U16> : fill_kernel<U32>);
  }
  add_kernel(kernels, "vcopy.b16", copy_kernel<U16>);
  add_kernel(kernels, "vcopy.b32", copy_kernel<U32>);
  add_kernel(kernels, "vbrcb.b16", broadcast_kernel<U16>);
  add_kernel(kernels, "vbrcb.b32", broadcast_kernel<U32>);
  add_kernel(kernels, "vsel.f16", select_kernel<U16>);
  add_kernel(kernels, "vsel.f32", select_kernel<U32>);
  add_comparisons<kEqual>(kernels, "eq");
  add_comparisons<kLess | kGreater>(kernels, "ne");
  add_comparisons<kLess>(kernels, "lt");
  add_comparisons<kGreater>(kernels, "gt");
  add_comparisons<kLess | kEqual>(kernels, "le");
  add_comparisons<kGreater | kEqual>(kernels, "ge");
}

#else
[[maybe_unused]] void add_all(KernelList& /*kernels*/) {}
#endif
}  // namespace
}  // namespace aicsim::isa::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::simd::add_movement_kernels(int64_t target, KernelList& kernels) {
  AICSIM_ADD_KERNELS(add_all, target, kernels);
}
#endif
