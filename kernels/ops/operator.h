// Public header: how an operator declares itself. Jobs, graphs and `aicsim ops` read this.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "configs/chip.h"
#include "kernels/compiled.h"
#include "kernels/tensor_desc.h"

namespace aicsim::kernels {

namespace schedule {
struct Output;
}  // namespace schedule

// In the order of AttrValue's alternatives.
enum class AttrType : uint8_t {
  Bool,
  Int,
  Float,
  String,
  Ints,
  Type,
  Floats,
  Strings,
  Bools,
  IntLists
};
using AttrValue = std::variant<bool, int64_t, double, std::string, std::vector<int64_t>, DType,
                               std::vector<double>, std::vector<std::string>, std::vector<bool>,
                               std::vector<std::vector<int64_t>>>;

struct AttrSpec {
  std::string name;
  AttrType type = AttrType::Bool;
  std::optional<AttrValue> fallback;  // required if there is none
  std::string description;
  std::vector<std::string> choices;  // of a String, if it is limited
  bool optional = false;             // with no fallback, it may stay absent
};

struct OpCall;

struct InputSpec {
  std::string name;
  std::vector<DType> dtypes;
  std::string description;
  bool optional = false;
  double fill_low = -1;  // the range of a random fill
  double fill_high = 1;
  bool variadic = false;  // "x" then stands for x0, x1, ..., of which there is at least one
  // Set for a tensor of indices: how many entries they choose from. An index i must satisfy
  // -entries <= i < entries, and the tensor has its values even in a timing-only run.
  std::function<int64_t(const OpCall&)> indexed_entries;
  // The outputs' shapes depend on its values, as Unique's do. `infer` finds them in OpCall::values.
  bool decides_shape = false;
};

struct OutputSpec {
  std::string name;
  std::string description;
  bool variadic = false;  // only the last: "y" stands for y0, y1, ..., as many as `infer` gives
};

// A tensor on the host: `reals` holds it if its type is a float, and `integers` if not.
struct WideTensor {
  std::vector<double> reals;
  std::vector<int64_t> integers;
};
using WideTensors = std::map<std::string, WideTensor>;

// An operator applied to particular tensors.
struct OpCall {
  std::map<std::string, TensorDesc> inputs;
  std::map<std::string, AttrValue> attrs;
  std::set<std::string> defaulted_attrs;  // those that `prepare_call` filled in
  WideTensors values;                     // of the inputs that decide a shape
  // What the caller says of the outputs: a hint for an operator that cannot infer them.
  std::map<std::string, TensorDesc> declared_outputs;
  std::map<std::string, TensorDesc> originals;  // by tensor: its shape and format before blocking

  const TensorDesc& input(const std::string& name) const { return inputs.at(name); }
  // The members of a variadic input: x0, x1, ... for "x".
  std::vector<std::string> members(const std::string& name) const;
  template <typename T>
  const T& attr(const std::string& name) const {
    return std::get<T>(attrs.at(name));
  }
};

struct Algorithm {
  std::string name;
  std::string description;
  // Why it cannot compile this call, if it cannot. Null means that it always can.
  std::function<std::optional<std::string>(const OpCall&, const configs::Chip&)> objection;
  std::function<std::vector<Knob>(const configs::Chip&)> knobs;
  std::function<Compiled(const OpCall&, const configs::Chip&, const Tiling&, const IrObserver&)>
      compile;
  // The heuristic: false makes "auto" look further down the list first. Null means true.
  std::function<bool(const OpCall&, const configs::Chip&)> is_preferred;
  // What `compile` schedules, if that is one computation in the DSL whose placeholders are the
  // call's inputs. A graph may then fuse it with its neighbours. Null or empty if it is not.
  std::function<std::vector<schedule::Output>(const OpCall&, const configs::Chip&)> expression;
};

enum class Engine : uint8_t { AiCore, AiCpu };
std::string_view name_of(Engine engine);  // "ai_core" or "ai_cpu"

// What the AI CPU runs: a host function, apart from the reference, with the cost that
// configs::AiCpuDescription states.
struct CpuKernel {
  // In the order of the outputs, to whose types the results are then rounded. May throw KeyError.
  std::function<std::vector<WideTensor>(const OpCall&, const WideTensors&)> run;
  // The simple operations that it takes. Null means one for each element that it reads or writes.
  std::function<int64_t(const OpCall&)> operations;
  std::vector<DType> more_dtypes;  // that any input may have here, besides those it declares
  bool takes_empty = false;        // inputs may have no elements
};

struct Operator {
  std::string name;
  std::vector<std::string> aliases;
  std::string description;
  std::vector<InputSpec> inputs;
  std::vector<OutputSpec> outputs;
  std::vector<AttrSpec> attrs;
  std::vector<Format> formats;  // that its inputs may name; empty means any
  // Verifies what the declarations cannot express and describes `outputs`. Throws KeyError.
  std::function<std::vector<TensorDesc>(const OpCall&)> infer;
  // Naive fp64 arithmetic that shares no code with the kernel, in the order of `outputs`. Floats
  // are not rounded to the outputs' types.
  std::function<std::vector<WideTensor>(const OpCall&, const WideTensors&)> reference;
  // The fewest bytes that any kernel must put through the vector unit, for the roofline.
  std::function<int64_t(const OpCall&)> least_vector_bytes;
  // The multiply-adds of the problem, if they are the cube's work.
  std::function<int64_t(const OpCall&)> least_cube_macs;
  std::vector<Algorithm> algorithms;  // for the AI Cores
  std::optional<CpuKernel> ai_cpu;

  // The declaration that a tensor of this name falls under; null if there is none.
  const InputSpec* find_input(std::string_view tensor) const;
  // The name of the tensor at this place in what `infer` returns.
  std::string output_name(size_t index) const;
};

// Checks `call` against the declarations, gives its attributes their defaults and returns the
// outputs. Throws KeyError.
std::vector<TensorDesc> prepare_call(const Operator& op, OpCall& call);

// Why only the AI CPU can run a prepared call, if that is so: "it has no AI Core kernel".
std::optional<std::string> why_not_ai_core(const Operator& op, const OpCall& call);

// Throws KeyError if `input` is a tensor of indices and one of `values` is out of range.
void check_indices(const Operator& op, const OpCall& call, const std::string& input,
                   const WideTensor& values);

// The named algorithm. For "auto", the first that applies and is preferred, or else the first that
// applies. Throws KeyError.
const Algorithm& choose_algorithm(const Operator& op, const OpCall& call, const configs::Chip& chip,
                                  std::string_view name);

// Checks `tiling` against the algorithm's knobs, chooses those left out, and compiles a prepared
// call. Throws KeyError.
Compiled compile_call(const Algorithm& algorithm, const OpCall& call, const configs::Chip& chip,
                      const Tiling& tiling, const IrObserver& observer = {});

// Sorted by name.
std::vector<const Operator*> all_operators();
// By name or alias, in any letter case; null if there is none.
const Operator* find_operator(std::string_view name);
// Adds an operator, or replaces the one of that name.
void register_operator(Operator op);

}  // namespace aicsim::kernels
