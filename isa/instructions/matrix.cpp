// The cube.
#include <fmt/format.h>

#include <cmath>

#include "isa/cube/product.h"
#include "isa/numerics/lane_types.h"
#include "isa/table/row.h"
#include "isa/table/transfers.h"

namespace aicsim::isa {
namespace {

void mad_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  const Product product(in);
  if (product.empty()) return;
  const int bits = bits_of(in.opcode->dtype);
  if (bits == 4) require_multiple(in, Product::K, 2, " for s4");

  const uint64_t c_bytes = product.c_offset(0, product.n1);
  const Access& c = add_access(footprint, in, Product::C, kResultFractalBytes, c_bytes);
  if (product.m == 1) {
    add_access(footprint, in, Product::A, kFractalBytes,
               round_up(product.k * bits / 8, kBlockBytes));
  } else {
    add_access(footprint, in, Product::A, kFractalBytes, product.k1 * kFractalBytes,
               {product.m1, product.a_pitch});
  }
  add_access(footprint, in, Product::B, kFractalBytes, product.b_offset(0, product.k1));
  if (product.start == Product::Start::Bias) {
    add_access(footprint, in, Product::Bias, 64, product.n * 4);
  } else if (product.start == Product::Start::Held) {
    (footprint.accesses[footprint.count++] = c).kind = AccessKind::Read;
  }
  footprint.steps = product.m1 * product.k1 * product.n1;
  footprint.work = {.from = Space::L0A,
                    .to = Space::L0C,
                    .unit_flag = unit_flag_of(in, Product::Flag),
                    .bytes = c_bytes,
                    .bursts = 1,
                    .m = static_cast<uint32_t>(product.m1),
                    .k = static_cast<uint32_t>(product.k1),
                    .n = static_cast<uint32_t>(product.n1)};
}

template <class T>
typename T::Value element_in_block(const std::byte* block, uint64_t index) {
  if constexpr (std::is_same_v<T, S4>) {
    return T::load(read_as<uint8_t>(block + index / 2) >> index % 2 * 4);
  } else {
    return T::load(read_as<typename T::Bits>(block + index * sizeof(typename T::Bits)));
  }
}

// The k values of a row of A or a column of B, whose blocks are at block_at(0), block_at(1)...
template <class T, class BlockAt>
void read_along_k(const Instruction& in, const Product& product, BlockAt block_at,
                  typename T::Value* values) {
  for (uint64_t p = 0; p < product.k; ++p) {
    values[p] = element_in_block<T>(block_at(p / product.per_block), p % product.per_block);
    if constexpr (std::is_same_v<T, F32>) {
      if (product.rounds_inputs) values[p] = round_to_hf32(values[p], in.control.ctrl);
    }
  }
}

uint32_t add_products(uint32_t start, const float* a, const float* b, uint64_t count) {
  float sum = F32::load(start);
  for (uint64_t p = 0; p < count; ++p) sum = std::fma(a[p], b[p], sum);
  return F32::store(sum);
}

uint32_t add_products(uint32_t start, const int64_t* a, const int64_t* b, uint64_t count) {
  int64_t sum = 0;
  for (uint64_t p = 0; p < count; ++p) sum += a[p] * b[p];
  return static_cast<uint32_t>(saturating_sum(S32::load(start), sum));
}

template <class T>
uint64_t mad(const Instruction& in, CoreState& state) {
  const Product product(in);
  if (product.empty()) return 0;
  const std::byte* const a = bytes_at(in, state, Product::A);
  const std::byte* const b = bytes_at(in, state, Product::B);
  std::byte* const c = bytes_at(in, state, Product::C);
  std::vector<typename T::Value> rows(product.m * product.k);
  for (uint64_t i = 0; i < product.m; ++i) {
    read_along_k<T>(
        in, product, [&](uint64_t along) { return a + product.a_offset(i, along); },
        &rows[i * product.k]);
  }
  for (uint64_t j = 0; j < product.n1 * kFractalRows; ++j) {
    std::vector<typename T::Value> column(product.k);  // zeros, beyond n
    uint32_t start = 0;
    if (j < product.n) {
      read_along_k<T>(
          in, product, [&](uint64_t along) { return b + product.b_offset(j, along); },
          column.data());
      if (product.start == Product::Start::Bias)
        start = read_as<uint32_t>(bytes_at(in, state, Product::Bias) + 4 * j);
    }
    for (uint64_t i = 0; i < product.m; ++i) {
      std::byte* sum = c + product.c_offset(i, j / kFractalRows) + 4 * (j % kFractalRows);
      if (product.start == Product::Start::Held) start = read_as<uint32_t>(sum);
      write_as(sum, add_products(start, &rows[i * product.k], column.data(), product.k));
    }
  }
  clear_padding_rows(product, c);
  return 0;
}

template <class T>
Variant mad_variant() {
  return {fmt::format(".{}", suffix_of(T::kType)), T::kType,
          is_float(T::kType) ? DType::Float32 : DType::Int32, mad<T>};
}

}  // namespace

Section matrix_section() {
  using namespace operand;
  using enum Space;
  return {"Matrix multiply",
          "[assembly.md](assembly.md#the-cube) gives the layouts. Floats add up in f32 and "
          "integers in s32. `c` is a multiple of 1024, `a` and `b` of 512, and `bias` of 64.",
          {{.mnemonic = "mad",
            .action = Action::Matrix,
            .pipe = Pipe::M,
            .operands = {updates("c", L0C), reads("a", L0A), reads("b", L0B), up_to("m", 4095),
                         up_to("k", 4095), up_to("n", 4095), up_to("init", 1), flag("use_bias"),
                         reads("bias", BT).otherwise(0), up_to("unit_flag", 3).otherwise(0),
                         flag("k_align")},
            .variants = {mad_variant<F16>(), mad_variant<BF16>(), mad_variant<F32>(),
                         mad_variant<S8>(), mad_variant<S4>()},
            .footprint = mad_footprint,
            .summary = "C = A x B if `init`, else bias + A x B if `use_bias`, else C + A x B. When "
                       "`m` is 1, A is `k` contiguous elements. With `k_align`, a row of f32 "
                       "fractals of A takes the room of an even number"}}};
}

}  // namespace aicsim::isa
