// The vendor's matmul_basic_api_high_performance sample. configs/calibration/mm_*.yaml are its
// steps.

#include "isa/support/arithmetic.h"
#include "kernels/ops/mat_mul/mat_mul.h"
#include "kernels/ops/samples.h"
#include "kernels/tik/tik.h"

namespace aicsim::kernels::ops {
namespace sample_mat_mul {
namespace {

using tik::Expr;
using tik::Tensor;

constexpr int64_t kTileM = 128;
constexpr int64_t kTileN = 256;
constexpr int64_t kStepK = 64;
constexpr int64_t kStepsOfA = 8;  // in a chunk of L1
constexpr int64_t kStepsOfB = 4;
constexpr int64_t kL0Half = 16384;  // elements
constexpr int64_t kRowBands = 4;    // that are worked on at once

std::vector<SampleKnob> knobs(const configs::Chip& /*chip*/) {
  return {{{"band_rows", "Rows that a core takes in one round", kTileM, 1 << 20}, 2048},
          {{"band_columns", "Columns that a core takes", kTileN, 1 << 20}, 1536}};
}

// An operand, and the two chunks of it that L1 holds.
struct Operand {
  Tensor matrix;
  Tensor chunks;
  int64_t rows;
  int64_t steps;
  int64_t first_flag;
};

class Writer {
 public:
  Writer(const configs::Chip& chip, int64_t m, int64_t n, int64_t k)
      : kernel_("SampleMatMul", chip, {.core = tik::Core::Cube, .own_flags = true}),
        m_(m),
        n_(n),
        k_(k),
        a_(declare("x1", m, kTileM, kStepsOfA, 0)),
        b_(declare("x2", n, kTileN, kStepsOfB, 2)),
        c_(kernel_.global("y", DType::Float16, {m, n})),
        l0a_(kernel_.tensor("a0", Space::L0A, DType::Float16, {2, kL0Half}, {.address = 0})),
        l0b_(kernel_.tensor("b0", Space::L0B, DType::Float16, {2, kL0Half}, {.address = 0})),
        sums_(
            kernel_.tensor("sums", Space::L0C, DType::Float32, {kTileM, kTileN}, {.address = 0})) {}

  Compiled write(int64_t band_rows, int64_t band_columns, const IrObserver& observer) {
    const Expr core = kernel_.launch_blocks(kRowBands * ceil_div(n_, band_columns));
    const Expr left = kernel_.let("left", core / kRowBands * band_columns);
    const Expr tiles_across = kernel_.let("across", smaller(n_ - left, band_columns) / kTileN);
    kernel_.call("set_fmatrix", {{"value", kTileM | 1 << 16}});
    kernel_.for_range(m_ / (kRowBands * band_rows), [&](const Expr& round) {
      const Expr top = kernel_.let("top", (round * kRowBands + core % kRowBands) * band_rows);
      for (int id = 0; id < 4; ++id) kernel_.set_flag(Pipe::MTE1, Pipe::MTE2, id);
      for (int id = 0; id < 2; ++id) kernel_.set_flag(Pipe::M, Pipe::MTE1, id);
      kernel_.for_range(tiles_across, [&](const Expr& across) {
        kernel_.for_range(band_rows / kTileM, [&](const Expr& down) {
          write_tile(kernel_.let("row", top + down * kTileM),
                     kernel_.let("column", left + across * kTileN));
        });
      });
      for (int id = 0; id < 4; ++id) kernel_.wait_flag(Pipe::MTE1, Pipe::MTE2, id);
      for (int id = 0; id < 2; ++id) kernel_.wait_flag(Pipe::M, Pipe::MTE1, id);
      kernel_.barrier(Pipe::All);
    });
    return kernel_.compile(observer);
  }

 private:
  Operand declare(const std::string& name, int64_t all_rows, int64_t rows, int64_t steps,
                  int64_t first_flag) {
    const int64_t chunk = rows * steps * kStepK;
    return {kernel_.global(name, DType::Float16, {all_rows, k_}),
            kernel_.tensor(name + "_chunks", Space::L1, DType::Float16, {2, chunk},
                           {.address = first_flag * chunk * kHalfBytes}),
            rows, steps, first_flag};
  }

  // If there is such a chunk.
  void load_chunk(const Operand& operand, const Expr& row, const Expr& chunk) {
    const int64_t depth = operand.steps * kStepK;
    kernel_.when(is_less(chunk, k_ / depth), [&] {
      const Expr buffer = chunk & 1;
      kernel_.wait_flag(Pipe::MTE1, Pipe::MTE2, buffer + operand.first_flag);
      kernel_.call("copy_gm_to_cbuf_multi_nd2nz", {{"dst", operand.chunks[buffer]},
                                                   {"src", operand.matrix.at({row, chunk * depth})},
                                                   {"n", operand.rows},
                                                   {"d", depth},
                                                   {"src_d", k_},
                                                   {"dst_c0_stride", operand.rows}});
      kernel_.set_flag(Pipe::MTE2, Pipe::MTE1, buffer + operand.first_flag);
    });
  }

