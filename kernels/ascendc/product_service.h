// How a vector core's Matmul calls reach its cube core: through a mailbox in the system workspace,
// which each side polls.
#pragma once

#include <cstdint>

#include "kernels/ascendc/product_pipeline.h"

namespace aicsim::ascendc {

// include/ascend_c/products.h explains the functions.
class ProductService {
 public:
  explicit ProductService(Block& block) : block_(block), pipeline_(block) {}

  void multiply(Site site, const Product& product);
  void await(Site site);
  bool can_multiply() const;
  void serve(Site site, uint8_t* workspace);
  void open_client(Site site, uint8_t* workspace);
  void close_client(Site site);
  uint64_t reserve_staging(Site site, uint64_t bytes);
  uint64_t new_version();
  void drain() { pipeline_.drain(); }

 private:
  uint8_t* mailbox_of(Site site, uint8_t* workspace, int64_t subblock);
  uint64_t bytes_of_each_client() const;

  Block& block_;
  ProductPipeline pipeline_;
  uint8_t* mailbox_ = nullptr;  // of a client
  uint32_t sent_ = 0;
  uint32_t answered_ = 0;
  uint64_t staged_ = 0;
  uint64_t versions_ = 0;
};

}  // namespace aicsim::ascendc
