// The chip in a platform whose memory is not its own. Named FullSize to stay out of the sanitizer
// run: once an SC_THREAD has run, ASan reports stale poison on the stack after an exception.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "memory/transaction.h"
#include "sim/platform_chip.h"
#include "sim/private_kernel.h"
#include "tests/sim/rig.h"

namespace aicsim::sim {
namespace {

constexpr uint64_t kBoardBase = 0x9000'0020;  // aligned to no line or page of the chip's
constexpr uint64_t kCopied = 4096;
constexpr uint64_t kTarget = 8192;

constexpr const char* kCopyKernel = R"(
    get_arg r1, 0
    get_arg r2, 1
    copy_gm_to_ubuf 0, r1, len_burst=128
    set_flag MTE2, V, 0
    wait_flag MTE2, V, 0
    set_flag V, MTE3, 0
    wait_flag V, MTE3, 0
    copy_ubuf_to_gm r2, 0, len_burst=128
)";

// A memory and a thread that drives the chip.
class Board final : public sc_core::sc_module, private memory::BlockingTarget {
 public:
  Board(const sc_core::sc_module_name& name, PlatformOptions options)
      : sc_module(name), socket("socket"), chip("chip", testing::round_chip(), options) {
    socket.bind(static_cast<BlockingTarget&>(*this));
    chip.memory.bind(socket);
    std::iota(bytes.begin(), bytes.begin() + kCopied, 1);
    launch.program = isa::assemble(kCopyKernel, "copy.s").front();
    launch.arguments = {chip.map("from", kBoardBase, kCopied),
                        chip.map("to", kBoardBase + kTarget, kCopied + 64)};
    using SC_CURRENT_USER_MODULE = Board;
    SC_THREAD(drive);
  }

  bool has_copied() const {
    return std::equal(bytes.begin(), bytes.begin() + kCopied, bytes.begin() + kTarget);
  }

  tlm::tlm_target_socket<> socket;
  PlatformChip chip;
  PlatformLaunch launch;
  std::vector<unsigned char> bytes = std::vector<unsigned char>(16384);
  uint64_t granted = 16384;  // by DMI
  unsigned debug_limit = 1000;
  sc_core::sc_time latency{1, sc_core::SC_US};
  std::function<void(tlm::tlm_generic_payload&)> on_transport = [](tlm::tlm_generic_payload&) {};

  PlatformResult result;
  std::string error;
  uint64_t timed_reads = 0;
  uint64_t timed_writes = 0;
  uint64_t debug_writes = 0;

 private:
  void drive() {
    try {
      result = chip.run(launch);
    } catch (const std::exception& thrown) {
      error = thrown.what();
    }
  }

  void move(tlm::tlm_generic_payload& payload, unsigned length) {
    unsigned char* own = &bytes.at(payload.get_address() - kBoardBase);
    if (payload.is_read()) std::copy_n(own, length, payload.get_data_ptr());
    if (payload.is_write()) std::copy_n(payload.get_data_ptr(), length, own);
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
    move(payload, payload.get_data_length());
    (payload.is_read() ? timed_reads : timed_writes) += payload.get_data_length();
    delay += latency;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    on_transport(payload);
  }

  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& region) override {
    region.set_dmi_ptr(bytes.data());
    region.set_start_address(kBoardBase);
    region.set_end_address(kBoardBase + granted - 1);
    region.allow_read_write();
    return granted > 0;
  }

  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override {
    const unsigned length = std::min(payload.get_data_length(), debug_limit);
    move(payload, length);
    if (payload.is_write()) debug_writes += length;
    return length;
  }
};

struct Platform {
  explicit Platform(PlatformOptions options = {}) : board("board", options) {}

  Board& simulate() {
    sc_core::sc_start();
    return board;
  }

  PrivateKernel kernel;
  PrivateKernel::Scope scope{kernel};
  Board board;
};

