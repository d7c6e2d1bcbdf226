// Public header. What the Ascend C headers ask of the library. Kernels do not call it themselves.
// It is C++17, and includes little so that kernels compile quickly.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace aicsim::ascendc {

// As a default argument, the line of the call.
struct Site {
  const char* file;
  int line;

  constexpr explicit Site(const char* in_file, int at_line) : file(in_file), line(at_line) {}
  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return Site(file, line);
  }
};

// These three number their values as DType, Pipe and Space do.
enum class Type : uint8_t {
  F16,
  BF16,
  F32,
  F64,
  S4,
  S8,
  U8,
  S16,
  U16,
  S32,
  U32,
  S64,
  U64,
  None = 255,
};
enum class Unit : uint8_t { S, V, M, MTE1, MTE2, MTE3, FIX, All };
enum class Memory : uint8_t {
  GM,
  UB,
  L1,
  L0A,
  L0B,
  L0C,
  BT,
  FB,
  Unbound,  // a LocalTensor that has no buffer
  Number,   // of an Operand: it is taken as it is
  Pointer,  // of an Operand: the instruction says into which memory
};

// Added to a pointer into GM, this makes an access go round L2.
inline constexpr uint64_t kAroundL2 = uint64_t{1} << 48;

// The bytes of a LocalTensor.
struct Local {
  uint32_t address = 0;
  uint32_t bytes = 0;
  int32_t buffer = -1;  // if it came from a queue
  Memory memory = Memory::Unbound;

  constexpr Local from(int64_t offset) const {
    return {static_cast<uint32_t>(address + offset),
            static_cast<uint32_t>(offset < bytes ? bytes - offset : 0), buffer, memory};
  }
};

// NOLINTBEGIN(google-explicit-constructor): an instruction's operands are written as a plain list
struct Operand {
  int64_t value;
  Memory memory;

  template <typename T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
  constexpr Operand(T number) : value(static_cast<int64_t>(number)), memory(Memory::Number) {}
  constexpr Operand(const Local& local) : value(local.address), memory(local.memory) {}
  Operand(const volatile void* pointer)
      : value(reinterpret_cast<int64_t>(pointer)), memory(Memory::Pointer) {}
  constexpr Operand(uint64_t address, Memory in)
      : value(static_cast<int64_t>(address)), memory(in) {}
};

// A row of the instruction table, and the types that choose one of its opcodes.
struct Mnemonic {
  const char* name;  // a literal
  Type type;
  Type result;
  char rounding;  // a conversion's last letter

  constexpr Mnemonic(const char* row, Type of = Type::None, Type to = Type::None, char letter = 0)
      : name(row), type(of), result(to), rounding(letter) {}
};
// NOLINTEND(google-explicit-constructor)

using Operands = std::initializer_list<Operand>;

// Which elements a vector call works on.
struct Lanes {
  enum class Form : uint8_t {
    Count,    // the first `low`, over as many repeats as it takes
    Leading,  // the first `low` of each repeat
    Bits,
    Current,  // as MASK stands
  };
  Form form;
  uint64_t low = 0;
  uint64_t high = 0;
};

struct MaskState {
  bool counts;
  uint64_t low;
  uint64_t high;
};

// What differs from core to core. The library swaps it as it goes from one to another.
struct Registers {
  int64_t block = 0;
  int64_t blocks = 1;
  int64_t subblock = 0;
  int64_t subblocks = 1;
  int32_t core_type = 0;  // AscendC::MIX, AIC or AIV
  bool is_mixed = false;
  uint64_t tiling_key = 0;
  void* pipe = nullptr;
  uint8_t* system_workspace = nullptr;
};
extern Registers registers;

inline constexpr uint64_t kSystemWorkspaceBytes = uint64_t{16} << 20;

// Instructions. Operands are in the order of docs/isa.md, without the result, and those left out at
// the end take their defaults. An instruction for the other kind of core does nothing.

void issue(Site site, Mnemonic mnemonic, Operands operands = {});
// Waits for the result.
uint64_t ask(Site site, Mnemonic mnemonic, Operands operands = {});
void issue_vector(Site site, Mnemonic mnemonic, const Lanes& lanes, Operands operands);
void set_mask(Site site, const Lanes& lanes);
MaskState mask_state();
// Issues only what it takes.
void restore_mask(Site site, const MaskState& state);
// Tells automatic synchronisation what the next vector instruction reaches through its data.
void also_touches(const Local& local, bool writes);
// The scalar unit runs this many instructions of the kernel's own.
void charge(Site site, uint32_t instructions);
Site latest_site();  // of the kernel's last call

