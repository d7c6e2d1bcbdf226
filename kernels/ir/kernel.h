// The loop IR. docs/compiler.md shows its text form.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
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
  std::optional<int64_t> address;

  int64_t bytes() const { return slots > 1 ? slots * slot_stride : elements * bytes_of(dtype); }
};

struct Let {
  std::string name;
  Expr value;
};

// Runs its body for variable = 0 .. count - 1.
struct For {
  std::string variable;
  Expr count;
  int64_t stages = 1;  // how many iterations should be able to overlap
};

struct If {
  Expr condition;
};

// Its body runs on one pipe, and no instruction of it touches what another writes.
struct Independent {};

// One instruction.
struct Call {
  const isa::Opcode* opcode = nullptr;
  std::string result;                   // the variable that it defines, if it has a result
  std::vector<Expr> operands;           // in the opcode's order; a result's is ignored
  std::vector<std::string> also_reads;  // buffers that it reaches through a register
};

struct Stmt;
using Block = std::vector<Stmt>;

struct Stmt {
  std::variant<Let, For, If, Independent, TileOp, Call> node;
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

// Every name is defined once. The buffers in GM are the arguments, in order.
struct Kernel {
  std::string name;
  std::vector<Buffer> buffers;
  Block body;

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
