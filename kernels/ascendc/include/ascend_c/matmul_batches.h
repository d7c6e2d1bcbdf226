// Public header. The part of a Matmul that runs several products at a call.
#pragma once

#include <ascend_c/matmul_state.h>

namespace AscendC::lowering {

// How the matrices of one operand lie in a tensor of five axes. Each is S x D.
struct BatchLayout {
  LayoutMode mode = LayoutMode::NONE;
  int64_t b = 0, s = 0, n = 0, g = 0, d = 0;

  bool is_normal() const { return mode == LayoutMode::NORMAL || mode == LayoutMode::NONE; }
  // Whether the matrices take turns, a row at a time.
  bool interleaves() const { return mode == LayoutMode::BSNGD || mode == LayoutMode::SBNGD; }

  // For matrices that are `rows` x `columns` before any transposing. `stride` may be 0.
  void describe(GlobalMatrix& matrix, int64_t rows, int64_t columns, int64_t stride) const {
    const int64_t size = bytes_of(matrix.type);
    int64_t height = matrix.is_transposed ? columns : rows;
    int64_t width = matrix.is_transposed ? rows : columns;
    if (matrix.is_nz) {
      height = padded(height, BLOCK_CUBE);
      width = padded(width, size == 1 ? ONE_BLK_SIZE : ONE_BLK_SIZE / size);
    }
    matrix.pitch = matrix.is_nz ? height : width;
    if (interleaves()) matrix.pitch = (mode == LayoutMode::SBNGD ? b : 1) * n * g * d;
    matrix.batch_step = size * (stride != 0 ? stride : interleaves() ? d : height * width);
  }

  void skip(GlobalMatrix& matrix, int64_t matrices) const {
    if (mode == LayoutMode::BSNGD) {
      matrix.pointer += matrices / (n * g) * s * matrix.pitch * bytes_of(matrix.type);
      matrices %= n * g;
    }
    matrix.pointer += matrices * matrix.batch_step;
  }
};

class MatmulBatches : public MatmulState {
 public:
  void SetBatchNum(int32_t ofA, int32_t ofB) { usual_ = {ofA, ofB}; }
  void WaitIterateBatch(AICSIM_SITE) { await_product(site); }

  // Its results go to the workspace.
  template <bool kWaits = true, bool = false>
  void IterateNBatch(uint32_t calls, uint32_t ofA, uint32_t ofB, bool isDense, uint32_t strideA = 0,
                     uint32_t strideB = 0, uint32_t /*strideC*/ = 0, AICSIM_SITE) {
    if (!can_multiply()) return;
    if (workspace_ == 0) fail(site, "illegal", "IterateNBatch needs a SetWorkspace");
    const Product first = batch_of(site, {ofA, ofB, strideA, strideB});
    for (int64_t call = 0; call < calls; ++call) {
      Product product = first;
      product.c.pointer = workspace_;
      a_.skip(product.a, call * ofA);
      b_.skip(product.b, call * ofB);
      if (isDense) {
        product.c.pointer += call * dense_bytes(first);
      } else {
        c_.skip(product.c, call * first.batches);
      }
      if (first.bias.pointer != 0)
        product.bias.pointer += call * first.batches * first.bias.batch_step;
      deliver(site, product, {product.c.pointer, Memory::Pointer}, 0, isDense, kWaits);
    }
    next_result_ = workspace_;
  }

 protected:
  struct Batch {
    int64_t of_a = 0;
    int64_t of_b = 0;
    int64_t stride_a = 0;
    int64_t stride_b = 0;
    bool adds_to_last = false;
  };

  void adopt_layouts(const TCubeTiling& t) {
    a_ = {a_.mode, t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD};
    b_ = {b_.mode, t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD};
    c_ = {c_.mode,        t.CLayoutInfoB, t.CLayoutInfoS1,
          t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2};
    const int64_t groups = a_.g > b_.g ? a_.g : b_.g;
    if (a_.is_normal() || groups <= 0) {
      usual_ = {a_.b, b_.b};
    } else {
      usual_ = {pieces(t.BatchNum * a_.g, groups), pieces(t.BatchNum * b_.g, groups)};
    }
  }

