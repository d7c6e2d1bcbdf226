#include "sim/checkers/value_probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>

#include "cores/context.h"
#include "isa/numerics/non_finite.h"
#include "isa/opcode.h"
#include "memory/region.h"

namespace aicsim::sim {
namespace {

using isa::AccessKind;
using memory::ByteRange;
using memory::Region;

constexpr std::byte kHarmless{0x3C};  // a small positive number in every floating type

// Whether it can make a value that was not there before.
bool computes(const isa::Opcode& opcode) {
  // These only choose among values, or write bits and indices that may look like NaN.
  constexpr std::array<std::string_view, 5> kChoices{"vcmpv", "vcmpvs", "vsel", "vbitsort",
                                                     "vmrgsort4"};
  return is_float(opcode.result) && std::ranges::count(kChoices, opcode.family) == 0 &&
         (opcode.pipe == Pipe::V || opcode.pipe == Pipe::M || opcode.pipe == Pipe::FIX);
}

// As the fill before a maximum does.
bool has_non_finite_scalar(const isa::Instruction& instruction) {
  const std::vector<isa::OperandSpec>& specs = instruction.opcode->operands;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (specs[i].role == isa::OperandRole::Element &&
        isa::is_non_finite(specs[i].dtype, static_cast<uint64_t>(instruction.operands[i]))) {
      return true;
    }
  }
  return false;
}

}  // namespace

// One operand's bytes in the host's memory.
struct ValueProbe::Operand {
  Space space;
  Region region;
  std::byte* storage;  // of the buffer or tensor
  uint64_t origin;     // the address of that storage
  const memory::Allocation* tensor;

  template <typename Visit>
  void for_each_stretch(Visit visit) const {
    // A copy may be rounded up past the end of its tensor.
    region.any_stretch({0, tensor ? origin + tensor->bytes : region.end},
                       [&](uint64_t first, uint64_t end) {
                         visit(first - origin, end - origin);
                         return false;
                       });
  }

  // The offset of its first element that is NaN or infinite.
  std::optional<uint64_t> first_non_finite(DType dtype) const {
    std::optional<uint64_t> found;
    for_each_stretch([&](uint64_t first, uint64_t end) {
      if (found) return;
      found = isa::find_non_finite(dtype, {storage + first, end - first});
      if (found) *found += first;
    });
    return found;
  }

  traces::Bytes bytes(uint64_t first, uint64_t end) const {
    return {space, tensor ? tensor->name : "", first, end};
  }
};

class ValueProbe::CoreProbe final : public cores::CoreObserver {
 public:
  CoreProbe(ValueProbe& probe, cores::Context& core) : probe_(probe), core_(core) {
    for (size_t space = 0; space < kSpaceCount; ++space) {
      written_[space].resize(core.state.buffers[space].size());
    }
  }

  void on_dispatch(const cores::Slot& /*slot*/, Pipe /*pipe*/) override {}
  void on_control(const cores::Slot& /*slot*/, Pipe /*pipe*/) override {}

  void on_access(const cores::Slot& slot, Pipe pipe, const isa::Footprint& footprint,
                 const memory::Allocation* tensor) override {
    const isa::Instruction& instruction = slot.instruction;
    const isa::Opcode& opcode = *instruction.opcode;
    bool is_watched = computes(opcode) && !has_non_finite_scalar(instruction);
    std::vector<Operand> results;
    for (const isa::Access& access : footprint) {
      const Operand operand = operand_of(access, instruction, tensor);
      if (access.kind != AccessKind::Read) {
        results.push_back(operand);
        continue;
      }
      replace_unwritten(slot, pipe, operand);
      const bool is_result = opcode.operands[access.operand].role == isa::OperandRole::Updates;
      is_watched =
          is_watched && !operand.first_non_finite(is_result ? opcode.result : opcode.dtype);
    }
    for (const Operand& result : results) {
      Written& written = written_of(result);
      if (written.empty()) continue;
      result.for_each_stretch([&](uint64_t first, uint64_t end) {
        std::fill(written.begin() + first, written.begin() + end, 1);
      });
    }
    if (is_watched && !results.empty())
      watched_[index_of(pipe)].push_back({&instruction, results[0]});
  }

