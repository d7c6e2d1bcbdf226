#include "host/packages/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <memory>

#include "host/packages/files.h"
#include "host/system/files.h"
#include "isa/support/limits.h"

namespace aicsim::host::packages {
namespace {

namespace fs = std::filesystem;

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

constexpr size_t kArchiveBlockBytes = size_t{64} << 10;

// libarchive gives names in the thread's character set, and none that it cannot hold.
class Utf8Names {
 public:
  Utf8Names() = default;
  Utf8Names(const Utf8Names&) = delete;
  Utf8Names& operator=(const Utf8Names&) = delete;
  ~Utf8Names() {
    uselocale(earlier_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t earlier_ = uselocale(utf8_);  // null changes nothing
};

[[noreturn]] void fail_with_archive(const fs::path& file, std::string_view doing, archive* handle) {
  const char* cause = archive_error_string(handle);
  throw InputError({file.string()}, fmt::format("cannot {} the archive: {}", doing,
                                                cause ? cause : "it is damaged"));
}

fs::path checked_entry_path(const fs::path& file, archive_entry* entry) {
  const char* name = archive_entry_pathname(entry);
  if (name == nullptr) throw InputError({file.string()}, "the name of an entry cannot be read");
  fs::path path = name;
  if (path.is_absolute() || std::ranges::count(path, "..") > 0) {
    throw InputError({file.string()}, fmt::format("'{}' leads out of the package's folder", name));
  }
  const auto type = archive_entry_filetype(entry);
  if ((type != AE_IFREG && type != AE_IFDIR) || archive_entry_hardlink(entry) != nullptr) {
    throw InputError({file.string()},
                     fmt::format("'{}' is a link or a device, which a package may not hold", name));
  }
  return path;
}

}  // namespace

void write_archive(const fs::path& folder, const fs::path& prefix, const fs::path& file) {
  std::string bytes;
  const auto append = [](archive*, void* to, const void* data, size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  const Archive writer(archive_write_new(), archive_write_free);
  archive_write_set_format_zip(writer.get());
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  archive_write_open(writer.get(), &bytes, nullptr, append, nullptr);
  for (const fs::path& name : files_below(folder)) {
    const std::string content = read_bytes(folder / name);
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), (prefix / name).c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(content));
    if (archive_write_header(writer.get(), entry.get()) < ARCHIVE_WARN ||
        archive_write_data(writer.get(), content.data(), content.size()) < 0) {
      fail_with_archive(file, "write", writer.get());
    }
  }
  if (archive_write_close(writer.get()) != ARCHIVE_OK)
    fail_with_archive(file, "write", writer.get());
  replace_file(file, bytes);
}

void extract_archive(const fs::path& file, const fs::path& folder) {
  const Utf8Names names;
  const Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_format_zip(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_xz(reader.get());
  if (archive_read_open_filename(reader.get(), file.c_str(), kArchiveBlockBytes) != ARCHIVE_OK) {
    fail_with_archive(file, "read", reader.get());
  }
  size_t entries = 0;
  size_t unpacked = 0;
  std::string block(kArchiveBlockBytes, '\0');
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
      fail_with_archive(file, "read", reader.get());
    const fs::path path = checked_entry_path(file, entry);
    limits::kArchiveEntries.check(++entries, {file.string()});
    // What it claims, and below what it turns out to hold.
    limits::kArchiveBytes.check(unpacked + archive_entry_size(entry), {file.string()});
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    std::string content;
    while (const la_ssize_t size = archive_read_data(reader.get(), block.data(), block.size())) {
      if (size < 0) fail_with_archive(file, "read", reader.get());
      content.append(block, 0, size);
      limits::kArchiveBytes.check(unpacked += size, {file.string()});
    }
    write_whole_file(folder / path, content);
  }
}

}  // namespace aicsim::host::packages
