#include "kernels/ascendc/product_service.h"

#include <fmt/format.h>

#include <array>
#include <cstring>

#include "isa/cross_core_message.h"
#include "isa/support/arithmetic.h"
#include "kernels/ascendc/block.h"

namespace aicsim::ascendc {
namespace {

// Offsets in a mailbox. The two counts are on lines of their own, and only they are simulated
// accesses: a request's words travel with its count.
constexpr size_t kRequestCount = 0;
constexpr size_t kAnswerCount = 512;
constexpr size_t kRequest = 1024;
constexpr size_t kStaging = 2048;
static_assert(sizeof(Product) <= kStaging - kRequest);

constexpr uint32_t kClosed = UINT32_MAX;
constexpr int kMailboxesAreClear = 15;  // a cross-core flag
constexpr int64_t kToPartners = 2;      // the mode of a cross-core message

// A timing-only run keeps no value that a kernel stores, so the counts are also kept directly. The
// kernel goes on in the cycle of the access, which is why they change at the same moments.
uint32_t read_count(Site site, const uint8_t* at) {
  uint32_t count = 0;
  Block::current().ask(site, {"ld_dev", Type::U32}, {at});
  std::memcpy(&count, at, sizeof count);
  return count;
}
void write_count(Site site, uint8_t* at, uint32_t count) {
  Block::current().ask(site, {"st_dev", Type::U32}, {at, count});
  std::memcpy(at, &count, sizeof count);
}

ProductService& service() { return Block::current().products(); }

}  // namespace

bool ProductService::can_multiply() const { return mailbox_ != nullptr || block_.has(Unit::M); }

void ProductService::multiply(Site site, const Product& product) {
  if (!can_multiply() || product.m <= 0 || product.n <= 0) return;
  if (product.a.pointer == 0 || product.b.pointer == 0) {
    block_.fail(site, "illegal", "this Matmul has had no SetTensorA or no SetTensorB");
  }
  const int64_t k0 = kBlockBytes / bytes_of(static_cast<DType>(product.a.type));
  if (product.k <= 0 || product.base_m <= 0 || product.base_n <= 0 || product.base_k <= 0 ||
      (product.base_k < product.k && product.base_k % k0 != 0)) {
    block_.fail(
        site, "illegal",
        fmt::format("Matmul cannot use a tiling with singleCoreK {}, baseM {}, baseN {} and "
                    "baseK {}",
                    product.k, product.base_m, product.base_n, product.base_k));
  }
  if (mailbox_ == nullptr) return pipeline_.run(site, product);
  const Composite composite;
  await(site);
  // The cube core may read what this one has just written.
  order(site, {Unit::MTE3, Unit::S});
  std::memcpy(mailbox_ + kRequest, &product, sizeof product);
  write_count(site, mailbox_ + kRequestCount, ++sent_);
}

void ProductService::await(Site site) {
  if (mailbox_ == nullptr) return pipeline_.drain();
  while (answered_ != sent_) answered_ = read_count(site, mailbox_ + kAnswerCount);
}

uint64_t ProductService::bytes_of_each_client() const {
  const auto clients = static_cast<uint64_t>(registers.blocks * block_.vector_cores_of_block());
  return kSystemWorkspaceBytes / clients / kFractalBytes * kFractalBytes;
}

uint8_t* ProductService::mailbox_of(Site site, uint8_t* workspace, int64_t subblock) {
  if (!registers.is_mixed) {
    block_.fail(site, "illegal",
                "a vector core's Matmul needs a cube core, and this kernel is not a mixed one");
  }
  const uint64_t bytes = bytes_of_each_client();
  const auto client =
      static_cast<uint64_t>(registers.block * block_.vector_cores_of_block() + subblock);
  uint8_t* mailbox = workspace == nullptr ? nullptr : workspace + client * bytes;
  if (bytes < kStaging || block_.bytes_at(mailbox, kStaging).size() < kStaging) {
    block_.fail(site, "illegal",
                "Matmul needs the system workspace: GetLibApiWorkSpaceSize() bytes at the start of "
                "the kernel's workspace");
  }
  return mailbox;
}

void ProductService::serve(Site site, uint8_t* workspace) {
  const Composite composite;
  const auto clients = static_cast<size_t>(block_.vector_cores_of_block());
  std::array<uint8_t*, 2> mailboxes{};
  std::array<uint32_t, 2> answered{};
  for (size_t i = 0; i < clients; ++i) {
    mailboxes[i] = mailbox_of(site, workspace, static_cast<int64_t>(i));
    write_count(site, mailboxes[i] + kRequestCount, 0);
    write_count(site, mailboxes[i] + kAnswerCount, 0);
  }
  signal_cores(site, Unit::MTE3, isa::CrossCoreMessage{kToPartners, kMailboxesAreClear}.encoded());
  for (size_t open = clients, i = 0; open > 0; i = (i + 1) % clients) {
    if (answered[i] == kClosed) continue;
    const uint32_t count = read_count(site, mailboxes[i] + kRequestCount);
    if (count == answered[i]) continue;
    answered[i] = count;
    if (count == kClosed) {
      --open;
      continue;
    }
    Product product;
    std::memcpy(&product, mailboxes[i] + kRequest, sizeof product);
    pipeline_.run(Site(product.file, product.line), product);
    block_.barrier(site, Unit::All, Block::Origin::Implied);
    write_count(site, mailboxes[i] + kAnswerCount, count);
  }
}

void ProductService::open_client(Site site, uint8_t* workspace) {
  mailbox_ = mailbox_of(site, workspace, registers.subblock);
  sent_ = answered_ = 0;
  staged_ = kStaging;
  wait_for_cores(site, kMailboxesAreClear);
}

void ProductService::close_client(Site site) {
  if (mailbox_ == nullptr) return;
  await(site);
  write_count(site, std::exchange(mailbox_, nullptr) + kRequestCount, kClosed);
}

uint64_t ProductService::reserve_staging(Site site, uint64_t bytes) {
  if (mailbox_ == nullptr) {
    block_.fail(site, "illegal", "only a vector core's Matmul can have a matrix in UB");
  }
  if (staged_ + bytes > bytes_of_each_client()) {
    block_.fail(
        site, "out_of_bounds",
        fmt::format("Matmul's matrices in UB pass through this core's {} bytes of the system "
                    "workspace, and need {}",
                    bytes_of_each_client(), staged_ + bytes));
  }
  const uint64_t offset =
      std::exchange(staged_, staged_ + round_up<uint64_t>(bytes, kFractalBytes));
  return reinterpret_cast<uintptr_t>(mailbox_) + offset;
}

// The two clients of a cube core never give the same.
uint64_t ProductService::new_version() {
  return ++versions_ * 2 + static_cast<uint64_t>(registers.subblock);
}

void multiply(Site site, const Product& product) { service().multiply(site, product); }
void await_product(Site site) { service().await(site); }
bool can_multiply() { return service().can_multiply(); }
void serve_products(Site site, uint8_t* workspace) { service().serve(site, workspace); }
void open_client(Site site, uint8_t* workspace) { service().open_client(site, workspace); }
void close_client(Site site) { service().close_client(site); }
uint64_t reserve_staging(Site site, uint64_t bytes) {
  return service().reserve_staging(site, bytes);
}
uint64_t new_matrix_version() { return service().new_version(); }

}  // namespace aicsim::ascendc
