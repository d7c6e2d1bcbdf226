#pragma once

#include <functional>
#include <map>
#include <string>

#include "kernels/schedule/movement/movement.h"

namespace aicsim::kernels::movement {

// What build() has compiled for one chip. Planning a change of layout takes far longer than
// compiling the product beside it, and a tuner needs the same one for every tiling of that product.
class Memo {
 public:
  // While this lives, the thread's calls of build() go through the memo.
  class Use {
   public:
    explicit Use(Memo& memo);
    ~Use();
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

   private:
    Memo* before_;
  };

  // Calls `compile`, unless a memo is in use and has the result.
  static Compiled recall(const Movement& movement, const dsl::Where& where,
                         const std::function<Compiled()>& compile);

 private:
  std::map<std::string, Compiled> compiled_;
};

}  // namespace aicsim::kernels::movement
