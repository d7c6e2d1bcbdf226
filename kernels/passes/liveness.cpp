#include "kernels/passes/liveness.h"

#include <algorithm>

namespace aicsim::kernels::passes {
namespace {

class LivenessWalker {
 public:
  explicit LivenessWalker(const ir::Kernel& kernel) : kernel_(kernel) {}

  std::map<std::string, LiveRange> run() {
    visit(kernel_.body);
    // Data that enters or leaves a loop must survive all of its iterations. Inner loops come first.
    for (const LiveRange& loop : loops_) {
      for (auto& [buffer, range] : ranges_) {
        if (range.overlaps(loop) && (range.first < loop.first || range.last > loop.last)) {
          widen(range, loop);
        }
      }
    }
    return std::move(ranges_);
  }

 private:
  struct OpenLoop {
    std::string variable;
    std::set<std::string> pinned;  // the buffers that are live all through it
  };

  static void widen(LiveRange& range, const LiveRange& to) {
    range = {std::min(range.first, to.first), std::max(range.last, to.last)};
  }

  void visit(const ir::Block& block) {
    for (const ir::Stmt& stmt : block) {
      if (stmt.as<ir::For>() != nullptr) {
        visit_loop(stmt);
      } else if (stmt.as<ir::If>() != nullptr) {
        visit(stmt.body);
      } else {
        visit_step(stmt);
      }
    }
  }

  void visit_loop(const ir::Stmt& stmt) {
    const int first = ++now_;
    open_.push_back({stmt.as<ir::For>()->variable});
    visit(stmt.body);
    loops_.push_back({first, ++now_});
    for (const std::string& buffer : open_.back().pinned) widen(ranges_.at(buffer), loops_.back());
    open_.pop_back();
  }

  // It may carry data round any loop inside its scope.
  void pin_within_scope(const std::string& buffer) {
    const std::optional<std::string>& scope = kernel_.buffer(buffer).scope;
    for (auto loop = open_.rbegin(); scope && loop != open_.rend() && loop->variable != *scope;
         ++loop) {
      loop->pinned.insert(buffer);
    }
  }

  void visit_step(const ir::Stmt& stmt) {
    ++now_;
    for (const ir::BufferUse& use : ir::uses_of(stmt)) {
      const auto [range, is_new] = ranges_.try_emplace(use.buffer, LiveRange{now_, now_});
      range->second.last = now_;
      const bool reads_last_iteration = is_new && !use.writes;
      if (!open_.empty() && (reads_last_iteration || ir::is_transfer_pipe(use.pipe))) {
        open_.back().pinned.insert(use.buffer);
      }
      pin_within_scope(use.buffer);
    }
  }

  const ir::Kernel& kernel_;
  std::vector<OpenLoop> open_;  // innermost last
  int now_ = 0;
  std::map<std::string, LiveRange> ranges_;
  std::vector<LiveRange> loops_;
};

}  // namespace

std::map<std::string, LiveRange> find_live_ranges(const ir::Kernel& kernel) {
  return LivenessWalker(kernel).run();
}

}  // namespace aicsim::kernels::passes
