// BEGIN_TILING_DATA_DEF: a class for the host whose fields know their names, from which aicsim
// writes the plain struct that the kernel sees. Both lay the fields out as C does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

// NOLINTBEGIN: the vendor's names.
namespace optiling {

class TilingDef {
 public:
  struct Field {
    const char* type;
    const char* name;
    size_t count;  // 0 unless it is an array
    size_t bytes;
    size_t alignment;
    ptrdiff_t member;  // from the TilingDef, so that a copy has its own
    void (*save)(const void* member, char* to, size_t bytes);
    bool is_nested;  // the member is a TilingDef itself
    bool is_struct;
  };

  TilingDef(const char* name, const char* file) : aicsim_name(name), aicsim_file(file) {}

  size_t GetDataSize() const { return round_up(end_, alignment_); }
  // With too little room, it warns and saves what fits.
  void SaveToBuffer(void* buffer, size_t room) const;
  // The fields then appear there as they are set.
  void SetDataPtr(void* buffer) {
    mirror_ = buffer;
    aicsim_changed();
  }

  const char* aicsim_name;
  const char* aicsim_file;
  std::vector<Field> aicsim_fields;

 protected:
  template <typename T>
  bool aicsim_add(const char* type, const char* name, size_t count, const T& member) {
    Field field{type,      name,       count,
                sizeof(T), alignof(T), distance_to(&member),
                nullptr,   false,      std::is_class_v<T>};
    if constexpr (std::is_base_of_v<TilingDef, T>) {
      const TilingDef& nested = member;
      field = {type,    name, 0,   nested.GetDataSize(), nested.alignment_, distance_to(&nested),
               nullptr, true, true};
      field.save = [](const void* from, char* to, size_t bytes) {
        static_cast<const TilingDef*>(from)->SaveToBuffer(to, bytes);
      };
    } else {
      field.save = [](const void* from, char* to, size_t bytes) { std::memcpy(to, from, bytes); };
    }
    end_ = round_up(end_, field.alignment) + field.bytes;
    if (field.alignment > alignment_) alignment_ = field.alignment;
    aicsim_fields.push_back(field);
    return true;
  }
  void aicsim_changed() const {
    if (mirror_ != nullptr) SaveToBuffer(mirror_, GetDataSize());
  }

 private:
  static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }
  ptrdiff_t distance_to(const void* member) const {
    return static_cast<const char*>(member) - reinterpret_cast<const char*>(this);
  }

  size_t end_ = 0;
  size_t alignment_ = 1;
  void* mirror_ = nullptr;
};

}  // namespace optiling
// NOLINTEND

namespace aicsim::abi {

// `owner` is an operator's name, with _KEY after it if the class is for one tiling key.
struct TilingRegistration {
  TilingRegistration(const char* owner, const optiling::TilingDef& example);
};

}  // namespace aicsim::abi

// NOLINTBEGIN(bugprone-macro-parentheses)
#define BEGIN_TILING_DATA_DEF(Class)           \
  class Class : public ::optiling::TilingDef { \
   public:                                     \
    Class() : TilingDef(#Class, __FILE__) {}   \
    explicit Class(void* buffer) : Class() { SetDataPtr(buffer); }
#define END_TILING_DATA_DEF \
  }                         \
  ;

#define TILING_DATA_FIELD_DEF(Type, name)     \
 public:                                      \
  void set_##name(Type aicsim_value) {        \
    name##_ = aicsim_value;                   \
    aicsim_changed();                         \
  }                                           \
  Type get_##name() const { return name##_; } \
  Type name##_ = {};                          \
  bool aicsim_has_##name = aicsim_add(#Type, #name, 0, name##_);

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)       \
 public:                                                   \
  void set_##name(const Type* aicsim_values) {             \
    std::memmove(name##_, aicsim_values, sizeof(name##_)); \
    aicsim_changed();                                      \
  }                                                        \
  Type* get_##name() { return name##_; }                   \
  Type name##_[count] = {};                                \
  bool aicsim_has_##name = aicsim_add(#Type, #name, count, name##_);

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
 public:                                         \
  Type name{};                                   \
  bool aicsim_has_##name = aicsim_add(#Type, #name, 0, name);

#define REGISTER_TILING_DATA_CLASS(Op, Class) \
  static const ::aicsim::abi::TilingRegistration aicsim_tiling_##Op##_##Class(#Op, Class());
// NOLINTEND(bugprone-macro-parentheses)
