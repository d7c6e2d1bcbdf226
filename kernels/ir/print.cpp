#include <fmt/format.h>

#include <cctype>

#include "kernels/ir/text.h"

namespace aicsim::kernels::ir {
namespace {

std::string print_view(const View& view) {
  return fmt::format("{}[{}; {}]{}", view.buffer, to_string(view.offset),
                     fmt::join(view.strides, ", "),
                     view.dtype ? fmt::format(" as {}", suffix_of(*view.dtype)) : "");
}

std::string print_node(const Let& let) {
  return fmt::format("let {} = {}", let.name, to_string(let.value));
}

std::string print_node(const Assign& assignment) {
  return fmt::format("set {} = {}", assignment.name, to_string(assignment.value));
}

std::string print_node(const For& loop) {
  return fmt::format("for {} in {}{}{}", loop.variable, to_string(loop.count),
                     loop.stages > 1 ? fmt::format(" stages {}", loop.stages) : "",
                     loop.counter.empty() ? "" : " counting " + loop.counter);
}

std::string print_node(const On& section) {
  return fmt::format("on {}", kCoreNames[static_cast<size_t>(section.core)]);
}

std::string print_node(const If& branch) { return "if " + to_string(branch.condition); }

std::string print_node(const Independent& /*unused*/) { return "independent"; }

std::string print_node(const TileOp& tile) {
  std::vector<std::string> sources;
  for (const View& view : tile.sources) sources.push_back(print_view(view));
  if (tile.literal) sources.push_back(fmt::format("{:#x}", *tile.literal));
  std::vector<std::string> extents;
  for (const Extent& extent : tile.extents) {
    extents.push_back(to_string(extent.count) +
                      (extent.is_fixed() ? "" : fmt::format(" of {}", extent.most)));
  }
  return fmt::format("{} = {}{}({}) over [{}]", print_view(tile.destination), name_of(tile.op),
                     tile.mode.empty() ? "" : "." + tile.mode, fmt::join(sources, ", "),
                     fmt::join(extents, ", "));
}

std::string print_node(const Call& call) {
  std::vector<std::string> operands;
  for (size_t i = 0; i < call.operands.size(); ++i) {
    const isa::OperandSpec& spec = call.opcode->operands[i];
    const auto value = call.operands[i].constant();
    if (spec.role == isa::OperandRole::Result || (value && value == spec.fallback)) continue;
    operands.push_back(spec.role == isa::OperandRole::Pipe && value
                           ? fmt::format("{}={}", spec.name, name_of(static_cast<Pipe>(*value)))
                           : fmt::format("{}={}", spec.name, to_string(call.operands[i])));
  }
  std::string text = fmt::format("{}({})", call.opcode->name, fmt::join(operands, ", "));
  for (const std::string& buffer : call.also_reads) text += " reads " + buffer;
  for (const std::string& buffer : call.also_writes) text += " writes " + buffer;
  return call.result.empty() ? text : call.result + " = " + text;
}

void print_block(const Block& block, size_t depth, isa::SourceLine& shown, std::string& out) {
  const std::string indent(2 * depth, ' ');
  for (const Stmt& stmt : block) {
    const bool compound = stmt.as<For>() != nullptr || stmt.as<If>() != nullptr ||
                          stmt.as<Independent>() != nullptr || stmt.as<On>() != nullptr;
    out += indent + std::visit([](const auto& node) { return print_node(node); }, stmt.node);
    if (compound) out += " {";
    if (!stmt.source.file.empty() && stmt.source != shown) {
      shown = stmt.source;
      out += fmt::format("  # {}:{}", shown.file, shown.line);
    }
    out += '\n';
    print_block(stmt.body, depth + 1, shown, out);
    if (compound) out += indent + "}\n";
  }
}

}  // namespace

std::string print(const Kernel& kernel) {
  std::string out =
      fmt::format("kernel {}{}{}\n", kernel.name, kernel.core == Core::Cube ? " for_cube" : "",
                  kernel.has_own_flags ? " own_flags" : "");
  for (const Buffer& buffer : kernel.buffers) {
    out += fmt::format("{} {} {}[{}]", name_of(buffer.space), buffer.name, suffix_of(buffer.dtype),
                       buffer.elements);
    if (buffer.slots > 1) {
      out += fmt::format(" slots {} every {} by {}", buffer.slots, buffer.slot_stride,
                         buffer.rotates_with);
    }
    if (buffer.address) out += fmt::format(" at {:#x}", *buffer.address);
    if (buffer.scope) out += " in " + (buffer.scope->empty() ? "kernel" : *buffer.scope);
    if (buffer.is_single) out += " single";
    if (buffer.is_rewritten) out += " rewritten";
    if (buffer.is_exact) out += " exact";
    out += '\n';
  }
  isa::SourceLine shown;
  print_block(kernel.body, 0, shown, out);
  return out;
}

std::string to_identifier(std::string_view name) {
  std::string identifier;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    identifier += (byte < 0x80 && std::isalnum(byte) != 0) || c == '.' ? c : '_';
  }
  const bool starts_well = !identifier.empty() && identifier.front() > '9';
  return starts_well ? identifier : "_" + identifier;
}

}  // namespace aicsim::kernels::ir
