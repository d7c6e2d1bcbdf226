// A table as spreadsheets save it. Whatever finds fault here throws InputError.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/support/input_error.h"

namespace aicsim::configs {

struct CsvRow {
  Place place;
  std::vector<std::string> cells;
};

class CsvTable {
 public:
  // The header is the first row that has the first of the `required` columns, and shows whether
  // commas, semicolons or tabs part the cells. Titles above it, empty rows and lines that start
  // with # are passed over. Columns' names may be in any letter case.
  CsvTable(const std::filesystem::path& file, const std::vector<std::string>& required);

  const std::vector<CsvRow>& rows() const { return rows_; }
  // Empty if there is no such column. Refuses one that is there twice.
  std::string cell(const CsvRow& row, std::string_view column) const;
  // Between semicolons, which is where spreadsheets write them, a decimal comma is read too. A
  // point in such a table might part thousands, and is refused.
  std::optional<double> number(const CsvRow& row, std::string_view column) const;

 private:
  std::optional<size_t> index_of(std::string_view column) const;
  void take_header(std::string_view& text, Place& place, const std::vector<std::string>& required);

  char separator_ = ',';
  bool has_decimal_commas_ = false;
  CsvRow header_;
  std::vector<CsvRow> rows_;
};

}  // namespace aicsim::configs
