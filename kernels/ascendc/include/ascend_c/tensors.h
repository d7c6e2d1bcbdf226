// Public header. GlobalTensor and LocalTensor.
#pragma once

#include <ascend_c/scalars.h>

namespace AscendC {

enum class TPosition : int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  C2PIPE2GM,
  C2PIPE2LOCAL,
  MAX,
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
enum class CacheMode {
  CACHE_MODE_DISABLE,
  CACHE_MODE_NORMAL,
  CACHE_MODE_LAST,
  CACHE_MODE_PERSISTENT = 4,
};
enum class CacheRwMode { READ = 1, WRITE, RW };

constexpr Hardware GetPhyType(TPosition position) {
  switch (position) {
    case TPosition::GM:
      return Hardware::GM;
    case TPosition::A1:
    case TPosition::B1:
    case TPosition::C1:
    case TPosition::SPM:
    case TPosition::TSCM:
      return Hardware::L1;
    case TPosition::A2:
      return Hardware::L0A;
    case TPosition::B2:
      return Hardware::L0B;
    case TPosition::C2:
      return Hardware::BIAS;
    case TPosition::CO1:
      return Hardware::L0C;
    case TPosition::C2PIPE2GM:
    case TPosition::C2PIPE2LOCAL:
      return Hardware::FIXBUF;
    default:
      return Hardware::UB;
  }
}

constexpr int K_MAX_DIM = 8;

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t dims, const uint32_t sizes[], uint8_t originalDims,
            const uint32_t originalSizes[], DataFormat format)
      : shapeDim(dims), originalShapeDim(originalDims), dataFormat(format) {
    for (int i = 0; i < dims && i < K_MAX_DIM; ++i) shape[i] = sizes[i];
    for (int i = 0; i < originalDims && i < K_MAX_DIM; ++i) originalShape[i] = originalSizes[i];
  }
  ShapeInfo(uint8_t dims, const uint32_t sizes[], DataFormat format = DataFormat::ND)
      : ShapeInfo(dims, sizes, dims, sizes, format) {}

  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  DataFormat dataFormat = DataFormat::ND;
  uint32_t shape[K_MAX_DIM] = {};
  uint32_t originalShape[K_MAX_DIM] = {};
};

inline int GetShapeSize(const ShapeInfo& info) {
  int size = 1;
  for (int i = 0; i < info.shapeDim; ++i) size *= static_cast<int>(info.shape[i]);
  return size;
}

template <class T>
class LocalTensor;

using TTagType = int32_t;

// A LocalTensor's place, for kernels that lay out the buffers themselves.
struct TBuffAddr {
  uint32_t dataLen = 0;
  uint32_t bufferAddr = 0;
  uint8_t logicPos = 0;
};

namespace lowering {

constexpr Memory memory_of(TPosition position) { return static_cast<Memory>(GetPhyType(position)); }

template <class T>
T load_element(Site site, Operand base, int64_t index) {
  base.value += bytes_in<T>(index);
  if constexpr (std::is_same_v<T, int4b_t>) {
    return static_cast<int>(load(site, Type::U8, base) >> index % 2 * 4);
  } else {
    static_assert(sizeof(T) <= sizeof(uint64_t), "GetValue reads at most 8 bytes");
    return from_bits<T>(load(site, kType<T>, base));
  }
}

template <class T>
void store_element(Site site, Operand base, int64_t index, const T& value) {
  base.value += bytes_in<T>(index);
  if constexpr (std::is_same_v<T, int4b_t>) {
    const int64_t shift = index % 2 * 4;
    const uint64_t other = load(site, Type::U8, base) & 0xF0U >> shift;
    store(site, Type::U8, base, other | (bits_of(value) & 15) << shift);
  } else {
    static_assert(sizeof(T) <= sizeof(uint64_t), "SetValue writes at most 8 bytes");
    store(site, kType<T>, base, bits_of(value));
  }
}

template <class T>
T& element(Site site, Operand base, int64_t index) {
  base.value += bytes_in<T>(index);
  return *static_cast<T*>(reference(site, kType<T>, base));
}

// An operator cannot have a default argument, but the conversion of its operand can.
template <class T>
struct SitedTensor {
  SitedTensor(const LocalTensor<T>& tensor, const Site at = Site::here())
      : local(tensor.local()), site(at) {}
  Local local;
  Site site;
};

// `a + b`, until it is assigned.
struct TensorFormula {
  Site site;
  Mnemonic mnemonic;
  Local a;
  Local b;
  int32_t lanes;  // of a repeat, if it is a comparison
};

inline void assign(const Local& dst, const TensorFormula& formula, uint32_t elements);

}  // namespace lowering

