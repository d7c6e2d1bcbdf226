// A protobuf message read by its fields' numbers, for formats whose schema is not at hand.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/support/input_error.h"

namespace aicsim::host::importer {

class DamagedMessage : public InputError {
 public:
  DamagedMessage() : InputError("the file is truncated or damaged") {}
};

// It refers to the bytes that it was read from. An absent field is zero or empty.
class WireMessage {
 public:
  // Throws DamagedMessage if the bytes are not a whole message, as do the calls below.
  explicit WireMessage(std::string_view bytes);

  bool has(int number) const;
  int64_t integer(int number) const;
  std::string_view bytes(int number) const;
  std::string text(int number) const { return std::string(bytes(number)); }
  WireMessage message(int number) const { return WireMessage(bytes(number)); }

  // Repeated fields. Numbers may be packed or not.
  std::vector<std::string_view> all_bytes(int number) const;
  std::vector<int64_t> integers(int number) const;
  // Numbers of a fixed width, end to end.
  std::string packed(int number) const;

 private:
  struct Field {
    int number = 0;
    bool is_varint = false;
    uint64_t value = 0;
    std::string_view bytes;
  };

  std::vector<Field> fields_;
};

}  // namespace aicsim::host::importer
