// One block of an Ascend C kernel: its coroutine, and the instructions that its calls become.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/native_kernel.h"
#include "kernels/ascendc/batch.h"
#include "kernels/ascendc/coroutine.h"
#include "kernels/ascendc/dependences.h"
#include "kernels/ascendc/kernel.h"
#include "kernels/ascendc/pools.h"
#include "kernels/ascendc/product_service.h"
#include "kernels/ascendc/statements.h"

namespace aicsim::ascendc {

// Scalar instructions that stand for the code around calls, which runs natively and unseen.
// docs/ascend-c.md lists them.
inline constexpr uint32_t kWorkPerAddress = 1;
inline constexpr uint32_t kWorkPerElement = 5;
inline constexpr uint32_t kWorkPerQueueCall = 2;
inline constexpr uint32_t kWorkPerPrint = 100;

// The kernel runs ahead of its core by a batch of instructions. It waits for the core wherever it
// needs a value, and wherever the scalar unit waits, since it may then read through a pointer.
class Block final : public isa::InstructionSource {
 public:
  Block(const KernelDefinition& definition, Statements& statements, const isa::BlockContext& place,
        std::unique_ptr<isa::CoreView> core);
  ~Block() override;
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  isa::ScalarRun next(isa::Instruction& out, Cycle budget) override;
  void deliver(std::optional<uint64_t> result) override { result_ = result; }

  // The rest is for the kernel's calls.

  // Null outside a kernel.
  static Block* running() { return running_block; }
  // Throws std::logic_error there.
  static Block& current() {
    if (running_block == nullptr) [[unlikely]] {
      refuse_call_from_host();
    }
    return *running_block;
  }

  enum class Origin : uint8_t {
    Written,
    Implied,  // by a queue, a dependence or a larger call
  };
  // Returns false if the instruction is for the other kind of core.
  bool issue(Site site, const Mnemonic& mnemonic, std::span<const Operand> operands,
             Origin origin = Origin::Written, bool has_unknown_data = false);
  bool issue(Site site, const Mnemonic& mnemonic, Operands operands = {},
             Origin origin = Origin::Written) {
    return issue(site, mnemonic, std::span(operands.begin(), operands.size()), origin);
  }
  // Nullopt for a value that a timing-only run has not computed.
  std::optional<uint64_t> ask(Site site, const Mnemonic& mnemonic, Operands operands = {});
  // Stops a timing-only run that does not have the value.
  uint64_t require(Site site, std::optional<uint64_t> value);
  void store(Site site, Type type, Operand address, std::optional<uint64_t> bits);
  uint64_t load(Site site, Type type, Operand address);
  void* reference(Site site, Type type, Operand address);

  // The same as issue(), for the writes of a vector core's mask that most calls bring with them.
  void set_mask(Site site, uint64_t high, uint64_t low);
  void reset_mask(Site site);
  void set_mask_mode(Site site, bool counts);

  void set_flag(Site site, Event event, int id, Origin origin);
  void wait_flag(Site site, Event event, int id, Origin origin);
  void barrier(Site site, Unit unit, Origin origin);
  // Lets the core run all that has been issued, and brings the bytes behind pointers up to date.
  void catch_up();
  void charge(Site site, uint32_t instructions) {
    if (site.file != nullptr) last_site_ = site;
    scalar_work_ += instructions;
    if (scalar_work_ >= kMostUnreportedWork) [[unlikely]] {
      report_scalar_work();
    }
  }
  Site last_site() const { return last_site_; }
  void also_touches(const Local& local, bool writes);
  void enter_composite();
  void leave_composite() { --composites_; }
  void set_independent(bool is_independent) { is_independent_ = is_independent; }

  [[noreturn]] void fail(Site site, const char* kind, std::string cause);
  void warn(Site site, const char* kind, const std::string& cause);
  void print(std::string_view text);

  bool has(Unit unit) const { return (parts_ & part(static_cast<Pipe>(unit))) != 0; }
  bool has(Memory memory) const { return (parts_ & part(static_cast<Space>(memory))) != 0; }
  std::span<std::byte> buffer(Memory memory) const { return buffers_[static_cast<size_t>(memory)]; }
  // The first pointer into a buffer must not be overtaken by what is still to be done to it.
  void lend_pointer();
  // As many of these bytes as there are.
  std::span<const std::byte> bytes_at(Operand address, size_t bytes) const;
  uint64_t address_in(Space space, uint64_t pointer);
  bool counts_elements() const { return (shadow_.control.ctrl & isa::kCtrlCounterMask) != 0; }
  const isa::ControlRegisters& control() const { return shadow_.control; }
  Pools& pools() { return pools_; }
  ProductService& products() { return products_; }
  int64_t vector_cores_of_block() const {
    return definition_.type == KernelType::Mixed1To1 ? 1 : 2;
  }

