// `mad`, and the narrowing of its results.
//
// Both operands are unpacked to f32, and a tile of C stays in registers while K is walked in order.
// Each lane is one element of C, so the width of the vectors cannot change a bit of the result.
#include "isa/simd/targets.h"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/matrix.cpp"
#include <hwy/foreach_target.h>

#include "isa/cube/product.h"
#include "isa/simd/chunks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::simd::HWY_NAMESPACE {
namespace {
#if AICSIM_TARGET_HAS_KERNELS

using Wide = hn::ScalableTag<float>;
constexpr size_t kWide = HWY_LANES(float);
// Operands are unpacked at most a block of f32 at a time.
constexpr size_t kNarrow = std::min<size_t>(kWide, 8);
using Narrow = hn::FixedTag<float, kNarrow>;

// A tile's sums take most of the registers: 12 of AVX2's 16, and 24 of the others' 32.
constexpr size_t kTileRows = 6;
constexpr size_t kTileGroups = kWide == 16 ? 4 : 1;  // of 16 columns

// Sums of this many products of 8-bit integers are exact in f32.
constexpr uint64_t kExactProducts = 1024;

template <class T>
HWY_INLINE hn::Vec<Narrow> unpacked(const std::byte* from) {
  if constexpr (is_float(T::kType)) {
    const hn::Rebind<typename T::Bits, Narrow> raw;
    return widen<T>(hn::LoadU(raw, reinterpret_cast<const typename T::Bits*>(from)));
  } else {
    const auto bytes =
        hn::LoadU(hn::Rebind<int8_t, Narrow>(), reinterpret_cast<const int8_t*>(from));
    return hn::ConvertTo(Narrow(), hn::PromoteTo(hn::Rebind<int32_t, Narrow>(), bytes));
  }
}

template <class V>
HWY_INLINE void transpose(V* rows) {
  const hn::DFromV<V> d;
  const hn::Repartition<uint64_t, decltype(d)> pairs;
  // Each 4 x 4 corner, within its 128 bits.
  HWY_UNROLL(2)
  for (size_t i = 0; i < kNarrow; i += 4) {
    const auto low01 = hn::BitCast(pairs, hn::InterleaveLower(d, rows[i], rows[i + 1]));
    const auto high01 = hn::BitCast(pairs, hn::InterleaveUpper(d, rows[i], rows[i + 1]));
    const auto low23 = hn::BitCast(pairs, hn::InterleaveLower(d, rows[i + 2], rows[i + 3]));
    const auto high23 = hn::BitCast(pairs, hn::InterleaveUpper(d, rows[i + 2], rows[i + 3]));
    rows[i] = hn::BitCast(d, hn::InterleaveLower(pairs, low01, low23));
    rows[i + 1] = hn::BitCast(d, hn::InterleaveUpper(pairs, low01, low23));
    rows[i + 2] = hn::BitCast(d, hn::InterleaveLower(pairs, high01, high23));
    rows[i + 3] = hn::BitCast(d, hn::InterleaveUpper(pairs, high01, high23));
  }
  if constexpr (kNarrow == 8) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < 4; ++i) {
      const V upper = rows[i];
      rows[i] = hn::ConcatLowerLower(d, rows[i + 4], upper);
      rows[i + 4] = hn::ConcatUpperUpper(d, rows[i + 4], upper);
    }
  }
}

// A, row after row.
template <class T>
void unpack_a(const Product& product, const std::byte* a, float* to) {
  constexpr size_t kSize = sizeof(typename T::Bits);
  const uint64_t blocks = product.k1;
  const uint64_t step = product.a_offset(0, 1);
  for (uint64_t row = 0; row < product.m; ++row) {
    const std::byte* from = a + product.a_offset(row, 0);
    for (uint64_t along = 0; along < blocks; ++along, from += step) {
      HWY_UNROLL(4)
      for (size_t at = 0; at < kBlockBytes; at += kNarrow * kSize, to += kNarrow)
        hn::Store(unpacked<T>(from + at), Narrow(), to);
    }
  }
}

// 16 columns of B, into rows that are `pitch` apart.
template <class T>
void unpack_b(const Product& product, const std::byte* b, uint64_t group, float* to, size_t pitch) {
  constexpr size_t kSize = sizeof(typename T::Bits);
  const uint64_t columns = product.n - group * kSumsPerRow;
  for (uint64_t along = 0; along < product.k1; ++along) {
    const std::byte* from = b + product.b_offset(group * kSumsPerRow, along);
    std::array<std::byte, kFractalBytes> trimmed;
    if (HWY_UNLIKELY(columns < kSumsPerRow)) {
      trimmed.fill({});
      std::memcpy(trimmed.data(), from, columns * kBlockBytes);
      from = trimmed.data();
    }
    for (size_t at = 0; at < kBlockBytes; at += kNarrow * kSize, to += kNarrow * pitch) {
      for (size_t column = 0; column < kSumsPerRow; column += kNarrow) {
        std::array<hn::Vec<Narrow>, kNarrow> square;
        HWY_UNROLL(8)
        for (size_t i = 0; i < kNarrow; ++i)
          square[i] = unpacked<T>(from + (column + i) * kBlockBytes + at);
        transpose(square.data());
        HWY_UNROLL(8)
        for (size_t i = 0; i < kNarrow; ++i)
          hn::Store(square[i], Narrow(), to + i * pitch + column);
      }
    }
  }
}

