#include "tests/fuzz/wire_mutator.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <random>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace aicsim::fuzz {
namespace {

enum WireType : uint8_t { Varint = 0, EightBytes = 1, Counted = 2, FourBytes = 5 };

struct Field {
  uint64_t tag = 0;
  std::string bytes;
};

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value > 127; value >>= 7) bytes += static_cast<char>(value | 128);
  return bytes + static_cast<char>(value);
}

std::optional<uint64_t> take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 127U} << shift;
    if (byte < 128) return value;
  }
  return std::nullopt;
}

// None if the bytes are no message.
std::vector<Field> fields_of(std::string_view bytes) {
  std::vector<Field> fields;
  while (!bytes.empty()) {
    const uint64_t tag = take_varint(bytes).value_or(0);
    std::string_view rest = bytes;
    std::optional<uint64_t> size;
    if (tag % 8 == Varint && take_varint(rest)) size = bytes.size() - rest.size();
    if (tag % 8 == Counted) size = take_varint(bytes);
    if (tag % 8 == EightBytes) size = 8;
    if (tag % 8 == FourBytes) size = 4;
    if (tag < 8 || !size || *size > bytes.size()) return {};
    fields.push_back({tag, std::string(bytes.substr(0, *size))});
    bytes.remove_prefix(*size);
  }
  return fields;
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  std::string message(std::vector<Field> fields) {
    // Larger fields hold more to change.
    std::vector<double> weights(fields.size());
    std::ranges::transform(fields, weights.begin(), [](const Field& one) {
      return std::min<size_t>(one.bytes.size(), 64) + 2;
    });
    const auto at =
        fields.begin() + std::discrete_distribution(weights.begin(), weights.end())(random_);
    if (below(24) == 0) {
      fields.erase(at);
    } else if (below(24) == 0) {
      fields.push_back(*at);
    } else if (below(48) == 0) {
      at->tag = (1 + below(20)) * 8 + at->tag % 8;
    } else {
      change(*at);
    }
    std::string bytes;
    for (const Field& field : fields) {
      bytes += varint(field.tag) + (field.tag % 8 == Counted ? varint(field.bytes.size()) : "");
      bytes += field.bytes;
    }
    return bytes;
  }

 private:
  size_t below(size_t end) { return random_() % end; }

  int64_t edge_integer() {
    if (below(2) == 0) return static_cast<int64_t>(below(20)) - 4;
    constexpr std::array kBits{8, 16, 24, 31, 32, 39, 62, 63};
    const uint64_t near = (uint64_t{1} << kBits[below(kBits.size())]) + below(3) - 1;
    return static_cast<int64_t>(below(4) == 0 ? -near : near);
  }

  // One of the elements that the bytes may hold.
  template <typename Element>
  void overwrite(std::string& bytes, Element element) {
    std::memcpy(&bytes[below(bytes.size() / sizeof element) * sizeof element], &element,
                sizeof element);
  }

  void change(Field& field) {
    using Float = std::numeric_limits<float>;
    constexpr std::array kFloats{
        0.F, -1.F, 1e-30F, 1e-7F, 1e7F, Float::max(), Float::infinity(), Float::quiet_NaN()};
    std::string& bytes = field.bytes;
    const bool is_counted = field.tag % 8 == Counted;
    const std::vector<Field> inner = is_counted ? fields_of(bytes) : std::vector<Field>();
    if (field.tag % 8 == Varint) {
      bytes = varint(edge_integer());
    } else if (!inner.empty() && below(16) > 0) {
      bytes = message(inner);
    } else if (is_counted && (bytes.empty() || bytes.size() % 4 != 0 || below(4) == 0)) {
      bytes = mutate_bytes(bytes, bytes.size() + 32);
    } else if (bytes.size() % 8 == 0 && below(2) == 0) {
      overwrite(bytes, edge_integer());
    } else if (is_counted && below(2) == 0) {
      overwrite(bytes, static_cast<int32_t>(edge_integer()));
    } else {
      overwrite(bytes, kFloats[below(kFloats.size())]);
    }
  }

  std::mt19937 random_;
};

}  // namespace

std::string mutate_bytes(std::string_view bytes, size_t room) {
  std::string changed(bytes);
  changed.resize(room);
  changed.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(changed.data()),
                                  std::min(bytes.size(), room), room));
  return changed;
}

std::string mutate_message(std::string_view message, unsigned seed) {
  const std::vector<Field> fields = fields_of(message);
  return fields.empty() ? mutate_bytes(message, message.size() + 8) : Mutator(seed).message(fields);
}

}  // namespace aicsim::fuzz