  // As many as SetBatchNum has said, or else the tiling.
  Batch usual_batch(uint32_t stride_a, uint32_t stride_b, bool adds_to_last) const {
    return {usual_.of_a, usual_.of_b, stride_a, stride_b, adds_to_last};
  }

  void run_batch(Site site, const Batch& batch, Operand c, uint8_t atomic, bool is_dense,
                 bool waits) {
    if (can_multiply()) deliver(site, batch_of(site, batch), c, atomic, is_dense, waits);
  }
  void run_batch(Site site, const Batch& batch, const Local& c) {
    if (!can_multiply()) return;
    if (c_.interleaves()) {
      fail(site, "illegal", "IterateBatch cannot put a C in UB that is BSNGD or SBNGD");
    }
    deliver_to_ub(site, batch_of(site, batch), c);
  }

  // Waits for the results of IterateNBatch, and passes one call's.
  Operand take_results(Site site, uint32_t of_a, uint32_t of_b, const Local* into = nullptr) {
    const Operand results(next_result_, Memory::Pointer);
    if (!can_multiply()) return results;
    if (next_result_ == 0) fail(site, "illegal", "GetBatchTensorC needs an IterateNBatch");
    await_product(site);
    const uint32_t bytes = dense_bytes(batch_of(site, {of_a, of_b}));
    next_result_ += bytes;
    if (into != nullptr) collect(site, *into, results, bytes);
    return results;
  }

  BatchLayout a_;
  BatchLayout b_;
  BatchLayout c_;
  bool has_bias_for_each_ = true;

 private:
  void check(Site site, const Batch& batch, int64_t count) const {
    if (batch.of_a <= 0 || batch.of_b <= 0 || count % batch.of_a != 0 || count % batch.of_b != 0) {
      fail(site, "illegal", "one of a Matmul's batchA and batchB must be a multiple of the other");
    }
    if (batch.adds_to_last) fail(site, "illegal", "IterateBatch has no enPartialSum here");
    for (const BatchLayout* layout : {&a_, &b_, &c_}) {
      if (layout->interleaves() && layout->b * layout->s * layout->n * layout->g * layout->d <= 0) {
        fail(site, "illegal", "this Matmul's tiling needs SetALayout, SetBLayout and SetCLayout");
      }
    }
    if (a_.is_normal()) return;
    const bool adds_up = !c_.is_normal() && (c_.g < a_.g || c_.g < b_.g || c_.n < a_.n);
    if (adds_up || (batch.of_a != batch.of_b && a_.g == b_.g && a_.g > 1)) {
      fail(site, "illegal", "IterateBatch can broadcast only along G here, and sum along no axis");
    }
  }

  Product batch_of(Site site, const Batch& batch) const {
    Product product = whole_product();
    product.batches = batch.of_a > batch.of_b ? batch.of_a : batch.of_b;
    check(site, batch, product.batches);
    a_.describe(product.a, product.m, product.k, batch.stride_a);
    b_.describe(product.b, product.k, product.n, batch.stride_b);
    c_.describe(product.c, product.m, aligned_row(product.n), 0);
    if (product.c.is_nz) {
      product.c.pitch = product.m;
      product.c.batch_step = dense_bytes(product) / product.batches;
    }
    product.a.batch_uses = product.batches / batch.of_a;
    product.b.batch_uses = product.batches / batch.of_b;
    product.bias.batch_step = has_bias_for_each_ ? product.n * bytes_of(product.bias.type) : 0;
    return product;
  }

  Batch usual_;
  uint64_t next_result_ = 0;
};

}  // namespace AscendC::lowering
