// Runs assembly on a device, and keeps its records.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "configs/yaml.h"
#include "isa/assembly.h"
#include "sim/device.h"

namespace aicsim::testing {

// round_chip.yaml, changed by settings such as "l2.ways=1".
inline configs::Chip round_chip(const std::vector<std::string>& settings = {},
                                const std::string& file = "round_chip.yaml") {
  configs::YamlNode tree = configs::load_chip_tree(file, AICSIM_SOURCE_DIR "/tests/sim");
  for (const std::string& setting : settings) configs::apply_setting(tree, setting);
  return configs::read_chip(tree);
}

inline configs::Chip round_cube_chip(const std::vector<std::string>& settings = {}) {
  return round_chip(settings, "round_cube_chip.yaml");
}

class Rig : private traces::Listener {
 public:
  explicit Rig(const configs::Chip& chip = round_chip()) : device(chip) {}

  // The text can use the name as the tensor's address.
  uint64_t tensor(const std::string& name, uint64_t bytes) {
    const uint64_t address = device.allocate(bytes, name);
    defines[name] = static_cast<int64_t>(address);
    return address;
  }

  template <typename T>
  uint64_t tensor(const std::string& name, const std::vector<T>& values) {
    const uint64_t address = tensor(name, values.size() * sizeof(T));
    std::memcpy(device.bytes_to_write(address).data(), values.data(), values.size() * sizeof(T));
    return address;
  }

  template <typename T>
  std::vector<T> read(const std::string& name) const {
    const std::span bytes = device.bytes_to_read(static_cast<uint64_t>(defines.at(name)));
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  sim::LaunchResult run(const std::string& text, uint32_t blocks = 1) {
    const std::vector<isa::Program> sections = isa::assemble(text, "test.s", defines);
    const auto kernel = isa::interpret(
        sections[0], sections.size() > 1 ? std::optional(sections[1]) : std::nullopt);
    records.clear();
    sim::Launch launch = options;
    launch.kernel = kernel.get();
    launch.blocks = blocks;
    if (listen) launch.listeners.push_back(this);
    return device.run(launch);
  }

  // Of the last run, in program order. Their `instruction` is no longer valid.
  std::vector<traces::Record> records_of(Pipe pipe, int core = 0) const {
    std::vector<traces::Record> chosen;
    for (const traces::Record& record : records) {
      if (record.pipe == pipe && record.core == core) chosen.push_back(record);
    }
    return chosen;
  }

  // The start and end of each.
  using Spans = std::vector<std::pair<Cycle, Cycle>>;
  Spans spans_of(Pipe pipe, int core = 0) const {
    Spans spans;
    for (const traces::Record& record : records_of(pipe, core)) {
      spans.emplace_back(record.start, record.end);
    }
    return spans;
  }

  sim::Device device;
  sim::Launch options;
  isa::Defines defines;
  bool listen = true;
  std::vector<traces::Record> records;

 private:
  void on_record(const traces::Record& record) override { records.push_back(record); }
};

inline const traces::PipeCounters& counters_of(const sim::LaunchResult& result, Pipe pipe) {
  return result.counters.cores.at(0).pipes[index_of(pipe)];
}

}  // namespace aicsim::testing
