// What one import may take. A small file can ask for any amount, through constants that repeat an
// element, functions that call each other and loops. All here throws InputError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "host/tensors/tensor.h"

namespace aicsim::host::importer {

// While one exists, it adds up what its thread's import keeps.
class Allowance {
 public:
  Allowance();
  ~Allowance();
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;

  // For something that lives until the import ends. `what` starts a sentence.
  static void keep_bytes(int64_t bytes, std::string_view what);
  // For the lists that a mapping works with and drops, in entries of 8 bytes.
  static void require_entries(double count);

 private:
  Allowance* outer_;
  int64_t kept_bytes_ = 0;
};

// Checks the size of a constant, and keeps its bytes.
void make_room_for(const TensorDesc& desc);
// Makes room, and repeats until the bytes fill `desc`. With none to repeat, they are zeros.
void repeat_last_element(std::vector<std::byte>& bytes, const TensorDesc& desc);

}  // namespace aicsim::host::importer
