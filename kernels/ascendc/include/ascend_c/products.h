// Public header. What the Matmul class asks of the library. Kernels do not call it themselves.
#pragma once

#include <cstdint>

namespace aicsim::ascendc {

struct Site;
enum class Type : uint8_t;

struct Product;

// A base tile that a callback of the kernel's is to copy.
struct BaseTile {
  uint64_t pointer;  // to all of A or B, or to this tile of C
  uint32_t address;  // in L1 or L0C
  uint32_t bytes;
  int row;  // in base tiles
  int column;
  int rows;  // in elements
  int columns;
};

struct GlobalMatrix {
  uint64_t pointer = 0;  // 0 if there is none
  Type type{};
  bool is_nz = false;
  bool is_transposed = false;
  // From row to row as it is stored; or in NZ, the rows of each group of columns.
  int64_t pitch = 0;
  // What L1 holds of it stays good for as long as this is the same.
  uint64_t version = 0;
  // In a batch, the bytes from one matrix to the next, and how many products in a row take each.
  int64_t batch_step = 0;
  int64_t batch_uses = 1;
  void (*callback)(const Product&, const BaseTile&) = nullptr;
};

// m x n of a product, from (first_m, first_n). The first of them goes to `c`.
struct Product {
  GlobalMatrix a;
  GlobalMatrix b;
  GlobalMatrix c;  // with no pointer, the one tile stays in L0C
  GlobalMatrix bias;
  uint64_t column_scales = 0;  // a pointer
  uint64_t scale = 0;
  int64_t first_m = 0;
  int64_t first_n = 0;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t batches = 1;
  int64_t base_m = 0;
  int64_t base_n = 0;
  int64_t base_k = 0;
  int64_t step_ka = 1;  // base tiles in one load into L1
  int64_t step_kb = 1;
  // The most buffers that it may take turns with.
  uint8_t a_buffers = 2;  // in L1
  uint8_t b_buffers = 2;
  uint8_t l0_buffers = 2;
  uint8_t result_buffers = 2;
  bool may_use_unit_flags = true;
  bool goes_along_n = false;
  bool continues = false;  // it adds to the tile in L0C
  uint8_t atomic = 0;      // 1 adds, 2 keeps the larger and 3 the smaller
  uint64_t hf32_mode = 0;  // bits 47:46 of CTRL
  uint64_t user_info = 0;  // these two are for the callbacks
  uint64_t user_data = 0;
  const char* file = "";  // of the call, for the cube core's instructions
  int line = 0;
};

// On a cube core it runs there. A vector core that is a client sends it to its cube core.
void multiply(Site site, const Product& product);
// Holds a client until its last product is in GM. A cube core waits for its own flags.
void await_product(Site site);
// Whether multiply() does anything on this core.
bool can_multiply();

// Runs the products of the block's vector cores, until each has closed its client.
void serve_products(Site site, uint8_t* workspace);
void open_client(Site site, uint8_t* workspace);
void close_client(Site site);
// Bytes of the client's part of the system workspace, for matrices that are in UB.
uint64_t reserve_staging(Site site, uint64_t bytes);
uint64_t new_matrix_version();

}  // namespace aicsim::ascendc
