#include "sim/lower_bound.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "cores/cube_costs.h"
#include "cores/vector_costs.h"
#include "isa/support/arithmetic.h"

namespace aicsim::sim {
namespace {

// Every time here is one that the real event cannot precede.
class BlockWalk {
 public:
  BlockWalk(const configs::CoreKind& kind, cores::VectorCosts& vector_costs)
      : kind_(kind), vector_costs_(vector_costs) {}

  Cycle run(isa::InstructionSource& source) {
    constexpr uint64_t kMostInstructions = 2'000'000;  // as the block may never end
    constexpr Cycle kScalarStretch = 4096;
    isa::Instruction instruction;
    try {
      for (uint64_t count = 0; count < kMostInstructions;) {
        const isa::ScalarRun run = source.next(instruction, kScalarStretch);
        now_ += run.cycles;
        count += run.instructions + 1;
        if (run.stop == isa::ScalarRun::Stop::Finished) break;
        if (run.stop == isa::ScalarRun::Stop::Yielded && !follow(instruction, source)) break;
      }
    } catch (const isa::Fault&) {
      return quiet_at();  // what came before it holds all the same
    }
    return quiet_at();
  }

 private:
  struct Lane {
    Cycle free_at = 0;
    Cycle port_free_at = 0;
    Cycle done_at = 0;
  };
  // The nth wait takes the nth set, which may come later in the program.
  struct Flag {
    std::vector<Cycle> sets;
    size_t waits = 0;
  };

  Cycle quiet_at() const {
    Cycle quiet = now_;
    for (const Lane& lane : lanes_) quiet = std::max({quiet, lane.free_at, lane.done_at});
    return quiet;
  }

  Lane& dispatch(Pipe pipe) {
    now_ += kind_.scalar_unit.dispatch;
    Lane& lane = lanes_.at(index_of(pipe));
    lane.free_at = std::max(lane.free_at, now_);
    return lane;
  }

  // Returns false if what follows cannot be known.
  bool follow(isa::Instruction& instruction, isa::InstructionSource& source) {
    using isa::Action;
    const isa::Opcode& opcode = *instruction.opcode;
    isa::latch_registers(instruction, state_);
    std::optional<uint64_t> result;
    switch (opcode.action) {
      case Action::Vector:
      case Action::Transfer:
      case Action::Move:
      case Action::Matrix:
        return !opcode.steers_addresses && kind_.runs(opcode) && work(instruction);
      case Action::SetFlag:
      case Action::WaitFlag:
        use_flag(instruction);
        break;
      case Action::Barrier:
        if (const auto pipe = static_cast<Pipe>(instruction.operands[0]); pipe == Pipe::All) {
          now_ = quiet_at();
        } else {
          Lane& lane = dispatch(pipe);
          lane.free_at = std::max(lane.free_at, lane.done_at);
        }
        break;
      case Action::Control:
        if (!opcode.uses_vector_results) result = opcode.execute(instruction, state_);
        now_ += kind_.scalar_unit.control;
        break;
      default:
        break;
    }
    if (opcode.has_result()) source.deliver(result);
    return true;
  }

  void use_flag(const isa::Instruction& instruction) {
    const auto& operands = instruction.operands;
    Flag& flag = flags_[{operands[0], operands[1], operands[2]}];
    if (instruction.opcode->action == isa::Action::SetFlag) {
      const Cycle issued = now_;
      const Lane& lane = dispatch(static_cast<Pipe>(operands[0]));
      const bool is_scalar = static_cast<Pipe>(operands[0]) == Pipe::S;
      flag.sets.push_back(is_scalar ? issued : std::max(lane.free_at, lane.done_at));
      return;
    }
    const Cycle set = flag.waits < flag.sets.size() ? flag.sets[flag.waits] : 0;
    ++flag.waits;
    const auto waiter = static_cast<Pipe>(operands[1]);
    Lane& lane = dispatch(waiter);
    Cycle& waits = waiter == Pipe::S ? now_ : lane.free_at;
    waits = std::max(waits, set);
  }