// Rows of 16 sums: in C, or one row that serves for all.
struct SumsAt {
  std::byte* first;
  size_t row_stride;
  size_t group_stride;

  HWY_INLINE float* at(size_t row, size_t column) const {
    return reinterpret_cast<float*>(first + row * row_stride +
                                    column / kSumsPerRow * group_stride) +
           column % kSumsPerRow;
  }
};

// Some groups of columns, in every row.
struct Panel {
  const float* a;
  size_t a_pitch;
  const float* b;
  uint64_t rows;
  uint64_t k;
  SumsAt start;
  SumsAt end;
};

template <size_t kRows, size_t kGroups>
HWY_INLINE void multiply_tile(const Panel& panel, uint64_t first_row) {
  constexpr size_t kVectors = kGroups * kSumsPerRow / kWide;
  const Wide d;
  std::array<hn::Vec<Wide>, kRows * kVectors> sums;
  HWY_UNROLL(24)
  for (size_t i = 0; i < sums.size(); ++i)
    sums[i] = hn::LoadU(d, panel.start.at(first_row + i / kVectors, i % kVectors * kWide));

  const size_t pitch = panel.a_pitch;
  const float* a = panel.a + first_row * pitch;
  const float* b = panel.b;
  const float* const end = a + panel.k;
  HWY_UNROLL(4)
  for (; a != end; ++a, b += kVectors * kWide) {
    HWY_UNROLL(6)
    for (size_t row = 0; row < kRows; ++row) {
      const auto left = hn::Set(d, a[row * pitch]);
      HWY_UNROLL(4)
      for (size_t v = 0; v < kVectors; ++v) {
        auto& sum = sums[row * kVectors + v];
        sum = hn::MulAdd(left, hn::Load(d, b + v * kWide), sum);
      }
    }
  }

  const SumsAt to = panel.end;
  HWY_UNROLL(24)
  for (size_t i = 0; i < sums.size(); ++i) {
    hn::StoreU(hn::IfThenElse(hn::IsNaN(sums[i]), nan_like(sums[i]), sums[i]), d,
               to.at(first_row + i / kVectors, i % kVectors * kWide));
  }
}

template <size_t kGroups>
void multiply_panel(const Panel& panel) {
  // Two rows are too few to hide the latency of their sums, so the last 8 go as 4 and 4.
  uint64_t row = 0;
  for (; row + kTileRows <= panel.rows && row + 8 != panel.rows; row += kTileRows)
    multiply_tile<kTileRows, kGroups>(panel, row);
  for (; row + 4 <= panel.rows; row += 4) multiply_tile<4, kGroups>(panel, row);
  for (; row < panel.rows; ++row) multiply_tile<1, kGroups>(panel, row);
}

void multiply_floats(const Panel& panel, size_t groups) {
  (groups == kTileGroups ? multiply_panel<kTileGroups> : multiply_panel<1>)(panel);
}

// `room` takes two numbers for each of the panel's sums.
void multiply_integers(const Panel& panel, size_t groups, float* room) {
  const Wide d;
  const hn::RebindToSigned<Wide> integers;
  const size_t width = groups * kSumsPerRow;
  const size_t count = panel.rows * width;
  auto* const totals = reinterpret_cast<int32_t*>(room + count);
  std::array<std::byte, kSumRowBytes> zeros{};
  Panel part = panel;
  part.start = {zeros.data(), 0, 0};
  part.end = {reinterpret_cast<std::byte*>(room), width * sizeof(float), kSumRowBytes};
  for (uint64_t done = 0; done < panel.k; done += kExactProducts) {
    part.a = panel.a + done;
    part.b = panel.b + done * width;
    part.k = std::min(kExactProducts, panel.k - done);
    multiply_floats(part, groups);
    for (size_t i = 0; i < count; i += kWide) {
      const auto before = done == 0 ? hn::Zero(integers) : hn::Load(integers, totals + i);
      hn::Store(before + hn::ConvertTo(integers, hn::Load(d, room + i)), integers, totals + i);
    }
  }
  for (size_t row = 0; row < panel.rows; ++row) {
    for (size_t column = 0; column < width; column += kWide) {
      const auto total = hn::Load(integers, totals + row * width + column);
      const auto start = hn::BitCast(integers, hn::LoadU(d, panel.start.at(row, column)));
      // What leaves room for the total without overflow.
      const auto least = hn::Set(integers, INT32_MIN) - hn::Min(total, hn::Zero(integers));
      const auto most = hn::Set(integers, INT32_MAX) - hn::Max(total, hn::Zero(integers));
      hn::StoreU(hn::BitCast(d, hn::Clamp(start, least, most) + total), d,
                 panel.end.at(row, column));
    }
  }
}

