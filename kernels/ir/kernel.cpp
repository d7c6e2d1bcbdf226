#include "kernels/ir/kernel.h"

#include <algorithm>
#include <stdexcept>

namespace aicsim::kernels::ir {
namespace {

template <typename Buffers>
auto& find_buffer(Buffers& buffers, const std::string& name) {
  const auto found = std::find_if(buffers.begin(), buffers.end(),
                                  [&](const Buffer& buffer) { return buffer.name == name; });
  if (found == buffers.end()) throw std::logic_error("the IR has no buffer " + name);
  return *found;
}

void collect_uses(const Stmt& stmt, std::set<BufferUse>& uses) {
  for (const Stmt& inner : stmt.body) collect_uses(inner, uses);
  const Call* call = stmt.as<Call>();
  if (call == nullptr) return;
  const Pipe pipe = call->opcode->pipe;
  for (size_t i = 0; i < call->operands.size(); ++i) {
    const isa::OperandRole role = call->opcode->operands[i].role;
    const bool writes = role == isa::OperandRole::Writes || role == isa::OperandRole::Updates;
    if (!writes && role != isa::OperandRole::Reads) continue;
    call->operands[i].for_each_buffer([&](const std::string& buffer) {
      uses.insert({buffer, pipe, writes});
    });
  }
  for (const std::string& buffer : call->also_reads) uses.insert({buffer, pipe, false});
  for (const std::string& buffer : call->also_writes) uses.insert({buffer, pipe, true});
}

}  // namespace

const Buffer& Kernel::buffer(const std::string& buffer_name) const {
  return find_buffer(buffers, buffer_name);
}

Buffer& Kernel::buffer(const std::string& buffer_name) { return find_buffer(buffers, buffer_name); }

std::set<BufferUse> uses_of(const Stmt& stmt) {
  std::set<BufferUse> uses;
  collect_uses(stmt, uses);
  return uses;
}

}  // namespace aicsim::kernels::ir
