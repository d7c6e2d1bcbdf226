#include "isa/numerics/atomic.h"

#include <fmt/format.h>

#include <cstring>

#include "isa/instruction.h"
#include "isa/numerics/lane_types.h"

namespace aicsim::isa {
namespace {

template <class T>
void combine_elements(uint64_t ctrl, std::byte* to, const std::byte* from, uint64_t bytes) {
  const AtomicOperation operation = atomic_operation(ctrl);
  typename T::Bits held;
  typename T::Bits sent;
  for (uint64_t at = 0; at < bytes; at += sizeof held) {
    std::memcpy(&held, to + at, sizeof held);
    std::memcpy(&sent, from + at, sizeof sent);
    const auto a = T::load(held);
    const auto b = T::load(sent);
    held = T::store(operation == AtomicOperation::Add   ? a + b
                    : operation == AtomicOperation::Max ? larger(a, b)
                                                        : smaller(a, b),
                    ctrl);
    std::memcpy(to + at, &held, sizeof held);
  }
}

struct AtomicElement {
  uint64_t bytes;
  void (*combine)(uint64_t ctrl, std::byte* to, const std::byte* from, uint64_t bytes);
};

template <class... Types>
constexpr std::array<AtomicElement, sizeof...(Types)> kAtomicElements{
    {{sizeof(typename Types::Bits), combine_elements<Types>}...}};

const AtomicElement& atomic_element(uint64_t ctrl) {
  const auto& elements = kAtomicElements<F32, F16, BF16, S32, S16, S8>;  // as in AtomicType
  const uint64_t type = ctrl >> kCtrlAtomicTypeShift & kAtomicTypeMask;
  if (type < elements.size()) return elements[type];
  throw Fault(Fault::Kind::Illegal,
              fmt::format("CTRL asks for an atomic store of type {}, but the last type is {}", type,
                          elements.size() - 1));
}

}  // namespace

uint64_t atomic_element_bytes(uint64_t ctrl) { return atomic_element(ctrl).bytes; }

void combine_atomically(uint64_t ctrl, std::byte* to, const std::byte* from, uint64_t bytes) {
  atomic_element(ctrl).combine(ctrl, to, from, bytes);
}

}  // namespace aicsim::isa
