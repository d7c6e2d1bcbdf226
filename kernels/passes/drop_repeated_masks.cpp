#include <algorithm>

#include "kernels/passes/passes.h"

namespace aicsim::kernels::passes {
namespace {

// What is known of the mask at one point of the program. The last kernel may have left anything.
struct KnownMask {
  const isa::Opcode* mode = nullptr;  // the instruction that chose it
  std::vector<ir::Expr> words;

  void keep_what_agrees_with(const KnownMask& other) {
    if (mode != other.mode) mode = nullptr;
    if (words != other.words) words.clear();
  }

  // Returns whether the call sets the mask to what it already is.
  bool follow(const ir::Call& call) {
    const std::string& name = call.opcode->name;
    if (name == "set_mask_norm" || name == "set_mask_count") {
      return std::exchange(mode, call.opcode) == call.opcode;
    }
    if (name == "set_vector_mask") return std::exchange(words, call.operands) == call.operands;
    if (name == "set_vector_mask_dup") words.clear();
    if (name == "set_ctrl") mode = nullptr;
    return false;
  }
};

void follow_masks(ir::Block& block, KnownMask& known, bool drops) {
  for (auto stmt = block.begin(); stmt != block.end();) {
    if (const auto* call = stmt->as<ir::Call>()) {
      if (known.follow(*call) && drops) {
        stmt = block.erase(stmt);
        continue;
      }
    } else if (stmt->as<ir::Assign>() != nullptr) {
      const auto varies = [](const ir::Expr& word) { return !word.constant(); };
      if (std::any_of(known.words.begin(), known.words.end(), varies)) known.words.clear();
    } else if (stmt->as<ir::Independent>() != nullptr) {
      follow_masks(stmt->body, known, drops);
    } else {
      // A body may not run at all, and a loop's may follow itself.
      KnownMask after = known;
      follow_masks(stmt->body, after, drops && stmt->as<ir::For>() == nullptr);
      known.keep_what_agrees_with(after);
      if (drops && stmt->as<ir::For>() != nullptr) {
        after = known;
        follow_masks(stmt->body, after, true);
      }
    }
    ++stmt;
  }
}

void unwrap_single_calls(ir::Stmt& stmt) {
  if (stmt.as<ir::Independent>() != nullptr && stmt.body.size() == 1 &&
      stmt.body.front().as<ir::Call>() != nullptr) {
    stmt = ir::Stmt(stmt.body.front());
  }
}

}  // namespace

void drop_repeated_masks(ir::Kernel& kernel, const configs::CoreKind& /*core*/) {
  KnownMask known;
  follow_masks(kernel.body, known, true);
  ir::walk(kernel.body, unwrap_single_calls);
}

}  // namespace aicsim::kernels::passes
