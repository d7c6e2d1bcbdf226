// What the scalar unit asks of the rest of the core. The core moves the bytes itself.
#include "isa/table/row.h"
#include "isa/table/semantics.h"

namespace aicsim::isa {
namespace {

template <size_t kAddress>
void one_element_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  add_access(footprint, in, kAddress, element_bytes(in), element_bytes(in));
}

Row request_row(std::string mnemonic, Action action, std::vector<RowOperand> operands,
                std::string_view summary) {
  return {.mnemonic = std::move(mnemonic),
          .action = action,
          .pipe = Pipe::S,
          .operands = std::move(operands),
          .summary = summary};
}

Row of_every_scalar_type(Row row, FootprintFunction footprint) {
  using enum DType;
  row.variants =
      typed({Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, Float16, BFloat16, Float32});
  row.footprint = footprint;
  return row;
}

Row load_row(std::string mnemonic, Action action, Space space, std::string_view summary) {
  return of_every_scalar_type(
      request_row(std::move(mnemonic), action,
                  {operand::result(), operand::reads("address", space)}, summary),
      one_element_footprint<1>);
}

Row store_row(std::string mnemonic, Action action, Space space, std::string_view summary) {
  return of_every_scalar_type(
      request_row(std::move(mnemonic), action,
                  {operand::writes("address", space), operand::element("value")}, summary),
      one_element_footprint<0>);
}

}  // namespace

Section scalar_memory_section() {
  using namespace operand;
  return {
      "Scalar memory access",
      "An address must be a multiple of the element's size. Loads sign-extend signed integers, and "
      "give the raw bits of floats. Access to UB needs flags against the other pipes.",
      {
          load_row("ld_ub", Action::Load, Space::UB, "Load from UB"),
          load_row("ld_gm", Action::Load, Space::GM, "Load from GM, through the data cache"),
          load_row("ld_dev", Action::LoadUncached, Space::GM, "Load from GM, past the data cache"),
          store_row("st_ub", Action::Store, Space::UB, "Store to UB"),
          store_row("st_gm", Action::Store, Space::GM, "Store to GM, through the data cache"),
          store_row("st_dev", Action::StoreUncached, Space::GM, "Store to GM, past the data cache"),
          request_row("dcci", Action::CleanCache, {updates("address", Space::GM), flag("entire")},
                      "Write back and invalidate one line of the data cache, or all of them"),
          request_row("dsb", Action::Fence, {}, "Wait for earlier scalar loads and stores"),
          request_row("get_sys_cnt", Action::ReadTimer, {result()}, "The system timer"),
          request_row("get_coreid", Action::ReadCoreId, {result()}, "The physical core's number"),
      }};
}

}  // namespace aicsim::isa
