#include "configs/csv.h"

#include <fmt/format.h>

#include <algorithm>

#include "configs/text_file.h"
#include "configs/yaml.h"
#include "isa/support/lookalikes.h"
#include "isa/support/names.h"

namespace aicsim::configs {
namespace {

std::string without_margins(std::string_view text) {
  for (size_t size = 0; size != text.size();) {
    size = text.size();
    for (const std::string_view blank : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return std::string(text);
}

std::optional<double> with_decimal_comma(std::string text) {
  const size_t comma = text.find(',');
  return comma == std::string::npos ? std::nullopt : parse_real(text.replace(comma, 1, "."));
}

// Takes one row off the front of `text`. A comment or an empty row has no cells.
CsvRow take_csv_row(std::string_view& text, char separator, Place& place) {
  CsvRow row{place};
  if (text.starts_with('#')) {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    ++place.line;
    return row;
  }
  std::vector<std::string>& cells = row.cells;
  cells.emplace_back();
  bool is_quoted = false;
  while (!text.empty()) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == '\n') ++place.line;
    if (letter == '\n' && !is_quoted) break;
    if (letter == '"' && is_quoted && text.starts_with('"')) {
      cells.back() += letter;
      text.remove_prefix(1);
    } else if (letter == '"' && (is_quoted || cells.back().empty())) {
      is_quoted = !is_quoted;
    } else if (letter == separator && !is_quoted) {
      cells.emplace_back();
      limits::kKeys.check(cells.size(), row.place);
    } else if ((letter != ' ' && letter != '\t') || !cells.back().empty()) {
      cells.back() += letter;
    }
  }
  if (is_quoted) throw InputError(row.place, "a quotation mark is never closed");
  for (std::string& cell : cells) cell = without_margins(cell);
  if (std::ranges::all_of(cells, &std::string::empty)) cells.clear();
  return row;
}

}  // namespace

CsvTable::CsvTable(const std::filesystem::path& file, const std::vector<std::string>& required) {
  const std::string content = read_text_file(file);
  limits::kTableRows.check(std::ranges::count(content, '\n'), {file.string()});
  std::string_view text = content;
  Place place{file.string(), 1};
  take_header(text, place, required);
  while (!text.empty()) {
    CsvRow row = take_csv_row(text, separator_, place);
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (row.cells.size() > header_.cells.size()) {
      throw InputError(row.place, fmt::format("the row has {} cells, but the header has {}",
                                              row.cells.size(), header_.cells.size()));
    }
    // Another column may be text, such as the shape 128,256.
    for (const std::string& column : required) {
      if (separator_ == ';' && with_decimal_comma(cell(row, column))) has_decimal_commas_ = true;
    }
    if (!row.cells.empty() && !row.cells[0].starts_with("# ")) rows_.push_back(std::move(row));
  }
}

void CsvTable::take_header(std::string_view& text, Place& place,
                           const std::vector<std::string>& required) {
  constexpr std::string_view kSeparators = ",;\t";
  CsvRow first;
  while (!text.empty() && !index_of(required[0])) {
    const std::string_view line = text.substr(0, text.find('\n'));
    separator_ = *std::ranges::max_element(
        kSeparators, {}, [&](char mark) { return std::ranges::count(line, mark); });
    header_ = take_csv_row(text, separator_, place);
    if (first.cells.empty()) first = header_;
  }
  if (first.cells.empty()) {
    throw InputError({place.file},
                     fmt::format("expected the header '{}' and rows", fmt::join(required, ",")));
  }
  if (!index_of(required[0])) header_ = first;
  for (const std::string& column : required) {
    if (index_of(column)) continue;
    const std::string_view lookalike = lookalike_in(fmt::to_string(fmt::join(header_.cells, "")));
    throw InputError(header_.place, fmt::format("the header has no column '{}'{}{}", column,
                                                lookalike.empty() ? "" : ", and has ", lookalike));
  }
}

std::optional<size_t> CsvTable::index_of(std::string_view column) const {
  std::optional<size_t> index;
  for (size_t i = 0; i < header_.cells.size(); ++i) {
    if (!equal_ignoring_case(header_.cells[i], column)) continue;
    if (index)
      throw InputError(header_.place, fmt::format("the column '{}' is given twice", column));
    index = i;
  }
  return index;
}

std::string CsvTable::cell(const CsvRow& row, std::string_view column) const {
  const size_t index = index_of(column).value_or(row.cells.size());
  return index < row.cells.size() ? row.cells[index] : "";
}

std::optional<double> CsvTable::number(const CsvRow& row, std::string_view column) const {
  const std::string text = cell(row, column);
  const char wrong = has_decimal_commas_ ? '.' : ',';
  if (text.find(wrong) != std::string::npos) {
    throw InputError(
        row.place,
        fmt::format("{}: '{}' has a '{}'; write a decimal {}, and nothing between thousands",
                    column, text, wrong,
                    has_decimal_commas_ ? "comma, as other cells do" : "point"));
  }
  return text.find(',') == std::string::npos ? parse_real(text) : with_decimal_comma(text);
}

}  // namespace aicsim::configs
