// Public header. What the high-level calls are written with: room to work in, and steps of vector
// arithmetic over a run of elements.
#pragma once

#include <ascend_c/rearranging.h>
#include <ascend_c/reductions.h>
#include <ascend_c/selection.h>

// Most high-level calls come with and without a `tmp`. A macro that defines one takes WITH or
// WITHOUT, and pastes it into these.
#define AICSIM_WITH_PARAMETER const LocalTensor<uint8_t>&tmp,
#define AICSIM_WITH_TMP tmp.local()
#define AICSIM_WITHOUT_PARAMETER
#define AICSIM_WITHOUT_TMP lowering::Local()

namespace AscendC::lowering {

constexpr int64_t bytes_of(Type type) {
  return type == Type::F32 || type == Type::S32 || type == Type::U32 ? 4
         : type == Type::S8 || type == Type::U8                      ? 1
                                                                     : 2;
}

class Room {
 public:
  // It is `tmp` if that is large enough. Our needs are not the vendor's, so it can be too small
  // through no fault of the kernel's.
  Room(Site site, const Local& tmp, int64_t least_bytes) : free_(tmp) {
    if (tmp.memory == Memory::UB && tmp.bytes >= least_bytes) return;
    // The first block of the scratch space is Select's.
    const Local stack = unreserved(Memory::UB);
    const bool has_pipe = registers.pipe != nullptr;
    free_ = stack;
    free_.bytes = has_pipe && stack.bytes > TMP_UB_SIZE ? stack.bytes - TMP_UB_SIZE : 0;
    if (free_.bytes < TMP_UB_SIZE) free_ = scratch(site).from(ONE_BLK_SIZE);
    if (free_.bytes < least_bytes) {
      fail(site, "out_of_bounds", "this call needs more room than its tmp or the free UB has");
    }
  }

  int64_t bytes() const { return free_.bytes; }
  Local take(int64_t bytes) {
    Local taken = free_;
    taken.bytes = static_cast<uint32_t>(bytes);
    free_ = free_.from(padded(bytes, ONE_BLK_SIZE));
    return taken;
  }

 private:
  Local free_;
};

// A high-level call leaves the mask full and normal. On a cube core it does nothing.
class VectorCall {
 public:
  explicit VectorCall(Site site) : site_(site) {
    if (!*this) issue(site, {"vadd", Type::F32});
  }
  ~VectorCall() {
    if (*this) restore_mask(site_, {false, FULL_MASK, FULL_MASK});
  }
  explicit operator bool() const { return has(Memory::UB); }

 private:
  Composite composite_;
  Site site_;
};

// Every step works on the first `count` elements.
class Steps {
 public:
  Steps(Site at, Type of, int64_t elements) : site(at), type(of), count(elements) {}

  void apply(const char* mnemonic, Operands operands) const { run({mnemonic, type}, operands); }
  void add(Local d, Local a, Local b) const { apply("vadd", {d, a, b}); }
  void sub(Local d, Local a, Local b) const { apply("vsub", {d, a, b}); }
  void mul(Local d, Local a, Local b) const { apply("vmul", {d, a, b}); }
  void div(Local d, Local a, Local b) const { apply("vdiv", {d, a, b}); }
  void add(Local d, Local a, double s) const { apply("vadds", {d, a, bits(s)}); }
  void mul(Local d, Local a, double s) const { apply("vmuls", {d, a, bits(s)}); }
  void at_most(Local d, Local a, double s) const { apply("vmins", {d, a, bits(s)}); }
  void fill(Local d, double s) const { apply("vector_dup", {d, bits(s)}); }
  void exp(Local d, Local a) const { apply("vexp", {d, a}); }
  void ln(Local d, Local a) const { apply("vln", {d, a}); }
  void abs(Local d, Local a) const { apply("vabs", {d, a}); }
  void sqrt(Local d, Local a) const { apply("vsqrt", {d, a}); }
  void clamp(Local d, Local a, double limit) const {
    at_most(d, a, limit);
    apply("vmaxs", {d, d, bits(-limit)});
  }
  // a x scale + offset
  void affine(Local d, Local a, double scale, double offset) const {
    mul(d, a, scale);
    add(d, d, offset);
  }
  // The highest power first. `d` is not `x`.
  void polynomial(Local d, Local x, std::initializer_list<double> terms) const {
    const double* term = terms.begin();
    affine(d, x, term[0], term[1]);
    for (term += 2; term != terms.end(); ++term) {
      mul(d, d, x);
      add(d, d, *term);
    }
  }
  void convert(Local d, Type to, Local a, Type from, RoundMode mode = RoundMode::CAST_NONE) const {
    if (to == Type::BF16 && mode == RoundMode::CAST_NONE) mode = RoundMode::CAST_RINT;
    run(conversion(from, to, mode), {d, a});
  }
  void round(Local d, Local a, RoundMode mode) const { convert(d, type, a, type, mode); }
  // `a` where `test` compares so with 0, else `b`. `test` has whole repeats.
  void choose(Local d, Local test, CMPMODE mode, Local a, Operand b, Local flags) const {
    compare_all(site, {kCompareToScalar[static_cast<int>(mode)], type}, flags, test, 0, count,
                static_cast<int>(ONE_REPEAT_BYTE_SIZE / bytes_of(type)));
    count_elements();
    select(site, type, {Lanes::Form::Current}, d, flags, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 1,
           {});
  }
  uint64_t bits(double value) const {
    return type == Type::F32   ? bits_of(static_cast<float>(value))
           : type == Type::F16 ? half(value).val
                               : static_cast<uint32_t>(static_cast<int32_t>(value));
  }

