// The loads, multiplications and stores of a Matmul, on a cube core.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/ascendc/include/ascend_c/products.h"
#include "kernels/ascendc/pools.h"

namespace aicsim::ascendc {

// It has all of L0 and the L1 that the kernel has not reserved. Its buffers keep taking turns from
// one product to the next, so that they overlap.
class ProductPipeline {
 public:
  explicit ProductPipeline(Block& block) : block_(block) {}

  void run(Site site, const Product& product);
  // Waits for the flags that it has left set.
  void drain();

 private:
  enum Side : uint8_t { A, B };

  // How a product's tiles lie in the buffers.
  struct Layout {
    std::array<int64_t, 2> chunk_k{};  // in L1, for each side
    std::array<int64_t, 2> l1_bytes{};
    std::array<int64_t, 2> l0_bytes{};
    int64_t l1_start = 0;
    std::array<int64_t, 2> l1_buffers{};
    int64_t l0_buffers = 2;
    int64_t result_bytes = 0;
    int64_t result_buffers = 2;
    int64_t table_bytes = 0;
    bool uses_unit_flags = false;

    int64_t l1_total() const { return l1_buffers[A] * l1_bytes[A] + l1_buffers[B] * l1_bytes[B]; }
    bool operator==(const Layout&) const = default;
  };
  // Part of A's rows or B's columns, and part of K.
  struct Chunk {
    uint64_t pointer = 0;
    uint64_t version = 0;
    int64_t first = 0;
    int64_t extent = 0;
    int64_t first_k = 0;
    int64_t depth = 0;

    bool operator==(const Chunk&) const = default;
  };
  struct L1Buffer {
    Chunk holds;
    Pools::Flag freed;
  };
  struct Tile {
    int64_t first_m;
    int64_t first_n;
    int64_t m;
    int64_t n;
  };

  Layout plan() const;
  void run_tiles();
  void run_tile(const Tile& tile);
  void fill_l0(const Tile& tile, int64_t k, int64_t depth, size_t l0);
  void fetch(Side side, const Chunk& chunk);
  void load_by_callback(Side side, const Chunk& chunk);
  void load_rows(const GlobalMatrix& matrix, uint64_t to, int64_t row, int64_t column, int64_t rows,
                 int64_t columns, int64_t pitch);
  void feed(Side side, int64_t first_k, int64_t depth, uint64_t to);
  void load_bias(const Tile& tile);
  void load_scales(const Tile& tile);
  void store(const Tile& tile, uint64_t results);

  const GlobalMatrix& matrix_of(Side side) const { return side == A ? product_.a : product_.b; }
  // Whether its stored rows run along K, which the cube's do not.
  bool has_rows_along_k(Side side) const { return (side == A) == matrix_of(side).is_transposed; }
  int64_t granule_of(Side side) const;
  uint64_t l1_address(Side side) const;
  uint64_t table_address() const;
  void pass(Unit from, Unit to);

  Block& block_;
  Site site_ = Site("", 0);
  Product product_;
  Layout layout_;
  bool is_drained_ = true;
  std::array<std::array<L1Buffer, 2>, 2> l1_;
  std::array<size_t, 2> current_l1_{};
  std::array<Pools::Flag, 2> l0_freed_;
  std::array<Pools::Flag, 2> results_freed_;
  Pools::Flag bias_read_;
  Pools::Flag bias_used_;
  Pools::Flag scales_read_;
  int64_t steps_ = 0;
  int64_t tiles_ = 0;
};

}  // namespace aicsim::ascendc
