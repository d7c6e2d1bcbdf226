#include "tests/kernels/order_oracle.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>

#include "isa/instruction_source.h"

namespace aicsim::kernels::testing {
namespace {

using Serials = std::array<uint64_t, kPipeCount>;  // by pipe: an instruction's place in the block

using Exempt = std::array<bool, kPipeCount>;

struct OrderingFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The compiler's masks enable a prefix of the lanes. A counter cuts only the last repeat short, and
// a normal mask cuts all of them alike.
template <typename Visit>
void for_each_run(const isa::Access& access, bool counts, const Visit& visit) {
  for (uint64_t repeat = 0; repeat < access.repeats; ++repeat) {
    const uint64_t end =
        access.extent - (counts ? 0 : (access.repeats - 1 - repeat) * access.repeat_stride);
    for (uint64_t run = 0; run < access.runs; ++run) {
      const uint64_t offset = repeat * access.repeat_stride + run * access.run_stride;
      if (offset >= end) continue;
      visit(access.base + offset, access.base + std::min(offset + access.run_bytes, end));
    }
  }
}

class BlockOracle {
 public:
  // `written` is null if GM may be written twice.
  BlockOracle(std::map<uint64_t, uint64_t>* written, std::span<std::byte> ub)
      : gm_written_(written) {
    state_.buffers[index_of(Space::UB)] = ub;
  }

  void follow(isa::InstructionSource& source) {
    while (source.next(in_, UINT32_MAX).stop != isa::ScalarRun::Stop::Finished) {
      ++serial_;
      isa::latch_registers(in_, state_);
      const uint64_t result = step();
      if (in_.opcode->has_result()) source.deliver(result);
    }
    for (const auto& [key, flag] : flags_) {
      if (flag.carried) throw OrderingFault("a flag is left set");
    }
  }

 private:
  struct Flag {
    std::optional<Serials> carried;
    uint64_t waited_at = 0;
  };
  struct History {
    Serials read{};
    Serials written{};
  };

  [[noreturn]] void fail(std::string_view what) const {
    throw OrderingFault(fmt::format("pc {}, {}: {}", in_.pc, to_string(in_), what));
  }

  uint64_t step() {
    const auto first = static_cast<size_t>(in_.operands[0]);
    const auto second = static_cast<size_t>(in_.operands[1]);
    switch (in_.opcode->action) {
      case isa::Action::Control:
        return in_.opcode->execute(in_, state_);
      case isa::Action::SetFlag:
        set(flags_[{first, second, in_.operands[2]}], first, second);
        break;
      case isa::Action::WaitFlag:
        wait(flags_[{first, second, in_.operands[2]}], second);
        break;
      case isa::Action::Barrier:
        for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
          if (first == index_of(Pipe::All)) finished_[pipe].fill(serial_);
          if (first == pipe) finished_[pipe][pipe] = serial_;
        }
        break;
      default:
        touch_memory();
    }
    return 0;
  }

  void set(Flag& flag, size_t from, size_t to) {
    if (flag.carried || flag.waited_at > finished_[from][to]) fail("it may still be set");
    flag.carried = finished_[from];
    (*flag.carried)[from] = serial_;
  }

  void wait(Flag& flag, size_t to) {
    if (!flag.carried) fail("nothing has set it");
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
      finished_[to][pipe] = std::max(finished_[to][pipe], (*flag.carried)[pipe]);
    }
    flag = {std::nullopt, serial_};
  }