 private:
  using Values = std::array<int64_t, isa::kMaxOperands>;  // of an instruction's operands

  struct Failure {
    std::string kind;  // empty if a timing-only run needs values
    std::string cause;
    uint32_t pc = 0;
  };
  struct Reference {
    uint64_t bits = 0;
    uint64_t stored = 0;
    Site site = Site("", 0);
    Type type = Type::None;
    Operand address = 0;
  };
  // After this much scalar work the core gets a turn, so that a cycle limit can end an endless
  // loop.
  static constexpr uint32_t kMostUnreportedWork = 4096;
  static constexpr size_t kReferences = 16;

  [[noreturn]] static void refuse_call_from_host();
  void run_body();
  isa::ScalarRun take(isa::Instruction& out);
  isa::ScalarRun refill_and_take(isa::Instruction& out);
  [[noreturn]] void throw_failure(isa::Instruction& out);
  Failure failure_of(const Coroutine::Accident& accident);
  void flush_text();

  bool counts_as_implied(Origin origin) const {
    return origin == Origin::Implied || composites_ > 0;
  }
  Call* routine_call(Site site, const char* row, size_t operands, Origin origin);
  bool skip(Site site, const Call& call);
  int64_t value_of(Site site, const Call& call, const isa::OperandSpec& spec, Operand operand);
  void adopt(Site site, Call& call, std::span<const Operand> operands);
  [[noreturn]] void refuse(Site site, const Call& call, const isa::OperandSpec& spec,
                           Operand operand);
  [[noreturn]] void refuse_count(Site site, const Call& call);
  void keep_up(Site site, Call& call, const Values& values, OperandSet unusual);
  void write_control(Site site, const char* row, std::span<const int64_t> operands);
  bool issue_routine_flag(Site site, bool is_set, Event event, int id, Origin origin);
  bool issue_flag(Site site, bool is_set, Event event, int id, Origin origin);
  void await_flag(Site site, Event event, int id, Origin origin);
  uint8_t& unawaited(Pipe from, Pipe to) {
    return unawaited_[index_of(from) * kPipeCount + index_of(to)];
  }
  void follow_flag(bool is_set, Pipe from, Pipe to, int64_t id);
  void follow_access(Site site, Pipe pipe, const Reach& reach, const Values& values);
  void keep_order(Site site, Pipe pipe, std::span<const Touch> touches);
  void make_room() {
    if (batch_.is_full()) coroutine_.suspend();
  }
  void push_scalar_work();
  void report_scalar_work();
  void store_changed_references();

  inline static Block* running_block = nullptr;

  const KernelDefinition& definition_;
  Statements& statements_;
  std::unique_ptr<isa::CoreView> core_;
  std::array<std::span<std::byte>, kSpaceCount> buffers_;
  Parts parts_ = 0;
  uint32_t cycles_per_work_;
  std::vector<void*> arguments_;
  Registers registers_;

  Batch batch_;
  uint32_t scalar_work_ = 0;  // that no pending instruction carries yet
  Site last_site_;
  std::optional<uint64_t> result_;
  bool wants_bytes_ = false;
  bool has_lent_pointer_ = false;
  std::optional<Failure> failure_;

  isa::CoreState shadow_;  // the registers that decide footprints, in program order
  std::array<uint8_t, kPipeCount * kPipeCount> unawaited_{};  // a bit for each id of a flag
  Dependences dependences_;
  std::array<Touch, 2> indirect_{};
  size_t indirect_count_ = 0;
  int composites_ = 0;
  bool is_independent_ = false;
  std::array<isa::TensorPlace, 8> recent_tensors_{};
  size_t tensors_seen_ = 0;
  std::array<Reference, kReferences> references_;
  size_t references_made_ = 0;
  bool is_storing_references_ = false;
  Pools pools_;
  ProductService products_;
  std::string text_;
  Coroutine coroutine_;
};

}  // namespace aicsim::ascendc
