// The loop IR. docs/compiler.md shows its text form.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "isa/program.h"
#include "kernels/ir/expr.h"
#include "kernels/ir/tile_op.h"

namespace aicsim::kernels::ir {

struct Buffer {
  std::string name;
  Space space = Space::UB;
  DType dtype = DType::Float32;
  int64_t elements = 0;
  // Iteration i of the loop over `rotates_with` uses copy i mod `slots`.
  int64_t slots = 1;
  std::string rotates_with;
  int64_t slot_stride = 0;
  std::optional<int64_t> address;  // allocation keeps one that is already there
  // The loop through one iteration of which it keeps its data, or "" for the whole kernel. If there
  // is none, data lasts from a write to the reads after it, and into the next iteration only if the
  // loop starts by reading it.
  std::optional<std::string> scope;
  bool is_single = false;     // never given slots
  bool is_rewritten = false;  // in GM: one core's stores may overlap, so they must be ordered
  bool is_exact = false;      // in UB: nothing touches what follows its last block

  int64_t bytes() const { return slots > 1 ? slots * slot_stride : elements * bytes_of(dtype); }
};

struct Let {
  std::string name;
  Expr value;
};

// Changes a variable. The first assignment declares it, for the rest of that block.
struct Assign {
  std::string name;
  Expr value;
};

// Runs its body for variable = 0 .. count - 1.
struct For {
  std::string variable;
  Expr count;
  int64_t stages = 1;  // how many iterations should be able to overlap
  // A variable that counts the iterations so far of all of this loop's runs, if it has one. Slots
  // and flags that follow it carry on from one run into the next.
  std::string counter;
};

struct If {
  Expr condition;
};

// No instruction of its body touches what another writes.
struct Independent {};

// A core that has this unit. On a coupled chip both name the same cores.
enum class Core : uint8_t { Vector, Cube };
inline constexpr std::array<std::string_view, 2> kCoreNames{"vector", "cube"};

// In a mixed kernel, only these cores run its body.
struct On {
  Core core = Core::Vector;
};

// One instruction.
struct Call {
  const isa::Opcode* opcode = nullptr;
  std::string result;                   // the variable that it defines, if it has a result
  std::vector<Expr> operands;           // in the opcode's order; a result's is ignored
  std::vector<std::string> also_reads;  // buffers that it reaches through a register
  std::vector<std::string> also_writes;
};

struct Stmt;
using Block = std::vector<Stmt>;

struct Stmt {
  std::variant<Let, Assign, For, If, Independent, On, TileOp, Call> node;
  Block body;
  isa::SourceLine source;

  template <typename Node>
  const Node* as() const {
    return std::get_if<Node>(&node);
  }
  template <typename Node>
  Node* as() {
    return std::get_if<Node>(&node);
  }
};

// Every name but that of an Assign is defined once. The buffers in GM are the arguments, in order.
struct Kernel {
  std::string name;
  std::vector<Buffer> buffers;
  Block body;
  Core core = Core::Vector;
  bool has_own_flags = false;  // its author ordered the pipes, so no pass does

  const Buffer& buffer(const std::string& buffer_name) const;
  Buffer& buffer(const std::string& buffer_name);
};

// Visits every statement, outer ones first.
template <typename SomeBlock, typename Visit>
void walk(SomeBlock& block, const Visit& visit) {
  for (auto& stmt : block) {
    visit(stmt);
    walk(stmt.body, visit);
  }
}

struct BufferUse {
  std::string buffer;
  Pipe pipe = Pipe::S;
  bool writes = false;

  bool operator<(const BufferUse& other) const {
    return std::tie(buffer, pipe, writes) < std::tie(other.buffer, other.pipe, other.writes);
  }
};

constexpr bool is_transfer_pipe(Pipe pipe) {
  return pipe != Pipe::S && pipe != Pipe::V && pipe != Pipe::M;
}

// What the instructions in and under a statement read and write.
std::set<BufferUse> uses_of(const Stmt& stmt);

}  // namespace aicsim::kernels::ir