  void touch_memory() {
    if (in_.opcode->steers_addresses && in_.opcode->footprint == nullptr)
      in_.opcode->execute(in_, state_);
    if (in_.opcode->footprint == nullptr) return;
    isa::Footprint footprint;
    in_.opcode->footprint(in_, state_, footprint);
    finished_[index_of(Pipe::S)][index_of(Pipe::S)] = serial_;
    const bool counts = (state_.control.ctrl & isa::kCtrlCounterMask) != 0;
    for (const isa::Access& access : footprint) {
      const bool writes = access.kind != isa::AccessKind::Read;
      for_each_run(access, counts, [&](uint64_t first, uint64_t end) {
        if (access.space == Space::GM) {
          if (access.kind == isa::AccessKind::Write) write_gm(first, end);
          return;
        }
        // A reduction writes single elements.
        const uint64_t size = access.space == Space::UB ? 4 : kBlockBytes;
        std::vector<History>& history = history_[index_of(access.space)];
        if (history.size() * size < end) history.resize(end / size + 1);
        const Exempt exempt = access.space == Space::L0C ? ordered_by_the_cube() : Exempt{};
        for (uint64_t unit = first / size; unit * size < end; ++unit) {
          touch(history[unit], writes, exempt);
        }
      });
    }
    // vsel finds its bits through a register.
    if (in_.opcode->family == "vector_dup" || in_.opcode->family == "set_cmpmask") {
      in_.opcode->execute(in_, state_);
    }
  }

  int64_t operand(std::string_view name) const {
    const auto index = in_.opcode->find_operand(name);
    return index ? in_.operands[*index] : 0;
  }

  // The pipes whose accesses to L0C the hardware keeps ahead of this instruction's.
  Exempt ordered_by_the_cube() const {
    Exempt exempt{};
    if (in_.opcode->pipe == Pipe::M) {
      exempt[index_of(Pipe::M)] = operand("init") != 0 || operand("use_bias") != 0 ||
                                  operand("m") / 16 * (operand("n") / 16) >= 10;
    }
    if (operand("unit_flag") != 0) {
      exempt[index_of(in_.opcode->pipe == Pipe::M ? Pipe::FIX : Pipe::M)] = true;
    }
    return exempt;
  }

  void touch(History& history, bool writes, const Exempt& exempt) {
    const size_t own = index_of(in_.opcode->pipe);
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
      const uint64_t conflict = std::max(history.written[pipe], writes ? history.read[pipe] : 0);
      if (conflict != serial_ && conflict > finished_[own][pipe] && !exempt[pipe]) {
        fail(fmt::format("nothing orders it after an access on {}", kPipeNames[pipe]));
      }
    }
    (writes ? history.written : history.read)[own] = serial_;
  }

  void write_gm(uint64_t first, uint64_t end) {
    if (gm_written_ == nullptr) return;
    // A row's last block may go over the end of those before it, once they have landed.
    const size_t pipe = index_of(in_.opcode->pipe);
    const auto own = own_stores_.upper_bound(first);
    if (own != own_stores_.end() && end - first == kBlockBytes && own->first < end &&
        own->second.first <= first && own->second.second <= finished_[pipe][pipe]) {
      first = own->first;
    }
    own_stores_[end] = {first, serial_};
    const auto earlier = gm_written_->upper_bound(first);
    if (earlier != gm_written_->end() && earlier->second < end)
      fail("those bytes are already written");
    (*gm_written_)[end] = first;
  }

  std::map<uint64_t, uint64_t>* gm_written_;  // from the end of each run to its start
  std::map<uint64_t, std::pair<uint64_t, uint64_t>> own_stores_;  // likewise, with their serials
  std::array<std::vector<History>, kSpaceCount> history_;
  isa::CoreState state_;
  isa::Instruction in_{};
  uint64_t serial_ = 0;
  std::array<Serials, kPipeCount> finished_{};  // what each pipe knows that each has finished
  std::map<std::tuple<size_t, size_t, int64_t>, Flag> flags_;
};

}  // namespace

std::string find_ordering_fault(const isa::Program& program, uint32_t blocks,
                                const std::vector<uint64_t>& arguments,
                                const OracleOptions& options) {
  constexpr size_t kLargestUb = size_t{1} << 20;
  std::vector<std::byte> ub(kLargestUb);
  const auto kernel = isa::interpret(program);
  std::map<uint64_t, uint64_t> gm_written;
  try {
    for (uint32_t block = 0; block < blocks; ++block) {
      for (uint32_t part = 0; part < options.subblocks; ++part) {
        BlockOracle(options.stores_once ? &gm_written : nullptr, ub)
            .follow(*kernel->start({block, blocks, arguments, {}, part, options.subblocks}));
      }
    }
  } catch (const OrderingFault& fault) {
    return fault.what();
  }
  return {};
}

}  // namespace aicsim::kernels::testing
