#include "tests/isa/bench_core.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/assembly.h"
#include "isa/element.h"

namespace aicsim::isa {

Numbers ramp(size_t count, double first, double step) {
  Numbers values;
  for (size_t i = 0; i < count; ++i) values.push_back(first + static_cast<double>(i) * step);
  return values;
}

namespace {

MATCHER(IsSameNumber, "") {  // NOLINT
  const double a = std::get<0>(arg);
  const double b = std::get<1>(arg);
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace

testing::Matcher<Numbers> same_numbers(const Numbers& expected) {
  return testing::Pointwise(IsSameNumber(), expected);
}

void check_footprint(const Footprint& footprint, size_t buffer_bytes, size_t gm_bytes) {
  for (const Access& access : footprint) {
    const size_t size = access.space == Space::GM ? gm_bytes : buffer_bytes;
    if (access.base > size || access.extent > size - access.base) {
      throw Fault(Fault::Kind::OutOfBounds, "the footprint is out of bounds");
    }
    if (access.base % access.alignment != 0) {
      throw Fault(Fault::Kind::Misaligned, "the footprint is misaligned");
    }
  }
}

void move_in_pieces(const Instruction& in, CoreState& state, const Footprint& footprint,
                    std::byte* gm, uint64_t piece_bytes) {
  for (const Access& access : footprint) {
    if (access.space != Space::GM) continue;
    for (uint64_t end = access.run_bytes * access.runs * access.repeats; end > 0;) {
      const uint64_t bytes = std::min(end, piece_bytes);
      end -= bytes;
      in.opcode->move(in, state, gm + access.base, end, bytes);
    }
  }
}

testing::Matcher<std::function<void()>> faults(Fault::Kind kind, const std::string& part) {
  return testing::Throws<Fault>(
      testing::AllOf(testing::Property(&Fault::kind, kind),
                     testing::Property(&Fault::what, testing::HasSubstr(part))));
}

BenchCore::BenchCore() : ub(kUbBytes), gm(4096), cube_buffers_(kSpaceCount * kUbBytes) {
  for (size_t space = index_of(Space::L1); space < kSpaceCount; ++space)
    state.buffers[space] = {&cube_buffers_[space * kUbBytes], kUbBytes};
  state.buffers[index_of(Space::UB)] = ub;
}

void BenchCore::run(std::string_view assembly) {
  const auto kernel = interpret(assemble(assembly, "test.s").at(0));
  const auto source = kernel->start({.index = 3, .count = 5, .arguments = arguments});
  Instruction in;
  while (source->next(in, UINT64_MAX).stop == ScalarRun::Stop::Yielded) {
    latch_registers(in, state);
    if (in.opcode->footprint != nullptr) {
      in.opcode->footprint(in, state, footprint);
      check_footprint(footprint, ub.size(), gm.size());
    }
    source->deliver(perform(in));
  }
}

uint64_t BenchCore::perform(const Instruction& in) {
  const Opcode& opcode = *in.opcode;
  if (opcode.execute_plain != nullptr) return opcode.execute_plain(in, state);
  if (opcode.footprint == nullptr) return 0;
  if (opcode.action == Action::Transfer) {
    move_in_pieces(in, state, footprint, gm.data(), piece_bytes);
    return 0;
  }
  uint64_t loaded = 0;
  for (const Access& access : footprint) {
    std::byte* at = memory(access.space, access.base);
    if (opcode.has_result()) {
      std::memcpy(&loaded, at, access.extent);
    } else {
      std::memcpy(at, &in.operands[1], access.extent);
    }
  }
  return loaded;
}

std::function<void()> BenchCore::running(std::string assembly) {
  return [this, text = std::move(assembly)] { run(text); };
}

uint64_t BenchCore::r0_after(const std::string& assembly) {
  run(assembly + "\nst_dev.s64 4088, r0");
  uint64_t value = 0;
  std::memcpy(&value, &gm[4088], sizeof value);
  return value;
}

std::byte* BenchCore::memory(Space space, uint64_t address) {
  if (space == Space::GM) return &gm.at(address);
  return space == Space::UB ? &ub.at(address)
                            : &cube_buffers_.at(index_of(space) * kUbBytes + address);
}

void BenchCore::put(DType dtype, uint64_t address, const Numbers& values, Space space) {
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = encode_element(dtype, values[i]);
    std::memcpy(memory(space, address + i * bytes_of(dtype)), &bits, bytes_of(dtype));
  }
}

Numbers BenchCore::get(DType dtype, uint64_t address, size_t count, Space space) {
  Numbers values;
  for (size_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, memory(space, address + i * bytes_of(dtype)), bytes_of(dtype));
    values.push_back(decode_element(dtype, bits));
  }
  return values;
}

Numbers BenchCore::apply(const std::string& mnemonic, const Numbers& a, const Numbers& b,
                         const std::string& rest) {
  const Opcode* opcode = find_opcode(mnemonic);
  if (opcode == nullptr) throw std::invalid_argument("no instruction " + mnemonic);
  put(opcode->dtype, 0x1000, a);
  put(opcode->dtype, 0x2000, b);
  run("set_mask_count\nset_vector_mask 0, " + std::to_string(a.size()) + "\n" + mnemonic +
      " 0x0, 0x1000" + (b.empty() ? "" : ", 0x2000") + rest +
      "\nset_mask_norm\nset_vector_mask -1, -1");
  return get(opcode->result, 0, a.size());
}

}  // namespace aicsim::isa
