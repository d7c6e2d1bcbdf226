// One libFuzzer program for all the parsers, which fuzz.py runs as
//
//   fuzz --target=NAME --folder=FOLDER [libFuzzer's flags] [inputs]
//
// Each input is saved in FOLDER, beside files that it may name. A parser may throw InputError, and
// anything else is a finding.
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "configs/csv.h"
#include "configs/text_file.h"
#include "host/import/import.h"
#include "host/jobs/job.h"
#include "host/packages/op_info.h"
#include "host/packages/op_json.h"
#include "host/testing/cases.h"
#include "host/tuning/bank.h"
#include "isa/assembly.h"
#include "isa/support/names.h"
#include "tests/fuzz/wire_mutator.h"

namespace aicsim::fuzz {
namespace {

using Path = std::filesystem::path;

Path folder;

Path saved(std::string_view bytes, const char* name) {
  std::ofstream(folder / name, std::ios::binary) << bytes;
  return folder / name;
}

// For what aicsim wrote itself, which must read back.
void require_same(const std::string& written, const auto& read_and_write) {
  std::string again;
  try {
    again = read_and_write(written);
  } catch (const InputError& error) {
    again = error.what();
  }
  if (again == written) return;
  fmt::print(stderr, "this:\n{}\nreads back as:\n{}\n", written, again);
  std::abort();
}

std::string listing_of(const std::vector<isa::Program>& programs) {
  std::string text;
  for (isa::Program program : programs) {
    for (isa::Statement& statement : program.statements) statement.source = {};
    text += isa::disassemble(program);
  }
  return text;
}

void fuzz_assembly(std::string_view bytes) {
  const std::string text = configs::decode_text(bytes, "k.s");
  require_same(
      listing_of(isa::assemble(text, "k.s", {{"TILE", 256}})),
      [](const std::string& listing) { return listing_of(isa::assemble(listing, "k.s")); });
}

void fuzz_tensor(std::string_view bytes) {
  const bool is_npy = bytes.starts_with("\x93N");
  const host::TensorFile file({.path = saved(bytes, is_npy ? "input.npy" : "input.pb"),
                               .emptiness = host::Emptiness::Allowed});
  host::TensorDesc desc = file.desc();
  if (desc.dtype == DType::Float32 && bytes.size() % 8 == 0) desc.dtype = DType::BFloat16;
  std::vector<std::byte> elements(desc.bytes());
  file.read_into(desc.dtype, elements);
}

void read_information(const Path& file) {
  const configs::YamlNode tree = host::packages::load_info_tree(file);
  for (const configs::YamlNode& entry : tree.entries()) host::packages::read_op_info(entry);
  host::packages::info_json(tree);
}

void fuzz_ini(std::string_view bytes) {
  read_information(saved(bytes, bytes.starts_with('{') ? "input.json" : "input.ini"));
}

void fuzz_operator(std::string_view bytes) {
  host::packages::load_op_json(saved(bytes, "input.json"));
}

// Running Python or a compiler is not parsing.
bool runs_code(const configs::YamlNode& node) {
  if (node.key() == "project" || equal_ignoring_case(node.key(), "fuzz_impl")) return true;
  if (node.key() == "layers" && !node.is_map()) return true;
  if (node.is_scalar()) return node.key() == "source" && !node.as_string().ends_with(".s");
  return std::ranges::any_of(node.is_map() ? node.entries() : node.items(), runs_code);
}

void fuzz_job(std::string_view bytes) {
  const Path file = saved(bytes, "input.yaml");
  if (!runs_code(configs::load_yaml(file))) host::load_job(file);
}

void fuzz_chip(std::string_view bytes) { configs::load_chip(saved(bytes, "input.yaml").string()); }

void fuzz_cases(std::string_view bytes) {
  const Path file = saved(bytes, bytes.starts_with('[') ? "input.json" : "input.yaml");
  if (!runs_code(configs::load_yaml(file))) host::test_runner::load_cases(file, 0);
}

void fuzz_bank(std::string_view bytes) {
  static const host::Job kJob =
      host::parse_job("{op: Softmax, inputs: {x: {shape: [6, 33], dtype: float16}}}");
  host::Bank(saved(bytes, "input.yaml")).find(kJob.chip, *kJob.op, kJob.call);
}

void fuzz_csv(std::string_view bytes) {
  const configs::CsvTable table(saved(bytes, "input.csv"), {"job", "task_us"});
  for (const configs::CsvRow& row : table.rows()) table.number(row, "task_us");
}

void fuzz_model(std::string_view bytes) {
  host::importer::import_model(saved(bytes, "input.pb").string());
}

struct Target {
  std::string_view name;
  void (*parse)(std::string_view bytes);
  bool is_protobuf = false;
};

constexpr std::array<Target, 11> kTargets{{
    {"assembly", fuzz_assembly},
    {"tensor", fuzz_tensor, true},
    {"ini", fuzz_ini},
    {"operator", fuzz_operator},
    {"job", fuzz_job},
    {"chip", fuzz_chip},
    {"cases", fuzz_cases},
    {"bank", fuzz_bank},
    {"csv", fuzz_csv},
    {"onnx", fuzz_model, true},
    {"tensorflow", fuzz_model, true},
}};

const Target* target = nullptr;

// Replaces a number, as parsers go wrong at sizes that changing a digit seldom reaches.
std::string with_edge_number(std::string text, unsigned seed) {
  constexpr std::array kNumbers{"0",
                                "-1",
                                "2",
                                "7",
                                "65536",
                                "2147483648",
                                "549755813888",
                                "9223372036854775807",
                                "-9223372036854775808",
                                "1e308",
                                ".nan",
                                "[]"};
  const size_t first = text.find_first_of("0123456789", seed / 64 % (text.size() + 1));
  if (first == std::string::npos) return text;
  return text.replace(first, text.find_first_not_of("0123456789", first) - first,
                      kNumbers[seed / 4 % kNumbers.size()]);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const std::string_view word : std::span(*argv, *argc)) {
    const std::string_view value = word.substr(word.find('=') + 1);
    if (word.starts_with("--folder=")) folder = value;
    if (word.starts_with("--target=")) target = std::ranges::find(kTargets, value, &Target::name);
  }
  if (target == nullptr || target == kTargets.end() || folder.empty()) {
    fmt::print(stderr, "this needs --target=NAME and --folder=FOLDER; ./dev fuzz gives them\n");
    std::exit(2);
  }
  // Linux does not enforce this limit, but aicsim takes it for the computer's memory. So whatever
  // allocates much has failed to ask.
  constexpr rlimit kMemory{2 << 20, 2 << 20};
  setrlimit(RLIMIT_RSS, &kMemory);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    target->parse({reinterpret_cast<const char*>(data), size});
  } catch (const InputError& error) {
    if (error.cause().empty()) std::abort();
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  std::string changed;
  if (target->is_protobuf && seed % 16 > 0) {
    changed = mutate_message(bytes, seed);
  } else {
    changed =
        seed % 4 == 1 ? with_edge_number(std::string(bytes), seed) : mutate_bytes(bytes, room);
  }
  return changed.copy(reinterpret_cast<char*>(data), room);
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)

}  // namespace aicsim::fuzz
