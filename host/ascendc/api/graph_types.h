// Types, formats and shapes as an operator's host code names them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

// NOLINTBEGIN: the vendor's names.
namespace ge {

using char_t = char;
using graphStatus = uint32_t;
using Status = uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0;
inline constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
inline constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
inline constexpr Status SUCCESS = GRAPH_SUCCESS;
inline constexpr Status FAILED = GRAPH_FAILED;
inline constexpr int64_t UNKNOWN_DIM = -1;
inline constexpr int64_t UNKNOWN_DIM_NUM = -2;

enum DataType {
  DT_FLOAT = 0,
  DT_FLOAT16 = 1,
  DT_INT8 = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 6,
  DT_UINT16 = 7,
  DT_UINT32 = 8,
  DT_INT64 = 9,
  DT_UINT64 = 10,
  DT_DOUBLE = 11,
  DT_BOOL = 12,
  DT_STRING = 13,
  DT_COMPLEX64 = 16,
  DT_COMPLEX128 = 17,
  DT_BF16 = 27,
  DT_UNDEFINED = 28,
  DT_INT4 = 29,
  DT_UINT1 = 30,
  DT_COMPLEX32 = 33,
  DT_HIFLOAT8 = 34,
  DT_FLOAT8_E5M2 = 35,
  DT_FLOAT8_E4M3FN = 36,
  DT_MAX = 42
};

enum Format {
  FORMAT_NCHW = 0,
  FORMAT_NHWC = 1,
  FORMAT_ND = 2,
  FORMAT_NC1HWC0 = 3,
  FORMAT_FRACTAL_Z = 4,
  FORMAT_HWCN = 16,
  FORMAT_NDHWC = 27,
  FORMAT_FRACTAL_NZ = 29,
  FORMAT_NCDHW = 30,
  FORMAT_DHWCN = 31,
  FORMAT_NDC1HWC0 = 32,
  FORMAT_FRACTAL_Z_3D = 33,
  FORMAT_NC = 35,
  FORMAT_RESERVED = 40,
  FORMAT_ALL = 41,
  FORMAT_NULL = 42,
  FORMAT_NCL = 47
};

// -1 for a type that aicsim lacks.
int GetSizeByDataType(DataType type);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }

struct TypeUtils {
  static bool GetDataTypeLength(DataType type, uint32_t& bytes) {
    if (GetSizeByDataType(type) < 0) return false;
    bytes = GetSizeByDataType(type);
    return true;
  }
  static std::string DataTypeToSerialString(DataType type);
  static std::string FormatToSerialString(Format format);
};

class AscendString {
 public:
  AscendString(const char* text = "") : text_(text) {}
  const char* GetString() const { return text_.c_str(); }

 private:
  std::string text_;
};

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& sizes) : sizes_(sizes) {}
  size_t GetDimNum() const { return sizes_.size(); }
  int64_t GetDim(size_t axis) const { return axis < sizes_.size() ? sizes_[axis] : 0; }
  std::vector<int64_t> GetDims() const { return sizes_; }
  int64_t GetShapeSize() const {
    int64_t elements = sizes_.empty() ? 0 : 1;
    for (const int64_t size : sizes_) elements *= size;
    return elements;
  }

 private:
  std::vector<int64_t> sizes_;
};

}  // namespace ge

namespace AscendC {
using TensorShape = ge::Shape;  // its newer name in the tiling functions
}  // namespace AscendC

namespace gert {

class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(std::initializer_list<int64_t> sizes) {
    for (const int64_t size : sizes) AppendDim(size);
  }

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank < kMaxDimNum ? rank : kMaxDimNum; }
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }
  int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? sizes_[axis] : kInvalidDimValue; }
  void SetDim(size_t axis, int64_t size) {
    if (axis >= kMaxDimNum) return;
    sizes_[axis] = size;
    if (axis >= rank_) rank_ = axis + 1;
  }
  Shape& AppendDim(int64_t size) {
    SetDim(rank_, size);
    return *this;
  }
  int64_t& operator[](size_t axis) { return sizes_[axis]; }
  const int64_t& operator[](size_t axis) const { return sizes_[axis]; }
  int64_t GetShapeSize() const {
    int64_t elements = 1;
    for (size_t axis = 0; axis < rank_; ++axis) elements *= sizes_[axis];
    return elements;
  }
  bool operator==(const Shape& other) const {
    for (size_t axis = 0; axis < rank_; ++axis) {
      if (sizes_[axis] != other.sizes_[axis]) return false;
    }
    return rank_ == other.rank_;
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  size_t rank_ = 0;
  int64_t sizes_[kMaxDimNum] = {};
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const Shape& origin, const Shape& storage) : origin_(origin), storage_(storage) {}
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  const Shape& GetShape() const { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const {
    return origin_ == other.origin_ && storage_ == other.storage_;
  }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
};

struct StorageFormat {
  ge::Format origin = ge::FORMAT_ND;
  ge::Format storage = ge::FORMAT_ND;

  ge::Format GetOriginFormat() const { return origin; }
  ge::Format GetStorageFormat() const { return storage; }
};

struct CompileTimeTensorDesc {
  ge::DataType type = ge::DT_UNDEFINED;
  StorageFormat format;

  ge::DataType GetDataType() const { return type; }
  const StorageFormat& GetFormat() const { return format; }
  ge::Format GetOriginFormat() const { return format.origin; }
  ge::Format GetStorageFormat() const { return format.storage; }
};

struct Tensor : CompileTimeTensorDesc {
  StorageShape shape;
  std::vector<char> values;  // only of an input that is declared with ValueDepend

  const StorageShape& GetShape() const { return shape; }
  const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return GetShapeSize() * ge::GetSizeByDataType(type); }
  const void* GetAddr() const { return values.empty() ? nullptr : values.data(); }
  template <typename T>
  const T* GetData() const {
    return static_cast<const T*>(GetAddr());
  }
};

}  // namespace gert
// NOLINTEND
