#include "host/import/wire.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

namespace aicsim::host::importer {
namespace {

using google::protobuf::io::CodedInputStream;

enum WireType : uint8_t { Varint = 0, EightBytes = 1, Counted = 2, FourBytes = 5 };

CodedInputStream stream_over(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

uint64_t next_varint(CodedInputStream& stream) {
  uint64_t value = 0;
  if (!stream.ReadVarint64(&value)) throw DamagedMessage();
  return value;
}

}  // namespace

WireMessage::WireMessage(std::string_view bytes) {
  CodedInputStream stream = stream_over(bytes);
  while (stream.CurrentPosition() < std::ssize(bytes)) {
    const uint32_t tag = stream.ReadTag();
    const uint32_t type = tag % 8;
    Field field{.number = static_cast<int>(tag / 8), .is_varint = type == Varint};
    if (field.number == 0) throw DamagedMessage();
    if (field.is_varint) {
      field.value = next_varint(stream);
    } else {
      if (type != Counted && type != EightBytes && type != FourBytes) throw DamagedMessage();
      const uint64_t fixed = type == EightBytes ? 8 : 4;
      const uint64_t size = type == Counted ? next_varint(stream) : fixed;
      field.bytes = bytes.substr(stream.CurrentPosition(), size);
      if (field.bytes.size() != size) throw DamagedMessage();
      stream.Skip(static_cast<int>(size));
    }
    fields_.push_back(field);
  }
}

bool WireMessage::has(int number) const {
  return std::ranges::count(fields_, number, &Field::number) > 0;
}

int64_t WireMessage::integer(int number) const {
  const std::vector<int64_t> all = integers(number);
  return all.empty() ? 0 : all.back();
}

std::string_view WireMessage::bytes(int number) const {
  const std::vector<std::string_view> all = all_bytes(number);
  return all.empty() ? std::string_view() : all.back();
}

std::vector<std::string_view> WireMessage::all_bytes(int number) const {
  std::vector<std::string_view> all;
  for (const Field& field : fields_) {
    if (field.number == number && !field.is_varint) all.push_back(field.bytes);
  }
  return all;
}

std::vector<int64_t> WireMessage::integers(int number) const {
  std::vector<int64_t> all;
  for (const Field& field : fields_) {
    if (field.number != number) continue;
    if (field.is_varint) all.push_back(static_cast<int64_t>(field.value));
    for (CodedInputStream stream = stream_over(field.bytes);
         stream.CurrentPosition() < std::ssize(field.bytes);) {
      all.push_back(static_cast<int64_t>(next_varint(stream)));
    }
  }
  return all;
}

std::string WireMessage::packed(int number) const {
  std::string all;
  for (const std::string_view part : all_bytes(number)) all += part;
  return all;
}

}  // namespace aicsim::host::importer
