// The shell of every HTML page: one file that opens offline, with its styles, code and data inside.
//
// A page's code is ES modules in this folder. Each import is on one line, of the form
// `import { a, b } from "./file.js";`, and each export is a declaration.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aicsim::traces {

// The page reads it with readJson(id) or readBytes(id) of shell.js.
struct PageBlock {
  enum class Kind : uint8_t { Json, Bytes };
  std::string id;
  Kind kind = Kind::Json;
  std::string content;
};

struct Page {
  std::string title;
  std::string module;               // that builds the page, as in "report.js"
  std::vector<std::string> styles;  // beside shell.css
  std::vector<PageBlock> blocks;
};

void write_page(const Page& page, std::ostream& out);

// A block's content, from the text that write_page() wrote; nothing if it is absent or damaged.
std::optional<std::string> read_page_block(std::string_view html, std::string_view id,
                                           PageBlock::Kind kind);

}  // namespace aicsim::traces