Cycle cycles_with(uint64_t granted, double microseconds) {
  Platform platform;
  platform.board.granted = granted;
  platform.board.latency = sc_core::sc_time(microseconds, sc_core::SC_US);
  const Board& board = platform.simulate();
  EXPECT_EQ(board.error, "");
  EXPECT_TRUE(board.result.completed && board.result.findings.empty() && board.has_copied());
  EXPECT_EQ(board.timed_reads, kCopied);
  EXPECT_EQ(board.debug_writes == 0, granted == board.bytes.size());
  return board.result.cycles;
}

TEST(OutsideMemoryFullSize, GivesTheSameValuesAndCyclesHoweverMuchDmiItGrants) {
  const Cycle direct = cycles_with(16384, 1);
  EXPECT_EQ(cycles_with(0, 1), direct);
  EXPECT_EQ(cycles_with(kTarget + kCopied + 64, 1), direct);  // but for the padding of `to`
}

TEST(OutsideMemoryFullSize, ItsLatencyIsTheKernels) {
  const auto cycles_in_2_us = static_cast<Cycle>(2 * testing::round_chip().mhz);
  EXPECT_EQ(cycles_with(0, 3), cycles_with(0, 1) + cycles_in_2_us);
}

TEST(OutsideMemoryFullSize, AWriteThatGoesRoundL2ReachesIt) {
  for (const bool use_dmi : {false, true}) {
    Platform platform({.use_dmi = use_dmi});
    platform.board.launch.arguments[1] += uint64_t{1} << 48;
    const Board& board = platform.simulate();
    EXPECT_TRUE(board.has_copied());
    EXPECT_EQ(board.timed_writes, kCopied);
  }
}

TEST(OutsideMemoryFullSize, ACopyKeepsWhatOthersWroteMeanwhile) {
  Platform platform({.use_dmi = false});
  Board& board = platform.board;
  board.on_transport = [&](tlm::tlm_generic_payload&) { board.bytes[kTarget + kCopied] = 77; };
  EXPECT_TRUE(platform.simulate().has_copied());
  EXPECT_EQ(board.bytes[kTarget + kCopied], 77);
}

TEST(OutsideMemoryFullSize, AKernelThatStraysIsAFinding) {
  Platform platform;
  platform.board.launch.arguments[1] += 2048;
  const Board& board = platform.simulate();
  ASSERT_FALSE(board.result.findings.empty());
  EXPECT_EQ(board.result.findings[0].kind, "out_of_bounds");
  EXPECT_EQ(std::count(board.bytes.begin() + kCopied, board.bytes.end(), 0), 16384 - kCopied);
}

TEST(OutsideMemoryFullSize, WhatItCannotDoIsAnError) {
  using ::testing::HasSubstr;
  using Payload = tlm::tlm_generic_payload;
  const auto error_of = [](const std::function<void(Board&, Payload&)>& misbehave) {
    Platform platform;
    platform.board.on_transport = [&](Payload& payload) { misbehave(platform.board, payload); };
    return platform.simulate().error;
  };
  EXPECT_THAT(error_of([](Board&, Payload& payload) {
                payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
              }),
              HasSubstr("of 'from' at 0x90000020: TLM_ADDRESS_ERROR_RESPONSE"));
  EXPECT_THAT(error_of([](Board& board, Payload&) {
                board.socket->invalidate_direct_mem_ptr(kBoardBase + kTarget, ~uint64_t{0});
              }),
              HasSubstr("withdrew DMI to 'to'"));
  EXPECT_THAT(error_of([](Board&, Payload&) { sc_core::wait(1, sc_core::SC_NS); }),
              HasSubstr("wait() is only allowed"));

  Platform platform({.use_dmi = false});
  EXPECT_THROW(platform.board.chip.map("again", kBoardBase + kCopied - 1, 8), InputError);
  EXPECT_THROW(platform.board.chip.unmap(kBoardBase), InputError);
  platform.board.chip.unmap(platform.board.chip.map("between", kBoardBase + kCopied, 8));
  platform.board.debug_limit = 0;
  EXPECT_THAT(platform.simulate().error, HasSubstr("transport_dbg moved nothing"));
}

}  // namespace
}  // namespace aicsim::sim
