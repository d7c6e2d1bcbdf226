#include "kernels/schedule/movement/memo.h"

#include <fmt/format.h>

#include <utility>

namespace aicsim::kernels::movement {
namespace {

thread_local Memo* memo_in_use = nullptr;

// The bindings name every member, so that a new one cannot be forgotten here.
std::string memo_key(const Movement& movement, const dsl::Where& where) {
  const auto& [name, dtype, moves, pad_bits] = movement;
  std::string key =
      fmt::format("{}:{} {} {} {}", where.file, where.line, name, name_of(dtype), pad_bits);
  for (const auto& [from, to, axes, from_offset, to_offset, lookup] : moves) {
    key += fmt::format("\n{}\n{}\n{} {}", from, to, from_offset, to_offset);
    for (const auto& [extent, from_stride, to_stride, before, after, index_stride] : axes) {
      key += fmt::format(", {} {} {} {} {} {}", extent, from_stride, to_stride, before, after,
                         index_stride);
    }
    if (!lookup) continue;
    const auto& [indices, index_type, entries, stride] = *lookup;
    key += fmt::format("; {} {} {} {}", indices, name_of(index_type), entries, stride);
  }
  return key;
}

}  // namespace

Memo::Use::Use(Memo& memo) : before_(std::exchange(memo_in_use, &memo)) {}

Memo::Use::~Use() { memo_in_use = before_; }

Compiled Memo::recall(const Movement& movement, const dsl::Where& where,
                      const std::function<Compiled()>& compile) {
  if (memo_in_use == nullptr) return compile();
  std::map<std::string, Compiled>& known = memo_in_use->compiled_;
  std::string key = memo_key(movement, where);
  const auto found = known.find(key);
  return (found != known.end() ? found : known.emplace(std::move(key), compile()).first)->second;
}

}  // namespace aicsim::kernels::movement
