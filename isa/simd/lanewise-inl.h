// The loops of the kernels that compute each lane by itself.

#if defined(AICSIM_SIMD_LANEWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AICSIM_SIMD_LANEWISE_INL_H
#undef AICSIM_SIMD_LANEWISE_INL_H
#else
#define AICSIM_SIMD_LANEWISE_INL_H
#endif

#include "isa/simd/chunks-inl.h"

#if AICSIM_TARGET_HAS_KERNELS
HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::simd::HWY_NAMESPACE {

// Runs `count` repeats that have every lane. As in the plain rows, a repeat's results are all
// computed before any is stored.
template <class Body, class Dst>
HWY_INLINE void map_whole_repeats(uint64_t count, Body& body, Dst& dst) {
  constexpr size_t kCount = Body::Shape::kCount;
  for (uint64_t r = 0; r < count; ++r) {
    typename Dst::Raw results[kCount];  // NOLINT(modernize-avoid-c-arrays): keeps vector alignment
    HWY_UNROLL(16)
    for (size_t c = 0; c < kCount; ++c) results[c] = body.chunk(c, AllLanes{});
    HWY_UNROLL(16)
    for (size_t c = 0; c < kCount; ++c) dst.store(c, AllLanes{}, results[c]);
    body.advance();
    dst.advance();
  }
}

// The same, for `whole` chunks and then perhaps part of one more.
template <class Body, class Dst>
HWY_INLINE void map_prefixes(uint64_t count, size_t whole, SomeLanes rest, Body& body, Dst& dst) {
  constexpr size_t kMostWhole = Body::Shape::kCount - 1;
  for (uint64_t r = 0; r < count; ++r) {
    typename Dst::Raw results[kMostWhole];  // NOLINT(modernize-avoid-c-arrays)
    HWY_UNROLL(16)
    for (size_t c = 0; c < kMostWhole; ++c) {
      if (HWY_LIKELY(c < whole)) results[c] = body.chunk(c, AllLanes{});
    }
    const auto partial = rest.bits == 0 ? hn::Zero(typename Dst::Tag()) : body.chunk(whole, rest);
    HWY_UNROLL(16)
    for (size_t c = 0; c < kMostWhole; ++c) {
      if (HWY_LIKELY(c < whole)) dst.store(c, AllLanes{}, results[c]);
    }
    if (rest.bits != 0) dst.store(whole, rest, partial);
    body.advance();
    dst.advance();
  }
}

// The same, for any one mask. `kUnrolls` uses the loops above where they apply, at a price in code.
template <bool kUnrolls, class Body, class Dst>
HWY_INLINE void map_alike(uint64_t count, LaneMask mask, Body& body, Dst& dst) {
  constexpr size_t kLanes = Body::Shape::kLanes;
  constexpr size_t kCount = Body::Shape::kCount;
  const size_t whole = lanes_before_first(~mask) / kLanes;
  const size_t used = (lanes_spanned(mask) + kLanes - 1) / kLanes;
  if constexpr (kUnrolls) {
    if (whole == kCount) return map_whole_repeats(count, body, dst);
    if (used <= whole + 1)
      return map_prefixes(count, whole, lanes_of_chunk<kLanes>(mask, whole), body, dst);
  }
  std::array<SomeLanes, kCount> lanes;
  for (size_t c = whole; c < used; ++c) lanes[c] = lanes_of_chunk<kLanes>(mask, c);
  typename Dst::Raw results[kCount];  // NOLINT(modernize-avoid-c-arrays)
  for (uint64_t r = 0; r < count; ++r) {
    for (size_t c = 0; c < whole; ++c) results[c] = body.chunk(c, AllLanes{});
    for (size_t c = whole; c < used; ++c) results[c] = body.chunk(c, lanes[c]);
    for (size_t c = 0; c < whole; ++c) dst.store(c, AllLanes{}, results[c]);
    for (size_t c = whole; c < used; ++c) dst.store(c, lanes[c], results[c]);
    body.advance();
    dst.advance();
  }
}

// `body` gives each chunk's raw results, and `advance`s to the next repeat.
template <bool kUnrolls, class Body, class Dst>
HWY_INLINE void map_chunks(const Repeats& repeats, Body body, Dst dst, uint64_t done = 0) {
  for (uint64_t left = repeats.count - done; left > 0;) {
    const uint64_t count = left == 1 || repeats.last == repeats.body ? left : left - 1;
    map_alike<kUnrolls>(count, left == 1 ? repeats.last : repeats.body, body, dst);
    left -= count;
  }
}

// The body of an element-wise row. `Op::apply` takes the sources, then the scalar, then the old
// dst. `kBlocks` is src1's; unless it is Strided, the other operands are contiguous.
template <const Form& kForm, class Source, class Result, class Op, Blocks kBlocks>
class LanewiseBody {
 public:
  static constexpr Blocks kOthers = kBlocks == Blocks::Strided ? kBlocks : Blocks::Contiguous;
  using Shape = Chunking<Source, Result, kBlocks>;
  using In = Cursor<Source, Shape::kLanes, kOthers>;
  using Out = Cursor<Result, Shape::kLanes, kOthers>;

  HWY_INLINE LanewiseBody(const Instruction& in, const CoreState& state, uint64_t repeat = 0)
      : src0_(in, state, kForm.src0, repeat),
        src1_(in, state, kForm.src1, repeat),
        old_(in, state, kForm.reads_dst ? kForm.dst : Slot{}, repeat),
        ctrl_(in.control.ctrl) {
    if constexpr (kForm.scalar != Slot::kNone) {
      const auto bits = static_cast<typename In::Bits>(in.operands[kForm.scalar]);
      scalar_ = widen<Source>(hn::Set(typename In::Tag(), bits));
    }
  }

  template <class Lanes>
  HWY_INLINE typename Out::Raw chunk(size_t c, Lanes lanes) const {
    const auto a = widen<Source>(src0_.load(c, lanes));
    if constexpr (!kForm.src1.exists() && kForm.scalar == Slot::kNone) {
      return narrow<Result>(Op::apply(a), ctrl_);
    } else {
      auto b = scalar_;
      if constexpr (kForm.src1.exists()) b = widen<Source>(src1_.load(c, lanes));
      if constexpr (kForm.reads_dst) {
        return narrow<Result>(Op::apply(a, b, widen<Result>(old_.load(c, lanes))), ctrl_);
      } else {
        return narrow<Result>(Op::apply(a, b), ctrl_);
      }
    }
  }

  HWY_INLINE void advance() {
    if constexpr (kForm.src1.exists()) src1_.advance();
    if constexpr (kForm.reads_dst) old_.advance();
    src0_.advance();
  }

 private:
  using Computed = hn::FixedTag<HostLane<Source>, Shape::kLanes>;

  In src0_;
  Cursor<Source, Shape::kLanes, kBlocks> src1_;
  Out old_;
  uint64_t ctrl_;
  hn::Vec<Computed> scalar_ = hn::Zero(Computed());
};

// The straight path, where it applies. Returns the number of repeats that it ran.
template <const Form& kForm, class Source, class Result, class Op, Blocks kBlocks>
HWY_INLINE uint64_t map_straight(const Instruction& in, CoreState& state, const Repeats& repeats) {
  using Body = LanewiseBody<kForm, Source, Result, Op, kBlocks>;
  constexpr LaneMask kAll = first_lanes(Body::Shape::kRepeatLanes);
  if (repeats.body != kAll || in.operands[kForm.dst.block_stride] != 1 ||
      in.operands[kForm.src0.block_stride] != 1) {
    return 0;
  }
  if constexpr (kForm.src1.exists()) {
    if (in.operands[kForm.src1.block_stride] != (kBlocks == Blocks::Repeated ? 0 : 1)) return 0;
  }
  const uint64_t count = repeats.count - (repeats.last == kAll ? 0 : 1);
  Body body(in, state);
  typename Body::Out dst(in, state, kForm.dst);
  map_whole_repeats(count, body, dst);
  return count;
}

template <const Form& kForm, class Source, class Result, class Op, bool kUnrolls>
HWY_NOINLINE void map_strided(const Instruction& in, CoreState& state, const Repeats& repeats,
                              uint64_t done) {
  using Body = LanewiseBody<kForm, Source, Result, Op, Blocks::Strided>;
  map_chunks<kUnrolls>(repeats, Body(in, state, done),
                       typename Body::Out(in, state, kForm.dst, done), done);
}

// `kHot` spends more code, on broadcast, strided and masked operands.
template <const Form& kForm, class Source, class Result, class Op, bool kHot = false>
uint64_t lanewise_kernel(const Instruction& in, CoreState& state) {
  // Rare enough to leave to the plain row.
  constexpr uint64_t kOtherModes = is_float(Result::kType)   ? 0
                                   : is_float(Source::kType) ? kCtrlWrapConversions
                                                             : kCtrlSaturateIntegers;
  if ((in.control.ctrl & kOtherModes) != 0) return in.opcode->execute_plain(in, state);
  const Repeats repeats = masked_repeats(in, kForm.repeat, Chunking<Source, Result>::kRepeatLanes);
  if (repeats.count == 0) return 0;
  uint64_t done = map_straight<kForm, Source, Result, Op, Blocks::Contiguous>(in, state, repeats);
  if constexpr (kHot && kForm.src1.exists()) {
    done += map_straight<kForm, Source, Result, Op, Blocks::Repeated>(in, state, repeats);
  }
  if (done < repeats.count) map_strided<kForm, Source, Result, Op, kHot>(in, state, repeats, done);
  return 0;
}

template <const Form& kForm, class Op, class... Types>
void add_lanewise(KernelList& kernels, std::string_view row) {
  (add_kernel(kernels, row, Types::kType, lanewise_kernel<kForm, Types, Types, Op>), ...);
}

}  // namespace aicsim::isa::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // AICSIM_TARGET_HAS_KERNELS

#endif