  Site site;
  Type type;
  int64_t count;

 private:
  void count_elements() const { restore_mask(site, {true, static_cast<uint64_t>(count), 0}); }
  void run(const Mnemonic& mnemonic, Operands operands) const {
    count_elements();
    issue(site, mnemonic, operands);
  }
};

// One piece of an element-wise call. `y` may be `x` or `x2`, so a formula writes it last.
struct Piece : Steps {
  using Steps::Steps;

  Local y;
  Local x;
  Local x2;
  Local t[6];
  double parameter = 0;
  double parameter2 = 0;
};

struct Formula {
  void (*steps)(const Piece&);
  int temporaries;
  bool needs_float = true;
};

// A source of an element-wise call: a tensor, one number for all, or nothing.
struct Source {
  Source() = default;
  template <class T>
  Source(const LocalTensor<T>& tensor) : local(tensor.local()), type(kType<T>) {}
  explicit Source(double value) : number(value), is_number(true) {}

  Local local;
  Type type = Type::None;
  double number = 0;
  bool is_number = false;
};

// Works through as many elements at a time as there is room for.
inline void evaluate(Site site, const Formula& formula, const Source& dst, const Source& first,
                     const Source& second, const Local& tmp, int64_t count, double parameter = 0,
                     double parameter2 = 0) {
  constexpr int64_t kGranule = 128;
  const VectorCall call(site);
  if (!call || count <= 0) return;
  const Type type = formula.needs_float ? Type::F32 : first.is_number ? dst.type : first.type;
  const auto is_copied = [&](const Source& source) {
    return source.is_number || (source.type != Type::None && source.type != type);
  };
  // A converted result waits where the first source did.
  const bool copies_first = is_copied(first) || dst.type != type;
  const int64_t arrays = formula.temporaries + copies_first + is_copied(second);
  const int64_t element_bytes = arrays * bytes_of(type);
  int64_t length = padded(count, kGranule);
  Piece piece(site, type, 0);
  Local own_first;
  Local own_second;
  if (arrays > 0) {
    Room room(site, tmp, kGranule * element_bytes);
    length = smaller(length, room.bytes() / element_bytes / kGranule * kGranule);
    const int64_t bytes = length * bytes_of(type);
    for (int i = 0; i < formula.temporaries; ++i) piece.t[i] = room.take(bytes);
    if (copies_first) own_first = room.take(bytes);
    if (is_copied(second)) own_second = room.take(bytes);
  }
  piece.parameter = parameter;
  piece.parameter2 = parameter2;
  for (int64_t done = 0; done < count; done += length) {
    piece.count = smaller(length, count - done);
    const auto part_of = [&](const Source& source) {
      return source.local.from(done * bytes_of(source.type));
    };
    const auto prepare = [&](const Source& source, const Local& own) {
      if (!is_copied(source)) return part_of(source);
      if (source.is_number) {
        piece.fill(own, source.number);
      } else {
        piece.convert(own, type, part_of(source), source.type);
      }
      return own;
    };
    piece.x = prepare(first, own_first);
    piece.x2 = prepare(second, own_second);
    piece.y = dst.type == type ? part_of(dst) : own_first;
    formula.steps(piece);
    if (dst.type == type) continue;
    if (bytes_of(dst.type) == 1 && type == Type::F32) {
      piece.convert(piece.t[0], Type::F16, piece.y, type);
      piece.convert(part_of(dst), dst.type, piece.t[0], Type::F16);
    } else {
      piece.convert(part_of(dst), dst.type, piece.y, type);
    }
  }
}

}  // namespace AscendC::lowering
