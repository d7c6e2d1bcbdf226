// A SystemC platform of three modules: a processor, the Ascend chip and the memory that they share.
//
//   platform [--no-dmi] [GB/s]
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "sim/platform_chip.h"

using sc_core::sc_time;

constexpr uint64_t kMemoryBase = 0x8000'0000;
constexpr uint64_t kMemoryBytes = 4 << 20;

// z = x + y in float32, 4096 elements to a block.
constexpr const char* kKernel = R"(
.kernel add
.equ BYTES, 4 * 4096
    get_block_idx r4
    mul r4, r4, BYTES
    get_arg r1, 0
    get_arg r2, 1
    get_arg r3, 2
    add r1, r1, r4
    add r2, r2, r4
    add r3, r3, r4
    copy_gm_to_ubuf 0, r1, len_burst=BYTES / 32
    copy_gm_to_ubuf BYTES, r2, len_burst=BYTES / 32
    set_flag MTE2, V, 0
    wait_flag MTE2, V, 0
    vadd.f32 0, 0, BYTES, repeat=BYTES / 256
    set_flag V, MTE3, 0
    wait_flag V, MTE3, 0
    copy_ubuf_to_gm r3, 0, len_burst=BYTES / 32
)";

// Serves one transaction at a time.
class Memory : public sc_core::sc_module {
 public:
  Memory(const sc_core::sc_module_name& name, double bytes_per_ns, bool grants_dmi)
      : sc_module(name), bytes_per_ns_(bytes_per_ns) {
    socket.register_b_transport(this, &Memory::transport);
    socket.register_transport_dbg(this, &Memory::move_bytes);
    if (grants_dmi) socket.register_get_direct_mem_ptr(this, &Memory::grant);
  }

  tlm_utils::multi_passthrough_target_socket<Memory> socket{"socket"};
  uint64_t bytes_read = 0;

 private:
  unsigned move_bytes(int /*initiator*/, tlm::tlm_generic_payload& payload) {
    const uint64_t offset = payload.get_address() - kMemoryBase;
    const unsigned length = payload.get_data_length();
    if (offset >= kMemoryBytes || length > kMemoryBytes - offset) return 0;
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &bytes_[offset], length);
    if (payload.is_write()) std::memcpy(&bytes_[offset], payload.get_data_ptr(), length);
    return length;
  }

  void transport(int initiator, tlm::tlm_generic_payload& payload, sc_time& delay) {
    const unsigned length = move_bytes(initiator, payload);
    payload.set_response_status(length > 0 ? tlm::TLM_OK_RESPONSE
                                           : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    if (payload.is_read()) bytes_read += length;
    const sc_time& now = sc_core::sc_time_stamp();
    free_at_ = std::max(free_at_, now + delay) + sc_time(length / bytes_per_ns_, sc_core::SC_NS);
    delay = free_at_ + latency_ - now;
  }

  bool grant(int /*initiator*/, tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& region) {
    region.set_dmi_ptr(bytes_.data());
    region.set_start_address(kMemoryBase);
    region.set_end_address(kMemoryBase + kMemoryBytes - 1);
    region.allow_read_write();
    return true;
  }

  std::vector<unsigned char> bytes_ = std::vector<unsigned char>(kMemoryBytes);
  const double bytes_per_ns_;
  const sc_time latency_{100, sc_core::SC_NS};
  sc_time free_at_;
};

// Writes the inputs, launches the kernel and checks the sums.
class Processor : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Processor);
  Processor(const sc_core::sc_module_name& name, aicsim::sim::PlatformChip& chip)
      : sc_module(name), chip_(chip) {
    SC_THREAD(run);
  }

  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
  bool passed = false;

 private:
  static constexpr uint32_t kBlocks = 16;
  static constexpr size_t kCount = kBlocks * 4096;
  static constexpr uint64_t kBytes = kCount * sizeof(float);
  static constexpr uint64_t kX = kMemoryBase;
  static constexpr uint64_t kY = kMemoryBase + (1 << 20);
  static constexpr uint64_t kZ = kMemoryBase + (2 << 20);

  void run() {
    std::vector<float> values(kCount);
    for (size_t i = 0; i < kCount; ++i) values[i] = static_cast<float>(i);
    access(tlm::TLM_WRITE_COMMAND, kX, values);
    for (float& value : values) value *= 2;
    access(tlm::TLM_WRITE_COMMAND, kY, values);

    const sc_time start = sc_core::sc_time_stamp();
    const aicsim::sim::PlatformResult result =
        chip_.run({.program = aicsim::isa::assemble(kKernel, "add.s").front(),
                   .blocks = kBlocks,
                   .arguments = {chip_.map("x", kX, kBytes), chip_.map("y", kY, kBytes),
                                 chip_.map("z", kZ, kBytes)}});
    std::printf("the launch took %llu cycles, or %.0f ns\n",
                static_cast<unsigned long long>(result.cycles),
                (sc_core::sc_time_stamp() - start).to_seconds() * 1e9);
    for (const auto& finding : result.findings) std::printf("%s\n", finding.message.c_str());

    access(tlm::TLM_READ_COMMAND, kZ, values);
    size_t wrong = 0;
    for (size_t i = 0; i < kCount; ++i) wrong += values[i] != static_cast<float>(3 * i);
    std::printf("%zu of %zu sums are wrong\n", wrong, kCount);
    passed = result.completed && result.findings.empty() && wrong == 0;
  }

  void access(tlm::tlm_command command, uint64_t address, std::vector<float>& values) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(values.data()));
    payload.set_data_length(kBytes);
    payload.set_streaming_width(kBytes);
    sc_time delay;
    socket->b_transport(payload, delay);
    wait(delay);
  }

  aicsim::sim::PlatformChip& chip_;
};

int sc_main(int argc, char** argv) {
  bool grants_dmi = true;
  double gigabytes_per_second = 100;
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    if (word == "--no-dmi") {
      grants_dmi = false;
    } else {
      gigabytes_per_second = std::stod(word);
    }
  }

  Memory memory("memory", gigabytes_per_second, grants_dmi);
  aicsim::sim::PlatformChip chip("ascend", aicsim::configs::load_chip("ascend910b1"));
  Processor processor("processor", chip);
  chip.memory.bind(memory.socket);
  processor.socket.bind(memory.socket);
  sc_core::sc_start();

  std::printf("the memory served %llu bytes of reads\n",
              static_cast<unsigned long long>(memory.bytes_read));
  return processor.passed ? 0 : 1;
}
