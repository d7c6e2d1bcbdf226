#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace aicsim {

// A position in a user's file. Lines and columns count from 1; 0 means unknown.
struct Place {
  std::string file;
  int line = 0;
  int column = 0;

  // FILE:LINE:COLUMN, without the parts that are unknown.
  std::string to_string() const;
};

// The user's input is at fault, not aicsim or the kernel. The command line exits 2 on it.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : InputError(Place{}, cause) {}
  InputError(Place place, std::string cause);

  const Place& place() const { return place_; }
  const std::string& cause() const { return cause_; }

 private:
  Place place_;
  std::string cause_;
};

}  // namespace aicsim
