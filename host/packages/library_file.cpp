#include "host/packages/library_file.h"

#include <elf.h>

#include <cstring>

#include "host/system/files.h"

namespace aicsim::host::packages {
namespace {

class ElfReader {
 public:
  explicit ElfReader(const std::filesystem::path& file)
      : place_{file.string()}, bytes_(read_bytes(file)) {}

  LibraryFile read() const {
    LibraryFile library;
    if (!bytes_.starts_with(ELFMAG) || at<uint8_t>(EI_CLASS) != ELFCLASS64) return library;
    // Linkers put the table of sections last, so this also finds a file that was cut short.
    for (size_t i = 0; i < at<Elf64_Ehdr>(0).e_shnum; ++i) {
      const Elf64_Shdr table = section(i);
      if (table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM) read_symbols(table, library);
    }
    return library;
  }

 private:
  template <typename Value>
  Value at(uint64_t offset) const {
    if (offset > bytes_.size() || bytes_.size() - offset < sizeof(Value))
      throw InputError(place_, "the library is truncated");
    Value value{};
    std::memcpy(&value, bytes_.data() + offset, sizeof value);
    return value;
  }

  Elf64_Shdr section(size_t index) const {
    return at<Elf64_Shdr>(at<Elf64_Ehdr>(0).e_shoff + index * sizeof(Elf64_Shdr));
  }

  void read_symbols(const Elf64_Shdr& table, LibraryFile& library) const {
    const uint64_t names = section(table.sh_link).sh_offset;
    for (uint64_t offset = 0; offset < table.sh_size; offset += sizeof(Elf64_Sym)) {
      const auto symbol = at<Elf64_Sym>(table.sh_offset + offset);
      if (at<char>(names + symbol.st_name) == '\0') continue;
      const std::string_view name = bytes_.c_str() + names + symbol.st_name;
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE) {
        library.source_names.emplace(name.substr(name.rfind('/') + 1));
      } else if (name == "aicsim_package_interface" && symbol.st_shndx != SHN_UNDEF) {
        const Elf64_Shdr home = section(symbol.st_shndx);
        const uint64_t value = home.sh_offset + symbol.st_value - home.sh_addr;
        library.version = at<uint64_t>(value);
        library.layout = at<uint64_t>(value + sizeof(uint64_t));
      }
    }
  }

  Place place_;
  std::string bytes_;
};

}  // namespace

LibraryFile read_library_file(const std::filesystem::path& file) { return ElfReader(file).read(); }

}  // namespace aicsim::host::packages
