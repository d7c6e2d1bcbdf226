// ReduceSum, ReduceMax and ReduceMin, which reduce all their repeats to one element.
#include "isa/support/arithmetic.h"
#include "kernels/ascendc/block.h"

namespace aicsim::ascendc {
namespace {

constexpr int kValueAndIndex = 0;
constexpr int kValueOnly = 2;

uint64_t element_bytes_of(Type type) {
  return static_cast<uint64_t>(bytes_of(static_cast<DType>(type)));
}

// The scalar unit writes the result, and whichever pipe reads it next must see it.
void publish_result(Site site) {
  order(site, {Unit::S, Unit::V});
  order(site, {Unit::S, Unit::MTE3});
}

}  // namespace

uint64_t ask_vector_unit(Site site, const char* mnemonic) {
  if (!Block::current().has(Unit::V)) return 0;
  order(site, {Unit::V, Unit::S});
  return ask(site, mnemonic);
}

void reduce_sum(Site site, const Reduction& reduction) {
  const Composite composite;
  const auto& [type, dst, src, work, lanes, repeat, src_rep] = reduction;
  Block& block = Block::current();
  // It writes nothing, so `dst` need not be aligned for it.
  issue_vector(site, {"vcadd", type}, lanes, {src, src, repeat, 1, 1, src_rep, 1});
  if (!block.has(Unit::V)) return;
  order(site, {Unit::V, Unit::S});
  block.store(site, type, dst, block.ask(site, "get_acc_val"));
  publish_result(site);
}

void reduce_extreme(Site site, const Reduction& reduction, bool is_max, bool with_index) {
  const Composite composite;
  const auto& [type, dst, src, work, lanes, repeat, src_rep] = reduction;
  Block& block = Block::current();
  const Mnemonic mnemonic{is_max ? "vcmax" : "vcmin", type};
  const uint64_t size = element_bytes_of(type);
  const uint64_t per_repeat = kRepeatBytes / size;
  const bool counts = lanes.form == Lanes::Form::Count ||
                      (lanes.form == Lanes::Form::Leading && block.counts_elements());
  uint64_t left = counts ? ceil_div(lanes.low, per_repeat) : static_cast<uint64_t>(repeat);
  const int order_of_last = with_index ? kValueAndIndex : kValueOnly;
  if (left <= 1) {
    return issue_vector(site, mnemonic, lanes, {dst, src, repeat, 1, 1, src_rep, order_of_last});
  }

  issue_vector(site, mnemonic, lanes, {work, src, repeat, 1, 1, src_rep, kValueOnly});
  if (!block.has(Unit::V)) return;
  if (with_index) {
    // The unit keeps the extreme of all the repeats, and where it was.
    order(site, {Unit::V, Unit::S});
    const std::optional<uint64_t> found = block.ask(site, "get_max_min_cnt");
    block.store(site, type, dst, found ? std::optional(*found & UINT32_MAX) : found);
    block.store(site, type, dst.from(static_cast<int64_t>(size)),
                found ? std::optional(*found >> 32) : found);
    return publish_result(site);
  }
  const bool counted = block.counts_elements();
  // In place, since a repeat writes only what has been read.
  for (; left > 1; left = ceil_div(left, per_repeat)) {
    issue_vector(site, mnemonic, {Lanes::Form::Count, left},
                 {left <= per_repeat ? dst : work, work, 1, 1, 1, kBlocksPerRepeat, kValueOnly});
  }
  if (counted) block.issue(site, "set_mask_count");
}

}  // namespace aicsim::ascendc
