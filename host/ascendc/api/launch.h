// What the code that aicsim-c++ writes into a kernel's file calls. It precedes every source, so it
// is C++17 and includes next to nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

// NOLINTBEGIN(modernize-avoid-c-arrays): <array> would slow every compilation.
namespace aicsim::abi {

// The cores that take a block.
enum class Cores : uint8_t { Unstated, Vector, Cube, CubeAndVector, CubeAndTwoVectors };

struct Type {
  enum class Kind : uint8_t { Pointer, Signed, Unsigned, Real, Other };
  Kind kind;
  uint32_t bytes;
  const char* (*signature)();  // holds "T = " and its name
};

template <typename T>
const char* signature_of() {
  return __PRETTY_FUNCTION__;
}

template <typename T>
constexpr Type type_of() {
  Type::Kind kind = Type::Kind::Other;
  if (std::is_integral_v<T>) kind = std::is_signed_v<T> ? Type::Kind::Signed : Type::Kind::Unsigned;
  if (std::is_enum_v<T>) kind = Type::Kind::Signed;
  if (std::is_floating_point_v<T>) kind = Type::Kind::Real;
  if (std::is_pointer_v<T> || std::is_null_pointer_v<T>) kind = Type::Kind::Pointer;
  return {kind, sizeof(T), &signature_of<T>};  // NOLINT(bugprone-sizeof-expression)
}

// A kernel, and the types of the values that it is called with.
struct Entry {
  void (*invoke)(void* const* values);
  uint32_t count;
  const Type* types;
};

struct KeyedCores {
  uint64_t tiling_key;
  Cores cores;
};

// What the source says of a __global__ function.
struct Site {
  const char* name;
  const char* file;
  int line;
  const char* parameters;  // their names, each followed by a comma
  Cores stated;
  Cores inferred;  // from the calls that it makes
  const KeyedCores* keyed;
  uint32_t keyed_count;
  int workspace;  // the parameter that starts with the system's workspace, or -1
  bool auto_sync;
  bool has_cube_build;      // the source was compiled once for each kind of core
  const Entry* cube_build;  // null if the linker found none
};

// Every kernel starts by asking this, and returns if so. That is how a launch learns what it runs.
bool is_only_asked_for(const Site& site);

struct Launch {
  uint32_t blocks = 1;
  void* stream = nullptr;
  bool is_cpu_debug = false;  // ICPU_RUN_KF
  const char* file = "";
  int line = 0;
};

// Each returns an aclError. Here `call` takes exactly these values, and then a functor's bytes.
int launch_call(const Launch& launch, const Entry& call, void* const* values, size_t functor_bytes);
// The values are converted to the kernel's own types. A pointer stands for a struct.
int launch_entry(const Launch& launch, const Entry& kernel, uint32_t count, const Type* types,
                 void* const* values);

template <typename... T>
inline constexpr Type kTypes[sizeof...(T) + 1] = {type_of<T>()..., {}};

template <typename Function, Function Kernel>
struct EntryOf;

template <typename... P, void (*Kernel)(P...)>
struct EntryOf<void (*)(P...), Kernel> {
  template <size_t... I>
  static void call([[maybe_unused]] void* const* values, std::index_sequence<I...>) {
    Kernel(*static_cast<std::decay_t<P>*>(values[I])...);
  }
  static void invoke(void* const* values) { call(values, std::index_sequence_for<P...>()); }
  static constexpr Entry kEntry{&invoke, sizeof...(P), kTypes<std::decay_t<P>...>};
};

// The vendor's launches take any pointer, or NULL, for GM_ADDR.
template <typename T>
struct Loosely {
  T value;
  // NOLINTBEGIN(google-explicit-constructor)
  template <typename U>
  operator U*() const {
    return (U*)(uintptr_t)value;
  }
  template <typename U, std::enable_if_t<std::is_arithmetic_v<U> || std::is_enum_v<U>, int> = 0>
  operator U() const {
    if constexpr (std::is_pointer_v<T>)
      return (U)(uintptr_t)value;
    else
      return (U)value;
  }
  // NOLINTEND(google-explicit-constructor)
};

template <typename T>
auto loosely(T& value) {
  if constexpr (std::is_pointer_v<T> || std::is_integral_v<T>)
    return Loosely<T>{value};
  else
    return value;
}

template <typename T>
auto pointer_loosely(T& value) {
  if constexpr (std::is_pointer_v<T>)
    return Loosely<T>{value};
  else
    return value;
}

// `kernel<<<blocks, x, stream>>>(a, b)` is `launcher(functor that calls kernel, ...)(a, b)`.
template <typename Functor>
struct Launcher {
  Functor functor;
  Launch launch;

