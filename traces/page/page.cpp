#include "traces/page/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>
#include <ostream>
#include <set>
#include <stdexcept>

#include "traces/embedded_file.h"

namespace aicsim::traces {

std::span<const EmbeddedFile> page_files();

namespace {

namespace base64 = boost::beast::detail::base64;

constexpr std::string_view kScriptEnd = "</script>";

std::string_view page_file(std::string_view name) {
  for (const EmbeddedFile& file : page_files()) {
    if (file.name == name) return file.text;
  }
  throw std::logic_error(fmt::format("there is no traces/page/{}", name));
}

std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
  const size_t first = text.find(before) + before.size();
  return text.substr(first, text.find(after, first) - first);
}

// Modules cannot import one another inside one file, so each becomes a function that returns its
// exports.
class ModuleLinker {
 public:
  std::string link(std::string_view entry) {
    add(entry);
    return "\"use strict\";\nconst modules = {};\n" + code_;
  }

 private:
  void add(std::string_view name) {
    if (!added_.insert(name).second) return;
    std::string body;
    std::string exports;
    for (std::string_view rest = page_file(name); !rest.empty();) {
      std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      if (line.starts_with("import ")) {
        const std::string_view from = between(line, "\"./", "\"");
        add(from);
        body += fmt::format("const {{{}}} = modules[\"{}\"];\n", between(line, "{", "}"), from);
        continue;
      }
      if (line.starts_with("export ")) {
        line.remove_prefix(line.find(' ') + 1);
        const std::string_view declared = line.substr(line.find(' ') + 1);
        exports.append(declared.substr(0, declared.find_first_of(" ("))) += ", ";
      }
      body.append(line) += '\n';
    }
    code_ += fmt::format("modules[\"{}\"] = (() => {{\n{}return {{ {}}};\n}})();\n", name, body,
                         exports);
  }

  std::set<std::string_view> added_;
  std::string code_;
};

std::string escape_title(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    escaped += c == '<' || c == '&' ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

std::string block_tag(std::string_view id, PageBlock::Kind kind) {
  return fmt::format(R"(<script type="application/{}" id="data-{}">)",
                     kind == PageBlock::Kind::Json ? "json" : "octet-stream", id);
}

// In JSON a `<` can only be in a string, where an escape keeps it from ending the element.
void write_json_block(std::string_view json, std::ostream& out) {
  for (size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
    out << json.substr(0, at) << "\\u003c";
    json.remove_prefix(at + 1);
  }
  out << json;
}

void write_bytes_block(std::string_view bytes, std::ostream& out) {
  constexpr size_t kPieceBytes = size_t{3} << 16;
  std::string text(base64::encoded_size(kPieceBytes), '\0');
  for (size_t at = 0; at < bytes.size(); at += kPieceBytes) {
    const std::string_view piece = bytes.substr(at, kPieceBytes);
    out << std::string_view(text.data(), base64::encode(text.data(), piece.data(), piece.size()));
  }
}

}  // namespace

void write_page(const Page& page, std::ostream& out) {
  out << R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>)"
      << escape_title(page.title) << "</title>\n<style>\n"
      << page_file("shell.css");
  for (const std::string& style : page.styles) out << page_file(style);
  out << "</style>\n</head>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n";
  for (const PageBlock& block : page.blocks) {
    out << block_tag(block.id, block.kind);
    (block.kind == PageBlock::Kind::Json ? write_json_block : write_bytes_block)(block.content,
                                                                                 out);
    out << kScriptEnd << '\n';
  }
  out << "<script>\n" << ModuleLinker().link(page.module) << kScriptEnd << "\n</body>\n</html>\n";
}

std::optional<std::string> read_page_block(std::string_view html, std::string_view id,
                                           PageBlock::Kind kind) {
  const std::string tag = block_tag(id, kind);
  const size_t first = html.find(tag);
  if (first == std::string_view::npos) return std::nullopt;
  html.remove_prefix(first + tag.size());
  const std::string_view text = html.substr(0, html.find('<'));
  if (!html.substr(text.size()).starts_with(kScriptEnd)) return std::nullopt;
  if (kind == PageBlock::Kind::Json) return std::string(text);

  std::string bytes(base64::decoded_size(text.size()) + 2, '\0');
  const auto [written, read] = base64::decode(bytes.data(), text.data(), text.size());
  if (text.find_first_not_of('=', read) != std::string_view::npos) return std::nullopt;
  bytes.resize(written);
  return bytes;
}

}  // namespace aicsim::traces
