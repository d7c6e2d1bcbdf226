#include "kernels/passes/sync/hazards.h"

#include <algorithm>

namespace aicsim::kernels::passes {
namespace {

ir::Expr operand_or_zero(const ir::Call& call, std::string_view name) {
  const auto index = call.opcode->find_operand(name);
  return index ? call.operands[*index] : 0;
}

// The vector unit's registers count as buffers.
const ir::Buffer& compare_mask() {
  static const ir::Buffer kRegister{"CMPMASK"};
  return kRegister;
}

const ir::Buffer& vector_results() {
  static const ir::Buffer kRegisters{"results"};
  return kRegisters;
}

void add_touch(std::vector<Touch>& touches, const Touch& touch) {
  if (std::find(touches.begin(), touches.end(), touch) == touches.end()) touches.push_back(touch);
}

bool reads_vector_results(const ir::Stmt& stmt) {
  const auto* call = stmt.as<ir::Call>();
  return call != nullptr && call->opcode->uses_vector_results && call->opcode->pipe == Pipe::S;
}

void collect_touches(const ir::Stmt& stmt, const ir::Kernel& kernel, std::vector<Touch>& touches) {
  for (const ir::Stmt& inner : stmt.body) collect_touches(inner, kernel, touches);
  const auto* call = stmt.as<ir::Call>();
  if (call == nullptr) return;
  const bool has_unit_flag = operand_or_zero(*call, "unit_flag").constant() != 0;
  for (const ir::BufferUse& use : ir::uses_of(stmt)) {
    add_touch(touches, {&kernel.buffer(use.buffer), use.pipe, use.writes, has_unit_flag});
  }
  const std::string_view family = call->opcode->family;
  const bool sets_mask = family == "vcmp" || family == "set_cmpmask";
  if (sets_mask || family == "vsel" || family == "get_cmpmask") {
    add_touch(touches, {&compare_mask(), Pipe::V, sets_mask});
  } else if (call->opcode->uses_vector_results) {
    add_touch(touches, {&vector_results(), call->opcode->pipe, !reads_vector_results(stmt)});
  }
}

// In UB, an instruction may touch the padding after a copy.
int64_t room_of_copy(const ir::Buffer& buffer) {
  return buffer.space == Space::L1 ? buffer.elements * bytes_of(buffer.dtype)
                                   : buffer.bytes() / buffer.slots;
}

bool share_bytes(const ir::Buffer& a, const ir::Buffer& b) {
  if (&a == &b) return true;
  if (a.space != b.space || !a.address || !b.address) return false;
  // Another buffer may lie between the copies of one.
  for (int64_t i = 0; i < a.slots * b.slots; ++i) {
    const int64_t in_a = *a.address + i / b.slots * a.slot_stride;
    const int64_t in_b = *b.address + i % b.slots * b.slot_stride;
    if (in_a < in_b + room_of_copy(b) && in_b < in_a + room_of_copy(a)) return true;
  }
  return false;
}

bool conflict(const Touch& a, const Touch& b) {
  if ((!a.writes && !b.writes) || !share_bytes(*a.buffer, *b.buffer)) return false;
  if (a.pipe != b.pipe)
    return !(a.has_unit_flag && b.has_unit_flag && a.buffer->space == Space::L0C);
  if (a.pipe == Pipe::M || a.buffer == &vector_results()) return false;
  // Unless it says otherwise, a kernel stores each byte of an output once.
  return a.buffer->space != Space::GM || a.writes != b.writes || a.buffer->is_rewritten;
}

}  // namespace

std::vector<Touch> find_touches(const ir::Stmt& stmt, const ir::Kernel& kernel) {
  std::vector<Touch> touches;
  collect_touches(stmt, kernel, touches);
  return touches;
}

PipePairs find_hazards(const std::vector<Touch>& earlier, const std::vector<Touch>& later,
                       const std::string* rotating) {
  PipePairs pairs;
  for (const Touch& a : earlier) {
    for (const Touch& b : later) {
      const bool apart =
          rotating != nullptr && a.buffer == b.buffer && a.buffer->rotates_with == *rotating;
      if (!apart && conflict(a, b)) pairs.set(pipe_pair(index_of(a.pipe), index_of(b.pipe)));
    }
  }
  return pairs;
}

ir::Expr needs_cube_barrier(const ir::Call& call) {
  // With this many fractals of results, the first is written before the next mad comes back to it.
  if (call.opcode->action != isa::Action::Matrix) return 0;
  const ir::Expr fractals =
      operand_or_zero(call, "m") / kFractalRows * (operand_or_zero(call, "n") / kFractalRows);
  const ir::Expr is_small = is_less(fractals, isa::kFractalsThatNeedNoBarrier);
  const ir::Expr starts_afresh = operand_or_zero(call, "init") | operand_or_zero(call, "use_bias");
  return starts_afresh.constant().value_or(0) != 0 ? 0 : is_small;
}

}  // namespace aicsim::kernels::passes