template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(T* buffer, uint64_t elements = 0) {
    address_ = buffer;
    elements_ = elements;
  }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    is_around_l2_ = mode == CacheMode::CACHE_MODE_DISABLE;
  }

  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor view = *this;
    view.address_ = GetPhyAddr(offset);
    view.elements_ = elements_ - (offset < elements_ ? offset : elements_);
    return view;
  }
  template <class U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> view;
    view.SetGlobalBuffer((U*)address_, lowering::elements_in<U>(lowering::bytes_in<T>(elements_)));
    if (is_around_l2_) view.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    return view;
  }

  T GetValue(uint64_t index, AICSIM_SITE) const {
    return lowering::load_element<T>(site, address_, index);
  }
  void SetValue(uint64_t index, T value, AICSIM_SITE) const {
    lowering::store_element<T>(site, address_, index, value);
  }
  T& operator()(uint64_t index, AICSIM_SITE) const {
    return lowering::element<T>(site, address_, index);
  }

  T* GetPhyAddr(uint64_t offset = 0) const {
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address_) +
                                lowering::bytes_in<T>(static_cast<int64_t>(offset)));
  }
  uint64_t GetSize() const { return elements_; }
  void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }
  ShapeInfo GetShapeInfo() const { return shape_; }

  operator lowering::Operand() const {
    return {reinterpret_cast<uintptr_t>(address_) + (is_around_l2_ ? lowering::kAroundL2 : 0),
            lowering::Memory::Pointer};
  }

  T* address_ = nullptr;  // public, as some kernels read it

 private:
  uint64_t elements_ = 0;
  bool is_around_l2_ = false;
  ShapeInfo shape_;
};

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  LocalTensor(TPosition position, uint32_t address, uint32_t elements)
      : LocalTensor({address, static_cast<uint32_t>(lowering::bytes_in<T>(elements)), -1,
                     lowering::memory_of(position)},
                    position) {}
  explicit LocalTensor(const lowering::Local& bytes, TPosition position = TPosition::VECCALC)
      : local_(bytes), position_(position) {}
  void SetAddr(const TBuffAddr& place) {
    position_ = static_cast<TPosition>(place.logicPos);
    local_ = {place.bufferAddr, place.dataLen, -1, lowering::memory_of(position_)};
  }
  void InitBuffer(uint32_t address, uint32_t elements) {
    local_.address = address;
    SetSize(elements);
  }

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor view = *this;
    view.local_ = local_.from(lowering::bytes_in<T>(offset));
    return view;
  }
  template <class U>
  LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(local_, position_);
  }
  template <class U>
  void SetAddrWithOffset(const LocalTensor<U>& other, uint32_t offset) {
    *this = other[offset].template ReinterpretCast<T>();
  }

  T GetValue(uint32_t index, AICSIM_SITE) const {
    return lowering::load_element<T>(site, local_, index);
  }
  template <class Value>
  void SetValue(uint32_t index, const Value value, AICSIM_SITE) const {
    lowering::store_element<T>(site, local_, index, static_cast<T>(value));
  }
  T& operator()(uint32_t index, AICSIM_SITE) const {
    return lowering::element<T>(site, local_, index);
  }

  uint64_t GetPhyAddr(uint32_t offset = 0) const {
    return lowering::pointer_to(local_.memory, local_.from(lowering::bytes_in<T>(offset)).address);
  }
  uint32_t GetSize() const { return static_cast<uint32_t>(lowering::elements_in<T>(local_.bytes)); }
  void SetSize(uint32_t elements) {
    local_.bytes = static_cast<uint32_t>(lowering::bytes_in<T>(elements));
  }
  uint32_t GetLength() const { return local_.bytes; }
  void SetBufferLen(uint32_t bytes) { local_.bytes = bytes; }
  int32_t GetPosition() const { return static_cast<int32_t>(position_); }
  void SetUserTag(TTagType tag) const { lowering::user_tag(local_) = tag; }
  TTagType GetUserTag() const { return lowering::user_tag(local_); }
  void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }
  ShapeInfo GetShapeInfo() const { return shape_; }

