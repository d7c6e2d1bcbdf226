#include "sim/checkers/trails.h"

#include <cstring>
#include <type_traits>

namespace aicsim::sim {
namespace {

// Past these, blocks are too long or too different for the tree to pay.
constexpr size_t kMostSteps = size_t{1} << 15;
constexpr int kMostForks = 16;

// In a word or two, where == would go member by member or call the library.
template <typename T>
bool differ(const T& one, const T& other) {
  static_assert(std::has_unique_object_representations_v<T>);
  return std::memcmp(&one, &other, sizeof(T)) != 0;
}

}  // namespace

inline bool Trails::matches(const Node& node, const BufferUse& use) const {
  if (node.toucher.pc != use.toucher.pc || node.toucher.opcode != use.toucher.opcode ||
      node.toucher.epoch != use.toucher.epoch || node.toucher.pipe != use.toucher.pipe ||
      node.count != use.count || differ(node.known, use.known)) {
    return false;
  }
  uint32_t region = node.first_region;
  for (uint32_t i = 0; i < use.count; ++i) {
    if (differ(node.parts[i], use.parts[i])) return false;
    if (!use.parts[i].is_dense && regions_[region++] != use.regions[i]) return false;
  }
  return true;
}

std::optional<Trails::Step> Trails::follow(Step from, const BufferUse& use) {
  Step* link = &nodes_[from].first_child;
  int forks = 0;
  for (; *link != kNone; link = &nodes_[*link].next_sibling, ++forks) {
    if (matches(nodes_[*link], use)) return *link;
  }
  if (forks == kMostForks || nodes_.size() == kMostSteps) return std::nullopt;
  *link = static_cast<Step>(nodes_.size());
  return add(use);
}

[[gnu::noinline]] Trails::Step Trails::add(const BufferUse& use) {
  Node& node = nodes_.emplace_back(Node{.known = use.known,
                                        .toucher = use.toucher,
                                        .count = use.count,
                                        .first_region = static_cast<uint32_t>(regions_.size())});
  for (uint32_t i = 0; i < use.count; ++i) {
    node.parts[i] = use.parts[i];
    if (!use.parts[i].is_dense) regions_.push_back(use.regions[i]);
  }
  return static_cast<Step>(nodes_.size() - 1);
}

BufferUse Trails::use_at(Step step) const {
  const Node& node = nodes_[step];
  BufferUse use;
  use.known = node.known;
  use.toucher = node.toucher;
  use.count = node.count;
  use.parts = node.parts;
  uint32_t region = node.first_region;
  for (uint32_t i = 0; i < use.count; ++i) {
    if (!use.parts[i].is_dense) use.regions[i] = regions_[region++];
  }
  return use;
}

}  // namespace aicsim::sim