  template <typename... A, size_t... I>
  static void call(void* const* values, std::index_sequence<I...>) {
    const Functor& kernel = *static_cast<const Functor*>(values[sizeof...(A)]);
    if constexpr (std::is_invocable_v<const Functor&, A&...>) {
      kernel(*static_cast<A*>(values[I])...);
    } else if constexpr (std::is_invocable_v<const Functor&,
                                             decltype(pointer_loosely(std::declval<A&>()))...>) {
      kernel(pointer_loosely(*static_cast<A*>(values[I]))...);
    } else {
      kernel(loosely(*static_cast<A*>(values[I]))...);
    }
  }
  template <typename... A>
  static void invoke(void* const* values) {
    call<A...>(values, std::index_sequence_for<A...>());
  }
  template <typename... A>
  void operator()(A... arguments) {
    void* const values[] = {&arguments..., &functor};
    launch_call(launch, {&invoke<A...>, sizeof...(A), kTypes<A...>}, values, sizeof(functor));
  }
};

// The second value of a launch steers L2 or sizes dynamic UB, which the model has no use for.
template <typename Functor, typename Unused = int>
Launcher<Functor> launcher(Functor functor, const char* file, int line, uint32_t blocks,
                           Unused = {}, void* stream = nullptr) {
  return {functor, {blocks, stream, false, file, line}};
}

template <typename Functor, typename... A>
void run_for_debugging(Functor functor, const char* file, int line, uint32_t blocks,
                       A... arguments) {
  Launcher<Functor>{functor, {blocks, nullptr, true, file, line}}(arguments...);
}

// Keeps the line of the caller of ACLRT_LAUNCH_KERNEL(kernel)(blocks, ...).
struct Blocks {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Blocks(uint32_t count, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : launch{count, nullptr, false, file, line} {}
  Launch launch;
};

template <typename... A>
uint32_t launch_by_name(const Entry& kernel, Blocks blocks, void* stream, A... arguments) {
  void* const values[] = {&arguments..., nullptr};
  blocks.launch.stream = stream;
  return launch_entry(blocks.launch, kernel, sizeof...(A), kTypes<A...>, values);
}

// A member of a tiling struct that a job sets.
struct Field {
  Type type;  // of one element
  uint32_t offset;
  uint32_t count;
};

template <typename Struct, typename Member>
Field field_of(const Struct& whole, const Member& member) {
  using Element = std::remove_cv_t<std::remove_all_extents_t<Member>>;
  const auto offset =
      reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&whole);
  return {type_of<Element>(), static_cast<uint32_t>(offset), sizeof(Member) / sizeof(Element)};
}

// The struct that a kernel takes as its parameter number I, by value or through a pointer.
template <size_t I, typename First, typename... Rest>
auto struct_at(void (*)(First, Rest...)) {
  if constexpr (I == 0)
    return static_cast<std::remove_cv_t<std::remove_pointer_t<std::decay_t<First>>>*>(nullptr);
  else
    return struct_at<I - 1>(static_cast<void (*)(Rest...)>(nullptr));
}

}  // namespace aicsim::abi
// NOLINTEND(modernize-avoid-c-arrays)

// The result's type lets Launcher try the looser conversions only when the exact call is refused.
#define AICSIM_CALLS(...)                                                   \
  [=](auto&&... aicsim_values) -> decltype(__VA_ARGS__(aicsim_values...)) { \
    __VA_ARGS__(aicsim_values...);                                          \
  }