  bool work(const isa::Instruction& instruction) {
    const isa::Opcode& opcode = *instruction.opcode;
    Lane& lane = dispatch(opcode.pipe);
    isa::Footprint footprint;
    if (opcode.footprint != nullptr) opcode.footprint(instruction, state_, footprint);
    if (footprint.count == 0) return true;
    for (const isa::Access& access : footprint) {
      const auto room = static_cast<uint64_t>(kind_.bytes_of(access.space));
      const bool strays = access.base > room || access.extent > room - access.base;
      if (access.space != Space::GM && strays) return false;
    }
    if (opcode.action == isa::Action::Transfer) {
      lane.port_free_at =
          std::max(lane.port_free_at, lane.free_at) + port_cycles(opcode, footprint);
      lane.done_at = std::max(lane.done_at, lane.port_free_at);
      return true;
    }
    cores::WorkCost cost;
    if (opcode.action == isa::Action::Vector) {
      const cores::VectorCosts::Cost vector = vector_costs_.cost_of(opcode, footprint);
      cost = {vector.occupancy, vector.latency};
    } else {
      cost = opcode.action == isa::Action::Matrix
                 ? cores::matrix_cost(kind_, instruction, footprint.work)
                 : cores::move_cost(kind_, footprint);
    }
    lane.free_at += cost.occupancy;
    lane.done_at = std::max(lane.done_at, lane.free_at + cost.latency);
    return true;
  }

  // With every burst where it needs the fewest requests.
  Cycle port_cycles(const isa::Opcode& opcode, const isa::Footprint& footprint) const {
    using memory::to_fine;
    const configs::PipeDescription& pipe = kind_.pipes[index_of(opcode.pipe)];
    const isa::Access& global =
        footprint.accesses[footprint.accesses[1].space == Space::GM ? 1 : 0];
    const memory::DmaEngine::Path path = cores::transfer_path(kind_, opcode, footprint);
    const auto requests = [&](const configs::RequestDescription& request) {
      return ceil_div(global.run_bytes, static_cast<uint64_t>(request.bytes)) * global.runs *
             global.repeats * to_fine(request.cycles);
    };
    const memory::FineCycles streaming =
        cores::bytes_in(global) * std::max(to_fine(1 / pipe.bytes_per_cycle), path.byte_time);
    const memory::FineCycles time =
        std::max(streaming, std::min(requests(pipe.request), requests(pipe.unaligned_request)));
    return pipe.instruction_cycles + (time >> memory::kFineBits);
  }

  const configs::CoreKind& kind_;
  cores::VectorCosts& vector_costs_;
  isa::CoreState state_;
  Cycle now_ = 0;  // of the scalar unit
  std::array<Lane, kPipeCount> lanes_{};
  std::map<std::array<int64_t, 3>, Flag> flags_;
};

}  // namespace

Cycle lower_bound(const isa::Kernel& kernel, uint32_t blocks, std::span<const uint64_t> arguments,
                  const configs::Chip& chip) {
  const configs::CoreKind* kind = chip.find_core_kind(kernel.core_kind());
  const int at_once = kernel.partner_kind().empty() && kind ? kind->count : chip.mixed_groups();
  if (kind == nullptr || at_once == 0) return 0;
  cores::VectorCosts vector_costs(*kind);
  const auto through = [&](uint32_t block) {
    const auto source = kernel.start({block, blocks, arguments, kind->scalar});
    return chip.launch_overhead(static_cast<int>(block) + 1) +
           BlockWalk(*kind, vector_costs).run(*source);
  };
  // The first tends to have the most work, and the last of the first wave starts latest.
  const uint32_t last = std::min(blocks, static_cast<uint32_t>(at_once)) - 1;
  return std::max(through(0), last > 0 ? through(last) : 0);
}

}  // namespace aicsim::sim
