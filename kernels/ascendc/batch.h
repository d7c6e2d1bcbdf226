// The instructions that a kernel has issued, and its core has yet to fetch.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "isa/instruction.h"
#include "kernels/ascendc/statements.h"

namespace aicsim::ascendc {

// All the other cores run between the writing of an instruction and its reading, and push it out of
// the host's cache. So each is kept as its Call, and the operands that are not that Call's usual.
class Batch {
 public:
  struct Entry {
    const Call* call;          // an Action::Compute for scalar work alone
    uint32_t scalar_work = 0;  // before it
    OperandSet unusual = 0;
    bool has_unknown_data = false;
  };

  Batch() { clear(); }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  bool is_empty() const { return next_ == end_; }
  bool is_full() const { return end_ > bytes_.data() + kLastStart; }
  void clear() { next_ = end_ = bytes_.data(); }

  // Of `operands`, which are in the opcode's order, it reads only the unusual ones.
  void push(const Entry& entry, const int64_t* operands = nullptr) {
    std::byte* at = put(end_, entry);
    for (OperandSet left = entry.unusual; left != 0; left &= left - 1) {
      at = put(at, operands[std::countr_zero(left)]);
    }
    end_ = at;
  }

  Entry take(isa::Instruction& out) {
    __builtin_prefetch(next_ + kPrefetchedBytes);
    Entry entry;
    std::byte* at = get(next_, entry);
    const Call& call = *entry.call;
    out.opcode = call.opcode;
    out.pc = call.pc;
    out.has_unknown_data = entry.has_unknown_data;
    if (call.is_short) {
      std::memcpy(out.operands.data(), call.usual.data(), Call::kFewOperands * sizeof(int64_t));
    } else {
      out.operands = call.usual;
    }
    for (OperandSet left = entry.unusual; left != 0; left &= left - 1) {
      at = get(at, out.operands[std::countr_zero(left)]);
    }
    next_ = at;
    return entry;
  }

 private:
  static constexpr size_t kLastStart = 12288;
  static constexpr size_t kLongestBytes = sizeof(Entry) + isa::kMaxOperands * sizeof(int64_t);
  static constexpr size_t kPrefetchedBytes = 256;

  template <typename T>
  static std::byte* put(std::byte* at, const T& value) {
    std::memcpy(at, &value, sizeof value);
    return at + sizeof value;
  }
  template <typename T>
  static std::byte* get(std::byte* at, T& value) {
    std::memcpy(&value, at, sizeof value);
    return at + sizeof value;
  }

  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  alignas(Entry) std::array<std::byte, kLastStart + kLongestBytes + kPrefetchedBytes> bytes_;
};

}  // namespace aicsim::ascendc