  // Step `step` of the eight that chunk `chunk` of A serves.
  void write_step(const Expr& chunk, int64_t step) {
    const int64_t half = step % 2;
    const Expr a_buffer = chunk & 1;
    const int64_t b_buffer = step / kStepsOfB;
    const int64_t b_step = step % kStepsOfB;
    kernel_.wait_flag(Pipe::M, Pipe::MTE1, half);
    if (step == 0) kernel_.wait_flag(Pipe::MTE2, Pipe::MTE1, a_buffer);
    if (b_step == 0) kernel_.wait_flag(Pipe::MTE2, Pipe::MTE1, b_.first_flag + b_buffer);
    kernel_.call("img2colv2_cbuf_to_ca", {{"dst", l0a_[half]},
                                          {"src", a_.chunks[a_buffer]},
                                          {"step_k", kStepK},
                                          {"step_m", kTileM},
                                          {"pos_k", step * kStepK},
                                          {"channels", kStepsOfA * kStepK}});
    for (int64_t part = 0; part < 4; ++part) {
      kernel_.call("load_cbuf_to_cb", {{"dst", l0b_[half] + part * kL0Half / 4},
                                       {"src", b_.chunks[b_buffer]},
                                       {"index", b_step * kStepK + part * 16},
                                       {"repeat", 16}});
    }
    if (step == kStepsOfA - 1) kernel_.set_flag(Pipe::MTE1, Pipe::MTE2, a_buffer);
    if (b_step == kStepsOfB - 1) kernel_.set_flag(Pipe::MTE1, Pipe::MTE2, b_.first_flag + b_buffer);
    kernel_.set_flag(Pipe::MTE1, Pipe::M, half);

    kernel_.wait_flag(Pipe::MTE1, Pipe::M, half);
    const Expr is_first = step == 0 ? is_equal(chunk, 0) : 0;
    const Expr is_last = step == kStepsOfA - 1 ? is_equal(chunk, chunks_of_a() - 1) : 0;
    kernel_.call("mad", {{"c", sums_},
                         {"a", l0a_[half]},
                         {"b", l0b_[half]},
                         {"m", kTileM},
                         {"k", kStepK},
                         {"n", kTileN},
                         {"init", is_first},
                         {"unit_flag", is_last + 2}});
    kernel_.set_flag(Pipe::M, Pipe::MTE1, half);
  }

  void write_tile(const Expr& row, const Expr& column) {
    load_chunk(a_, row, 0);
    load_chunk(b_, column, 0);
    kernel_.for_range(chunks_of_a(), [&](const Expr& chunk) {
      for (int64_t step = 0; step < kStepsOfA; ++step) {
        write_step(chunk, step);
        if (step == 0) {
          kernel_.when(is_equal(chunk, 0), [&] {
            load_chunk(b_, column, 1);
            load_chunk(a_, row, 1);
          });
        }
        if ((step + 1) % kStepsOfB == 0) load_chunk(b_, column, chunk * 2 + step / kStepsOfB + 2);
      }
      load_chunk(a_, row, chunk + 2);
    });
    kernel_.call("copy_matrix_cc_to_gm", {{"dst", c_.at({row, column})},
                                          {"src", sums_},
                                          {"m", kTileM},
                                          {"n", kTileN},
                                          {"dst_stride", n_},
                                          {"src_stride", kTileM},
                                          {"unit_flag", 3},
                                          {"nz2nd", 1}});
  }

  int64_t chunks_of_a() const { return k_ / (kStepsOfA * kStepK); }

  tik::Kernel kernel_;
  int64_t m_;
  int64_t n_;
  int64_t k_;
  Operand a_;
  Operand b_;
  Tensor c_;
  Tensor l0a_;
  Tensor l0b_;
  Tensor sums_;
};

Compiled write(const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
               const IrObserver& observer) {
  const Shape& a = matrix_shape(call, "x1");
  const Shape& b = matrix_shape(call, "x2");
  const int64_t band_rows = tiling.at("band_rows");
  const int64_t band_columns = tiling.at("band_columns");
  require_multiple(band_rows, kTileM, "tiling.band_rows", "band_rows");
  require_multiple(band_columns, kTileN, "tiling.band_columns", "band_columns");
  require_multiple(a[0], kRowBands * band_rows, "inputs.x1.shape", "M, in four bands a round,");
  require_multiple(a[1], kStepsOfA * kStepK, "inputs.x1.shape", "K");
  require_multiple(b[0], kTileN, "inputs.x2.shape", "N");
  return Writer(chip, a[0], b[0], a[1]).write(band_rows, band_columns, observer);
}

// The same call as MatMul would take it.
OpCall as_mat_mul(OpCall call) {
  call.attrs["transpose_x2"] = true;
  return call;
}

}  // namespace
}  // namespace sample_mat_mul

Operator make_sample_mat_mul() {
  using sample_mat_mul::as_mat_mul;
  const Operator general = mat_mul::declare("SampleMatMul", false);
  return {
      .name = general.name,
      .description = "x1 times the transpose of x2, as the vendor's optimisation sample does it",
      .inputs = {{"x1", {DType::Float16}, "[M, K]"}, {"x2", {DType::Float16}, "[N, K]"}},
      .outputs = {{"y", "[M, N]"}},
      .formats = {Format::ND},
      .infer = [infer = general.infer](const OpCall& call) { return infer(as_mat_mul(call)); },
      .reference =
          [](const OpCall& call, const WideTensors& inputs) {
            return mat_mul::reference(as_mat_mul(call), inputs);
          },
      .least_cube_macs =
          [macs = general.least_cube_macs](const OpCall& call) { return macs(as_mat_mul(call)); },
      .algorithms = {sample_algorithm(sample_mat_mul::knobs, sample_mat_mul::write)},
  };
}

}  // namespace aicsim::kernels::ops