// The same memory serves every `mad`, so it stays in the host's cache.
float* scratch(size_t floats) {
  struct alignas(kSumRowBytes) Line {
    std::array<float, kSumsPerRow> values;
  };
  thread_local std::vector<Line> lines;
  if (lines.size() * kSumsPerRow < floats) lines.resize(ceil_div(floats, kSumsPerRow));
  return reinterpret_cast<float*>(lines.data());
}

template <class T>
uint64_t mad(const Instruction& in, CoreState& state) {
  const Product product(in);
  if (product.empty()) return 0;
  constexpr size_t kTileWidth = kTileGroups * kSumsPerRow;
  const size_t depth = product.k1 * product.per_block;
  const size_t room = is_float(T::kType) ? 0 : 2 * product.m * kTileWidth;
  float* const b = scratch(depth * kTileWidth + room + product.m * depth);
  float* const a = b + depth * kTileWidth + room;
  const auto round_inputs = [&](float* values, size_t count) {
    if (!std::is_same_v<T, F32> || !product.rounds_inputs) return;
    for (size_t i = 0; i < count; ++i) values[i] = round_to_hf32(values[i], in.control.ctrl);
  };
  unpack_a<T>(product, bytes_at(in, state, Product::A), a);
  round_inputs(a, product.m * depth);

  std::byte* const c = bytes_at(in, state, Product::C);
  for (uint64_t group = 0; group < product.n1;) {
    const size_t groups = product.n1 - group >= kTileGroups ? kTileGroups : 1;
    const size_t width = groups * kSumsPerRow;
    for (size_t i = 0; i < groups; ++i)
      unpack_b<T>(product, bytes_at(in, state, Product::B), group + i, b + i * kSumsPerRow, width);
    round_inputs(b, depth * width);

    std::array<std::byte, kTileWidth * 4> first_row{};
    if (product.start == Product::Start::Bias) {
      std::memcpy(first_row.data(), bytes_at(in, state, Product::Bias) + group * kSumRowBytes,
                  4 * std::min<size_t>(width, product.n - group * kSumsPerRow));
    }
    const SumsAt sums{c + product.c_offset(0, group), kSumRowBytes, product.c_offset(0, 1)};
    const bool is_held = product.start == Product::Start::Held;
    const Panel panel{a,         depth,
                      b,         product.m,
                      product.k, is_held ? sums : SumsAt{first_row.data(), 0, kSumRowBytes},
                      sums};
    if constexpr (is_float(T::kType)) {
      multiply_floats(panel, groups);
    } else {
      multiply_integers(panel, groups, a - room);
    }
    group += groups;
  }
  clear_padding_rows(product, c);
  return 0;
}

template <class T>
void narrow_rows(const SumRows& rows, bool rectify, uint64_t ctrl) {
  const Wide d;
  const std::byte* from = rows.from;
  std::byte* to = rows.to;
  for (uint64_t left = rows.count; left > 0;
       --left, from += rows.from_stride, to += rows.to_stride) {
    for (size_t i = 0; i < kSumsPerRow; i += kWide) {
      auto sums = hn::LoadU(d, reinterpret_cast<const float*>(from) + i);
      if (rectify) sums = hn::IfThenZeroElse(sums <= hn::Zero(d), sums);
      hn::StoreU(narrow<T>(sums, ctrl), hn::Rebind<typename T::Bits, Wide>(),
                 reinterpret_cast<typename T::Bits*>(to) + i);
    }
  }
}

void narrow_sums(const SumRows& rows, DType to, bool rectify, uint64_t ctrl) {
  if (to == DType::Float16) return narrow_rows<F16>(rows, rectify, ctrl);
  if (to == DType::BFloat16) return narrow_rows<BF16>(rows, rectify, ctrl);
  narrow_rows<F32>(rows, rectify, ctrl);
}

void add_all(KernelList& kernels) {
  add_kernel(kernels, "mad", F16::kType, mad<F16>);
  add_kernel(kernels, "mad", BF16::kType, mad<BF16>);
  add_kernel(kernels, "mad", F32::kType, mad<F32>);
  add_kernel(kernels, "mad", S8::kType, mad<S8>);
}

#else
[[maybe_unused]] void narrow_sums(const SumRows&, DType, bool, uint64_t) {}
[[maybe_unused]] void add_all(KernelList& /*kernels*/) {}
#endif
}  // namespace
}  // namespace aicsim::isa::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::simd::add_matrix_kernels(int64_t target, KernelList& kernels) {
  AICSIM_ADD_KERNELS(add_all, target, kernels);
}

aicsim::isa::NarrowFunction aicsim::isa::simd::narrow_sums_for(int64_t target) {
  return AICSIM_VERSION_FOR(narrow_sums, target);
}
#endif
