// Public header. All of a Matmul that does not depend on its template arguments.
#pragma once

#include <ascend_c/matmul_config.h>
#include <ascend_c/products.h>
#include <kernel_operator.h>

namespace AscendC::lowering {

class MatmulState {
 public:
  void SetOrgShape(int m, int n, int ka, int kb, int pitchOfC = 0) {
    whole_ = {m, n, ka, kb, pitchOfC};
  }
  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1) {
    if (m != -1) m_ = m;
    if (n != -1) n_ = n;
    if (k != -1) product_.k = k;
    restart();
  }
  void DisableBias() { product_.bias.pointer = 0; }
  void ClearBias() { DisableBias(); }
  void SetQuantScalar(uint64_t word) {
    product_.scale = word;
    product_.column_scales = 0;
  }
  void SetQuantVector(const GlobalTensor<uint64_t>& words) {
    product_.column_scales = static_cast<uint64_t>(Operand(words).value);
  }
  void SetHF32(bool isOn = false, int32_t roundsToZero = 0) {
    product_.hf32_mode = !isOn ? 0 : roundsToZero != 0 ? 3 : 1;
  }
  void SetUserDefInfo(uint64_t word) { tell_callbacks(product_.user_info, word); }
  void SetSelfDefineData(uint64_t word) { tell_callbacks(product_.user_data, word); }
  // Only IterateNBatch uses it.
  template <class T>
  void SetWorkspace(const GlobalTensor<T>& room) {
    workspace_ = static_cast<uint64_t>(Operand(room).value);
  }
  void SetWorkspace(const void* room, int) { workspace_ = reinterpret_cast<uintptr_t>(room); }
  // The vendor's code needs these. This has no use for the room, or for knowing its caller.
  void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}
  void SetSubBlockIdx(uint8_t) {}

  // Without waiting, one call starts all the tiles, and each GetTensorC takes the next.
  template <bool kWaits = true>
  bool Iterate(bool addsToLast = false, AICSIM_SITE) {
    if (!can_multiply()) return false;
    if (runs_ahead_) return runs_ahead_ = is_pending_;
    // A tile is computed when it is asked for, unless the next is to add to it.
    if (is_pending_ && addsToLast) run(site, pending_);
    advance();
    pending_.continues = addsToLast;
    runs_ahead_ = !kWaits && is_pending_;
    return is_pending_;
  }
  void WaitIterateAll(AICSIM_SITE) { await_product(site); }
  void WaitGetTensorC(AICSIM_SITE) { await_product(site); }
  void End(AICSIM_SITE) {
    restart();
    if (has(Memory::UB)) await_product(site);
  }

 protected:
  struct Staging {
    uint64_t pointer = 0;
    uint64_t bytes = 0;
  };

  // Returns the tiling, with what is fixed.
  TCubeTiling adopt(const TCubeTiling* given, const MatmulApiStaticTiling& fixed) {
    TCubeTiling tiling = given != nullptr ? *given : TCubeTiling();
#define AICSIM_FIELD(Type, name) \
  if (fixed.name != -1) tiling.name = fixed.name;
    AICSIM_CUBE_TILING_FIELDS(AICSIM_FIELD)
#undef AICSIM_FIELD
    constexpr int32_t kUsualStep = 4;
    const auto either = [](int32_t size, int32_t other) { return size > 0 ? size : other; };
    SetSingleShape(tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK);
    SetOrgShape(either(tiling.M, tiling.singleCoreM), either(tiling.N, tiling.singleCoreN),
                either(tiling.Ka, tiling.singleCoreK), either(tiling.Kb, tiling.singleCoreK));
    product_.base_m = tiling.baseM;
    product_.base_n = tiling.baseN;
    product_.base_k = tiling.baseK;
    product_.step_ka = either(tiling.stepKa, kUsualStep);
    product_.step_kb = either(tiling.stepKb, kUsualStep);
    // A depth counts base tiles, and a field that is not set leaves the choice open.
    const auto buffers = [](int32_t depth, int32_t step) {
      return depth > 0 && depth < 2 * step ? 1 : 2;
    };
    product_.a_buffers = buffers(tiling.depthA1, tiling.stepKa);
    product_.b_buffers = buffers(tiling.depthB1, tiling.stepKb);
    product_.l0_buffers = tiling.dbL0A == 1 || tiling.dbL0B == 1 ? 1 : 2;
    product_.result_buffers = tiling.dbL0C == 1 ? 1 : 2;
    product_.may_use_unit_flags = fixed.cfg.enUnitFlag;
    product_.goes_along_n = tiling.iterateOrder == 1;
    return tiling;
  }

  void bind(GlobalMatrix& matrix, Operand tensor, bool is_transposed) {
    matrix.pointer = static_cast<uint64_t>(tensor.value);
    matrix.is_transposed = is_transposed;
    matrix.version = new_matrix_version();
    restart();
  }

  // The cube core sees only GM.
  Operand stage(Site site, Staging& staging, const Local& tensor) {
    if (!can_multiply()) return 0;
    const Composite composite;
    await_product(site);
    const Operand copy = room_in(site, staging, tensor.bytes);
    order(site, {Unit::V, Unit::MTE3});
    order(site, {Unit::MTE2, Unit::MTE3});
    store_exactly<uint8_t>(site, copy, tensor, DataCopyExtParams(1, tensor.bytes, 0, 0, 0));
    order(site, {Unit::MTE3, Unit::S});
    return copy;
  }

  Product whole_product() const {
    Product product = product_;
    product.m = m_;
    product.n = n_;
    const auto pitch = [](const GlobalMatrix& matrix, int64_t rows, int64_t columns) {
      return matrix.is_nz           ? padded(matrix.is_transposed ? columns : rows, BLOCK_CUBE)
             : matrix.is_transposed ? rows
                                    : columns;
    };
    product.a.pitch = pitch(product.a, whole_.m, whole_.ka);
    product.b.pitch = pitch(product.b, whole_.kb, whole_.n);
    product.c.pitch = whole_.kc != 0 && !product.c.is_nz ? whole_.kc
                      : product.c.is_nz                  ? whole_.m
                                                         : aligned_row(whole_.n);
    return product;
  }

  Product take_tile(Site site) {
    if (!is_pending_ && can_multiply()) {
      fail(site, "illegal", "GetTensorC needs an Iterate that has returned true");
    }
    const Product tile = pending_;
    is_pending_ = false;
    if (runs_ahead_) advance();
    return tile;
  }

  // With `is_dense` the result starts at `c` and has no gaps, else it is in its place in the whole.
  void deliver(Site site, Product product, Operand c, uint8_t atomic, bool is_dense, bool waits) {
    GlobalMatrix& result = product.c;
    if (is_dense) {
      result.pitch = result.is_nz ? product.m : aligned_row(product.n);
      result.batch_step = dense_bytes(product) / product.batches;
    }
    const int64_t offset = result.is_nz
                               ? product.first_n * result.pitch + product.first_m * BLOCK_CUBE
                               : product.first_m * result.pitch + product.first_n;
    result.pointer =
        static_cast<uint64_t>(c.value + (is_dense ? 0 : offset * bytes_of(result.type)));
    product.atomic = atomic;
    run(site, product);
    if (waits && has(Memory::UB)) await_product(site);
  }

  void deliver_to_ub(Site site, const Product& product, const Local& c) {
    if (!can_multiply()) return;
    const Composite composite;
    if (!is_next_staged_) send_to_staging(site, product);
    await_product(site);
    const Operand copy(staged_c_[turn_].pointer, Memory::Pointer);
    is_next_staged_ = runs_ahead_ && is_pending_;
    if (is_next_staged_) {
      turn_ = 1 - turn_;
      send_to_staging(site, pending_);
    }
    collect(site, c, copy, dense_bytes(product));
  }

  // Brings a finished result from GM into UB.
  static void collect(Site site, const Local& c, Operand result, uint32_t bytes) {
    const Composite composite;
    order(site, {Unit::MTE3, Unit::MTE2});
    order(site, {Unit::V, Unit::MTE2});
    load_padded<uint8_t>(site, c, result, DataCopyExtParams(1, bytes, 0, 0, 0),
                         DataCopyPadParams());
    order(site, {Unit::MTE2, Unit::S});
  }

  int64_t aligned_row(int64_t length) const {
    return aligns_rows_ ? padded(length, ONE_BLK_SIZE / bytes_of(product_.c.type)) : length;
  }
  uint32_t dense_bytes(const Product& product) const {
    const int64_t row = product.c.is_nz ? padded(product.n, BLOCK_CUBE) : aligned_row(product.n);
    return static_cast<uint32_t>(product.batches * product.m * row * bytes_of(product.c.type));
  }

  Product product_;
  bool aligns_rows_ = false;
  uint64_t workspace_ = 0;
  Staging staged_a_;
  Staging staged_b_;
  Staging staged_bias_;

 private:
  // What they have put in L1 may depend on it.
  void tell_callbacks(uint64_t& field, uint64_t word) {
    field = word;
    for (GlobalMatrix* matrix : {&product_.a, &product_.b}) {
      if (matrix->callback != nullptr) matrix->version = new_matrix_version();
    }
  }
  void restart() {
    tile_ = -1;
    runs_ahead_ = is_next_staged_ = false;
  }
  void advance() {
    is_pending_ = ++tile_ < tiles_along_m() * tiles_along_n();
    if (!is_pending_) {
      tile_ = -1;
      return;
    }
    const bool along_n = product_.goes_along_n;
    pending_ = whole_product();
    pending_.first_m =
        (along_n ? tile_ / tiles_along_n() : tile_ % tiles_along_m()) * product_.base_m;
    pending_.first_n =
        (along_n ? tile_ % tiles_along_n() : tile_ / tiles_along_m()) * product_.base_n;
    pending_.m = smaller(product_.base_m, m_ - pending_.first_m);
    pending_.n = smaller(product_.base_n, n_ - pending_.first_n);
  }
  void send_to_staging(Site site, const Product& product) {
    deliver(site, product, room_in(site, staged_c_[turn_], dense_bytes(product)), 0, true, false);
  }
  static void run(Site site, Product product) {
    product.file = site.file;
    product.line = site.line;
    multiply(site, product);
  }
  static Operand room_in(Site site, Staging& staging, uint64_t bytes) {
    if (staging.bytes < bytes) staging = {reserve_staging(site, bytes), bytes};
    return {staging.pointer, Memory::Pointer};
  }
  int64_t tiles_along_m() const { return pieces(m_, product_.base_m > 0 ? product_.base_m : 1); }
  int64_t tiles_along_n() const { return pieces(n_, product_.base_n > 0 ? product_.base_n : 1); }

  struct {
    int m, n, ka, kb, kc;
  } whole_{};
  int64_t m_ = 0;
  int64_t n_ = 0;
  int64_t tile_ = -1;
  bool is_pending_ = false;
  Product pending_;
  bool runs_ahead_ = false;
  bool is_next_staged_ = false;
  int turn_ = 0;
  Staging staged_c_[2];
};

}  // namespace AscendC::lowering