#define AICSIM_OPERATOR(symbol, mnemonic, lanes)                                     \
  lowering::TensorFormula operator symbol(const lowering::SitedTensor<T>& b) const { \
    return {b.site, {mnemonic, lowering::kType<T>}, local_, b.local, lanes};         \
  }
  AICSIM_OPERATOR(+, "vadd", 0)
  AICSIM_OPERATOR(-, "vsub", 0)
  AICSIM_OPERATOR(*, "vmul", 0)
  AICSIM_OPERATOR(/, "vdiv", 0)
  AICSIM_OPERATOR(&, "vand", 0)
  AICSIM_OPERATOR(|, "vor", 0)
  AICSIM_OPERATOR(<, "vcmpv_lt", lowering::kPerRepeat<T>)
  AICSIM_OPERATOR(>, "vcmpv_gt", lowering::kPerRepeat<T>)
  AICSIM_OPERATOR(<=, "vcmpv_le", lowering::kPerRepeat<T>)
  AICSIM_OPERATOR(>=, "vcmpv_ge", lowering::kPerRepeat<T>)
  AICSIM_OPERATOR(==, "vcmpv_eq", lowering::kPerRepeat<T>)
  AICSIM_OPERATOR(!=, "vcmpv_ne", lowering::kPerRepeat<T>)
#undef AICSIM_OPERATOR
  void operator=(const lowering::TensorFormula& formula) const {
    lowering::assign(local_, formula, GetSize());
  }

  const lowering::Local& local() const { return local_; }
  operator lowering::Operand() const { return local_; }

 private:
  lowering::Local local_;
  TPosition position_ = TPosition::MAX;
  ShapeInfo shape_;
};

template <class T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
  uint64_t GetDim() const { return dims_; }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
  T* GetDataPtr() const { return data_; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t elements = 1;
    for (uint32_t axis = 0; axis < dims_; ++axis) elements *= shape_[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, elements);
    return tensor;
  }

 private:
  friend class ListTensorDesc;
  uint64_t* shape_ = nullptr;
  uint32_t dims_ = 0;
  uint32_t index_ = 0;
  T* data_ = nullptr;
};

// A list argument is 64-bit words: the byte offset of its pointers; for each tensor, its rank with
// its index above and then its shape; and the pointers.
class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(const void* list, uint32_t = ~0U, uint32_t = ~0U) { Init(list); }
  void Init(const void* list, uint32_t = ~0U, uint32_t = ~0U) { list_ = list; }

  uint32_t GetSize(AICSIM_SITE) const {
    return static_cast<uint32_t>((word(site, 0) / sizeof(uint64_t) - 1) / words_of_each(site));
  }
  template <class T>
  T* GetDataPtr(uint32_t index, AICSIM_SITE) const {
    return reinterpret_cast<T*>(word(site, word(site, 0) / sizeof(uint64_t) + index));
  }
  template <class T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index, AICSIM_SITE) const {
    const uint64_t first = 1 + index * words_of_each(site);
    desc.dims_ = static_cast<uint32_t>(word(site, first));
    desc.index_ = index;
    for (uint32_t axis = 0; axis < desc.dims_; ++axis) {
      desc.shape_[axis] = word(site, first + 1 + axis);
    }
    desc.data_ = GetDataPtr<T>(index, site);
  }

 private:
  uint64_t word(lowering::Site site, uint64_t index) const {
    return lowering::load_element<uint64_t>(site, list_, static_cast<int64_t>(index));
  }
  uint64_t words_of_each(lowering::Site site) const {
    const auto dims = static_cast<uint32_t>(word(site, 1));
    return 1 + (dims == 0 ? 1 : dims);
  }

  const void* list_ = nullptr;
};

}  // namespace AscendC