  void on_effect(const cores::Slot& slot, Pipe pipe) override {
    std::deque<Watched>& watched = watched_[index_of(pipe)];
    // A store has its effect as it is sent, which may be before that of an earlier move.
    const auto found = std::ranges::find(watched, &slot.instruction, &Watched::instruction);
    if (found == watched.end()) return;
    const Operand result = found->result;
    watched.erase(found);
    const Cycle cycle = probe_.offset_ + slot.start - core_.task->start;
    if (probe_.first_overflow_ && probe_.first_overflow_->cycle <= cycle) return;
    const DType dtype = slot.instruction.opcode->result;
    const std::optional<uint64_t> at = result.first_non_finite(dtype);
    if (!at) return;
    const traces::Bytes bytes = result.bytes(*at, *at + bytes_of(dtype));
    probe_.first_overflow_ =
        finding("overflow", traces::Severity::Warning, {&slot.instruction, pipe}, cycle, bytes,
                "it is the first to turn finite values into NaN or infinity, at {}");
  }

 private:
  struct Watched {
    const isa::Instruction* instruction;  // its sources were finite
    Operand result;
  };

  Operand operand_of(const isa::Access& access, const isa::Instruction& instruction,
                     const memory::Allocation* tensor) const {
    const Region region = Region::of(access, instruction);
    if (access.space == Space::GM) {
      return {Space::GM, region, tensor->storage.data(), tensor->address, tensor};
    }
    return {access.space, region, core_.state.buffers[index_of(access.space)].data(), 0, nullptr};
  }

  Written& written_of(const Operand& operand) {
    if (operand.tensor == nullptr) return written_[index_of(operand.space)];
    const bool is_unset = operand.tensor->values == memory::Allocation::Values::Unset;
    return probe_.tensors_.try_emplace(operand.origin, is_unset ? operand.tensor->bytes : 0)
        .first->second;
  }

  void replace_unwritten(const cores::Slot& slot, Pipe pipe, const Operand& operand) {
    const Written& written = written_of(operand);
    if (written.empty()) return;
    const Place place{probe_.launch_, slot.instruction.pc};
    const std::byte filler = probe_.poisoned_.contains(place) ? probe_.poison_ : kHarmless;
    std::optional<ByteRange> range;
    operand.for_each_stretch([&](uint64_t first, uint64_t end) {
      if (std::memchr(&written[first], 0, end - first) == nullptr) return;
      for (uint64_t at = first; at < end; ++at) {
        if (written[at] != 0) continue;
        operand.storage[at] = filler;
        if (!range) range = {at, at};
        if (range->end == at) ++range->end;
      }
    });
    if (!range) return;
    const auto [entry, is_new] = probe_.unwritten_reads_.try_emplace(place);
    if (!is_new) {
      ++entry->second.count;
      return;
    }
    entry->second =
        finding("uninitialized", traces::Severity::Error, {&slot.instruction, pipe},
                probe_.offset_ + slot.start - core_.task->start,
                operand.bytes(range->first, range->end), "it reads {}, which nothing has written");
  }

  traces::Finding finding(const std::string& kind, traces::Severity severity,
                          const cores::Culprit& who, Cycle cycle, const traces::Bytes& bytes,
                          std::string_view cause) const {
    traces::Finding made =
        core_.finding(kind, severity, who, fmt::format(fmt::runtime(cause), describe(bytes)),
                      core_.task->start + cycle);
    made.bytes = bytes;
    return made;
  }

  ValueProbe& probe_;
  cores::Context& core_;
  std::array<Written, kSpaceCount> written_;
  std::array<std::deque<Watched>, kPipeCount> watched_;
};

ValueProbe::ValueProbe(std::set<Place> poisoned, std::byte poison)
    : poisoned_(std::move(poisoned)), poison_(poison) {}

ValueProbe::~ValueProbe() = default;

void ValueProbe::begin_launch(size_t index, Cycle offset) {
  launch_ = index;
  offset_ = offset;
}

// What an earlier block left in a buffer counts as never written.
cores::CoreObserver& ValueProbe::on_block(cores::Context& core) {
  const auto id = static_cast<size_t>(core.id);
  if (id >= cores_.size()) cores_.resize(id + 1);
  cores_[id] = std::make_unique<CoreProbe>(*this, core);
  return *cores_[id];
}

std::optional<traces::Bytes> ValueProbe::first_unwritten(uint64_t address, uint64_t bytes) const {
  const auto found = tensors_.find(address);
  if (found == tensors_.end()) return traces::Bytes{.end = bytes};
  const Written& written = found->second;
  const auto first = std::ranges::find(written, 0);
  if (first == written.end()) return std::nullopt;
  const auto end = std::find(first, written.end(), 1);
  return traces::Bytes{.first = static_cast<uint64_t>(first - written.begin()),
                       .end = static_cast<uint64_t>(end - written.begin())};
}

}  // namespace aicsim::sim