bool has(Memory memory);
uint32_t capacity_of(Memory memory);
// The real address of a byte of the core's buffers, and the way back.
uint64_t pointer_to(Memory memory, uint32_t address);
uint32_t address_in(Memory memory, uint64_t pointer);

// Ends the launch with a finding of that kind.
[[noreturn]] void fail(Site site, const char* kind, const char* cause);
void warn(Site site, const char* kind, const char* cause);

// Elements, through the scalar unit.

uint64_t load(Site site, Type type, Operand address);
void store(Site site, Type type, Operand address, uint64_t bits);
void load_bytes(Site site, void* to, const volatile void* global, size_t bytes);
// A copy of the element, which is stored back at any later call that finds it changed.
void* reference(Site site, Type type, Operand address);

// Synchronisation.

struct Event {
  Unit from;
  Unit to;
};

void set_flag(Site site, Event event, int id);
void wait_flag(Site site, Event event, int id);
void barrier(Site site, Unit unit);
void signal_cores(Site site, Unit unit, uint64_t message);
void wait_for_cores(Site site, int id);
void clean_cache(Site site, const volatile void* global, bool is_entire);
// The lowest free id, which is then taken or not.
int free_event_id(Site site, Event event, bool take);
void release_event_id(Event event, int id);
// A set and a wait with a free id.
void order(Site site, Event event);

// While one exists, the calls are the inside of a larger one. Their dependences on the vector and
// scalar units are kept, with automatic synchronisation or without.
class Composite {
 public:
  Composite();
  ~Composite();
  Composite(const Composite&) = delete;
  Composite& operator=(const Composite&) = delete;
};

// Starts with a barrier. While it exists, no vector instruction touches what another writes, though
// their strides may interleave.
class Independent {
 public:
  explicit Independent(Site site);
  ~Independent();
  Independent(const Independent&) = delete;
  Independent& operator=(const Independent&) = delete;
};

// TPipe, TBufPool, TBuf and TQue. A pool is a TPipe or a TBufPool.

struct Queue {
  Memory memory;
  Event forward;  // the event that frees a buffer runs the other way
  int depth;
  int id = -1;  // until InitBuffer
};

struct QueueCounts {
  int queued = 0;
  int idle = 0;
};

int open_pipe(Site site);
void close_pipe(Site site, int pool);
// A pool of its own bytes from `parent`, or of the same bytes as `overlay` if that is not -1.
int open_pool(Site site, int parent, Memory memory, uint64_t bytes, int overlay);
void reset_pool(Site site, int pool);
void reset_core_state(Site site);
Local reserve(Site site, int pool, Memory memory, uint64_t bytes);
// What the newest TPipe has not handed out.
Local unreserved(Memory memory);
// The top of UB, which calls such as Select overwrite.
Local scratch(Site site);

void init_queue(Site site, int pool, Queue& queue, int buffers, uint64_t bytes);
Local allocate(Site site, const Queue& queue);
void enqueue(Site site, const Queue& queue, const Local& tensor, Event forward);
Local dequeue(Site site, const Queue& queue);
void release(Site site, const Queue& queue, const Local& tensor);
void await_releases(Site site, const Queue& queue);
QueueCounts counts_of(const Queue& queue);
int32_t& user_tag(const Local& tensor);

// Vector calls that take several instructions.

// `repeat` and `src_rep` do not count if `lanes` is a count.
struct Reduction {
  Type type;
  Local dst;
  Local src;
  Local work;
  Lanes lanes;
  int repeat;
  int src_rep;
};

void reduce_sum(Site site, const Reduction& reduction);
void reduce_extreme(Site site, const Reduction& reduction, bool is_max, bool with_index);
// Reads what pipe V left in a register.
uint64_t ask_vector_unit(Site site, const char* mnemonic);

// Printing.

struct Printed {
  enum class Kind : uint8_t { Signed, Unsigned, Real, Pointer };
  Kind kind;
  uint8_t bytes;
  uint64_t bits;  // a double's, of a Real
};

// Returns the length of the text.
int print(const char* format, std::initializer_list<Printed> arguments);
[[noreturn]] void fail_assertion(Site site, const char* condition, const char* format,
                                 std::initializer_list<Printed> arguments);
// `columns` is the length of a printed line.
void dump(Site site, Type type, Operand address, uint32_t tag, uint32_t count, uint32_t columns);

}  // namespace aicsim::ascendc
