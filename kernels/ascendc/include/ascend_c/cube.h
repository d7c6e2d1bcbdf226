// Public header. LoadData, Mmad and Fixpipe.
#pragma once

#include <ascend_c/copies.h>

enum QuantMode_t {
  NoQuant,
  F322F16,
  F322BF16,
  DEQF16,
  VDEQF16,
  QF322B8_PRE,
  VQF322B8_PRE,
  REQ8,
  VREQ8,
};

namespace AscendC {

using ::QuantMode_t;

struct LoadData2DParams {
  constexpr LoadData2DParams() = default;
  constexpr LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t stride, uint8_t stream,
                             uint16_t gap, bool transposes, uint8_t descends)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(stride),
        sid(stream),
        dstGap(gap),
        ifTranspose(transposes),
        addrMode(descends) {}

  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0;
  uint8_t sid = 0;
  uint16_t dstGap = 0;
  bool ifTranspose = false;
  uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
  constexpr LoadData2dTransposeParams() = default;
  constexpr LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t stride,
                                      uint16_t gap, uint16_t fractalGap, uint8_t descends = 0)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(stride),
        dstGap(gap),
        dstFracGap(fractalGap),
        addrMode(descends) {}

  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0;
  uint16_t dstGap = 0;
  uint16_t dstFracGap = 0;
  uint8_t addrMode = 0;
};

template <class T>
struct LoadData3DParamsV2 {
  constexpr LoadData3DParamsV2() = default;
  constexpr LoadData3DParamsV2(const uint8_t (&pads)[4], uint16_t height, uint16_t width,
                               uint16_t channels, uint16_t k, uint16_t m, uint16_t kStart,
                               uint16_t mStart, uint8_t stepW, uint8_t stepH, uint8_t windowW,
                               uint8_t windowH, uint8_t dilationW, uint8_t dilationH,
                               bool transposes, bool smallK, T pad, bool wideWindow = false,
                               bool tallWindow = false, bool usesRightMap = false)
      : padList{pads[0], pads[1], pads[2], pads[3]},
        l1H(height),
        l1W(width),
        channelSize(channels),
        kExtension(k),
        mExtension(m),
        kStartPt(kStart),
        mStartPt(mStart),
        strideW(stepW),
        strideH(stepH),
        filterW(windowW),
        filterH(windowH),
        dilationFilterW(dilationW),
        dilationFilterH(dilationH),
        enTranspose(transposes),
        enSmallK(smallK),
        padValue(pad),
        filterSizeW(wideWindow),
        filterSizeH(tallWindow),
        fMatrixCtrl(usesRightMap) {}

  uint8_t padList[4] = {};
  uint16_t l1H = 0;
  uint16_t l1W = 0;
  uint16_t channelSize = 0;
  uint16_t kExtension = 0;
  uint16_t mExtension = 0;
  uint16_t kStartPt = 0;
  uint16_t mStartPt = 0;
  uint8_t strideW = 1;
  uint8_t strideH = 1;
  uint8_t filterW = 1;
  uint8_t filterH = 1;
  uint8_t dilationFilterW = 1;
  uint8_t dilationFilterH = 1;
  bool enTranspose = false;
  bool enSmallK = false;
  T padValue = T();
  bool filterSizeW = false;  // adds 256 to filterW
  bool filterSizeH = false;
  bool fMatrixCtrl = false;
};

// The same, packed: 16 bits each of kExtension, mExtension, kStartPt and mStartPt, and a byte each
// of the strides, the filter's sizes and its dilations.
struct LoadData3DParamsV2Pro {
  uint16_t channelSize = 0;
  bool enTranspose = false;
  bool enSmallK = false;
  bool filterSizeW = false;
  bool filterSizeH = false;
  bool fMatrixCtrl = false;
  uint64_t extConfig = 0;
  uint64_t filterConfig = 0x010101010101;
};

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true;
  bool isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{};

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct LoadDataRepeatParam {
  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1;
  uint8_t repeatMode = 0;
};

inline void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4], FmatrixMode mode,
                       AICSIM_SITE) {
  uint64_t word = l1W | uint64_t{l1H} << 16;
  for (int side = 0; side < 4; ++side) word |= uint64_t{padList[side]} << (32 + 8 * side);
  lowering::issue(site, mode == FmatrixMode::FMATRIX_LEFT ? "set_fmatrix" : "set_fmatrix_b",
                  {word});
}
template <class T>
void SetLoadDataPaddingValue(T value, AICSIM_SITE) {
  lowering::issue(site, "set_padding", {lowering::bits_of(value) * (sizeof(T) == 1 ? 0x101 : 1)});
}
inline void SetLoadDataRepeat(const LoadDataRepeatParam& repeats, AICSIM_SITE) {
  lowering::issue(site, "set_l3d_rpt",
                  {repeats.repeatStride | repeats.repeatTime << 16 | repeats.repeatMode << 24});
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& load,
              AICSIM_SITE) {
  lowering::issue(
      site, dst.local().memory == lowering::Memory::L0B ? "load_cbuf_to_cb" : "load_cbuf_to_ca",
      {dst, src, load.startIndex, load.repeatTimes, load.srcStride, load.dstGap, load.addrMode,
       load.ifTranspose});
}
template <class T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& load,
              AICSIM_SITE) {
  if (load.ifTranspose) lowering::fail(site, "illegal", "LoadData cannot transpose from GM");
  const lowering::Memory to = dst.local().memory;
  lowering::issue(
      site,
      to == lowering::Memory::L0A   ? "load_gm_to_ca"
      : to == lowering::Memory::L0B ? "load_gm_to_cb"
                                    : "load_gm_to_cbuf",
      {dst, src, load.startIndex, load.repeatTimes, load.srcStride, load.dstGap, load.addrMode});
}
template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& load, AICSIM_SITE) {
  lowering::issue(site,
                  {dst.local().memory == lowering::Memory::L0B ? "load_cbuf_to_cb_transpose"
                                                               : "load_cbuf_to_ca_transpose",
                   lowering::kType<T>},
                  {dst, src, load.startIndex, load.repeatTimes, load.srcStride, load.dstGap,
                   load.addrMode, load.dstFracGap});
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LoadData3DParamsV2Pro& load, AICSIM_SITE) {
  const auto extent = [&](int i) { return load.extConfig >> 16 * i & 0xFFFF; };
  const auto filter = [&](int i) { return load.filterConfig >> 8 * i & 0xFF; };
  lowering::issue(site,
                  {dst.local().memory == lowering::Memory::L0B ? "img2colv2_cbuf_to_cb"
                                                               : "img2colv2_cbuf_to_ca",
                   lowering::kType<T>},
                  {dst, src, extent(0), extent(1), extent(2), extent(3), filter(0), filter(1),
                   filter(2) + 256 * load.filterSizeW, filter(3) + 256 * load.filterSizeH,
                   filter(4), filter(5), load.enTranspose, load.fMatrixCtrl, load.channelSize});
}
template <class T, const IsResetLoad3dConfig& kConfig = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LoadData3DParamsV2<U>& load, AICSIM_SITE) {
  if (kConfig.isSetFMatrix) {
    SetFmatrix(load.l1H, load.l1W, load.padList, static_cast<FmatrixMode>(load.fMatrixCtrl), site);
  }
  if (kConfig.isSetPadding) SetLoadDataPaddingValue(load.padValue, site);
  const uint16_t extents[] = {load.kExtension, load.mExtension, load.kStartPt, load.mStartPt};
  const uint8_t filter[] = {load.strideW, load.strideH,         load.filterW,
                            load.filterH, load.dilationFilterW, load.dilationFilterH};
  LoadData(dst, src,
           LoadData3DParamsV2Pro{load.channelSize, load.enTranspose, load.enSmallK,
                                 load.filterSizeW, load.filterSizeH, load.fMatrixCtrl,
                                 lowering::bits_of(extents), lowering::bits_of(filter)},
           site);
}

template <class T>
struct InitConstValueParams {
  constexpr InitConstValueParams() = default;
  constexpr InitConstValueParams(uint16_t repeats, uint16_t length, uint16_t gap, T value)
      : repeatTimes(repeats), blockNum(length), dstGap(gap), initValue(value) {}

  uint16_t repeatTimes = 0;
  uint16_t blockNum = 0;
  uint16_t dstGap = 0;
  T initValue = T();
};

template <class T, class U = T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& fill, AICSIM_SITE) {
  const lowering::Memory to = dst.local().memory;
  lowering::issue(site,
                  {to == lowering::Memory::L0A   ? "create_ca_matrix"
                   : to == lowering::Memory::L0B ? "create_cb_matrix"
                                                 : "create_cbuf_matrix",
                   sizeof(U) == 4 ? lowering::Type::U32 : lowering::Type::U16},
                  {dst, lowering::bits_of(fill.initValue) * (sizeof(U) == 1 ? 0x101 : 1),
                   fill.repeatTimes, fill.blockNum, fill.dstGap});
}
template <class T, class U = T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& fill, AICSIM_SITE) {
  InitConstValue(dst, fill, site);
}

struct MmadParams {
  constexpr MmadParams() = default;
  constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit,
                       bool startsFromBias, bool startsFromZero)
      : m(rows),
        n(columns),
        k(depth),
        unitFlag(unit),
        cmatrixSource(startsFromBias),
        cmatrixInitVal(startsFromZero) {}
  // The older form, whose last four are for hardware that the model's chips lack.
  constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulates, int32_t,
                       bool, bool, bool)
      : m(rows), n(columns), k(depth), isBias(accumulates) {}

  uint16_t m = 0;
  uint16_t n = 0;
  uint16_t k = 0;
  bool isBias = false;
  uint8_t unitFlag = 0;
  bool cmatrixSource = false;
  bool cmatrixInitVal = true;
  bool kDirectionAlign = false;
};

template <class C, class A, class B>
void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,
          const MmadParams& mmad, AICSIM_SITE) {
  lowering::issue(site, {"mad", lowering::kType<A>},
                  {c, a, b, mmad.m, mmad.k, mmad.n, mmad.cmatrixInitVal && !mmad.isBias,
                   mmad.cmatrixSource, 0, mmad.unitFlag, mmad.kDirectionAlign});
}
template <class C, class A, class B, class Bias>
void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,
          const LocalTensor<Bias>& bias, const MmadParams& mmad, AICSIM_SITE) {
  const bool is_in_table = bias.local().memory != lowering::Memory::L0C;
  lowering::issue(
      site, {"mad", lowering::kType<A>},
      {c, a, b, mmad.m, mmad.k, mmad.n, mmad.cmatrixInitVal && !mmad.isBias, is_in_table,
       is_in_table ? lowering::Operand(bias.local()) : lowering::Operand(0), mmad.unitFlag,
       mmad.kDirectionAlign});
}

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR };

struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 {
  constexpr FixpipeParamsV220() = default;
  constexpr FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t src, uint32_t dst,
                              bool relu, QuantMode_t mode = NoQuant, uint64_t scale = 0,
                              uint16_t matrices = 1, uint16_t srcMatrix = 0, uint16_t dstMatrix = 0,
                              uint8_t unit = 0, bool splits = false)
      : nSize(columns),
        mSize(rows),
        srcStride(src),
        dstStride(dst),
        reluEn(relu),
        quantPre(mode),
        deqScalar(scale),
        ndNum(matrices),
        srcNdStride(srcMatrix),
        dstNdStride(dstMatrix),
        unitFlag(unit),
        isChannelSplit(splits) {}

  uint16_t nSize = 0;
  uint16_t mSize = 0;
  uint16_t srcStride = 0;
  uint32_t dstStride = 0;
  bool reluEn = false;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint16_t ndNum = 1;
  uint16_t srcNdStride = 0;
  uint16_t dstNdStride = 0;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;
};

struct DataCopyCO12DstParams {
  constexpr DataCopyCO12DstParams() = default;
  constexpr DataCopyCO12DstParams(uint16_t columns, uint16_t rows, uint32_t dst, uint16_t src,
                                  QuantMode_t mode, uint8_t relu, bool splits, bool makesRows)
      : nSize(columns),
        mSize(rows),
        dstStride(dst),
        srcStride(src),
        quantPre(mode),
        reluPre(relu),
        channelSplit(splits),
        nz2ndEn(makesRows) {}

  uint16_t nSize = 0;
  uint16_t mSize = 0;
  uint32_t dstStride = 0;
  uint16_t srcStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0;
  bool channelSplit = false;
  bool nz2ndEn = false;
  uint8_t unitFlag = 0;
  uint8_t sid = 0;
};

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride,
                                AICSIM_SITE) {
  lowering::issue(site, "set_nd_para",
                  {ndNum | uint64_t{srcNdStride} << 16 | uint64_t{dstNdStride} << 32});
}
inline void SetFixpipePreQuantFlag(uint64_t word, AICSIM_SITE) {
  lowering::issue(site, "set_quant_pre", {word});
}
template <class T>
void SetFixPipeConfig(const LocalTensor<T>& slopes, const LocalTensor<T>& scales, bool = false,
                      AICSIM_SITE) {
  lowering::issue(site, "set_fpc",
                  {slopes.local().address / 128 | scales.local().address / 128 << 8});
}
template <class T, bool kHoldsSlopes = false>
void SetFixPipeConfig(const LocalTensor<T>& table, bool = false, AICSIM_SITE) {
  lowering::issue(site, "set_fpc", {table.local().address / 128 << (kHoldsSlopes ? 0 : 8)});
}

namespace lowering {

constexpr bool scales_by_column(QuantMode_t mode) {
  return mode == VDEQF16 || mode == VQF322B8_PRE || mode == VREQ8;
}

inline void drain_results(Site site, Type to, Type from, Operand dst, Operand src,
                          const DataCopyCO12DstParams& copy) {
  if ((copy.quantPre == NoQuant) != (to == from)) {
    fail(site, "illegal",
         to == from ? "quantPre converts, and the two tensors have one type"
                    : "the two tensors' types differ, so quantPre must name the conversion");
  }
  issue(
      site,
      {dst.memory == Memory::Pointer ? "copy_matrix_cc_to_gm" : "copy_matrix_cc_to_cbuf", from, to},
      {dst, src, copy.nSize, copy.mSize, copy.dstStride, copy.srcStride, copy.unitFlag,
       scales_by_column(copy.quantPre), copy.reluPre, copy.channelSplit, copy.nz2ndEn});
}

// `scales` is in L1, if there is one for each column.
inline void fixpipe(Site site, Type to, Type from, Operand dst, Operand src, const Local& scales,
                    CO2Layout layout, const FixpipeParamsV220& fix) {
  constexpr uint64_t kSignedResult = uint64_t{1} << 46;
  const bool makes_rows = layout == CO2Layout::ROW_MAJOR && dst.memory == Memory::Pointer;
  if (makes_rows) SetFixpipeNz2ndFlag(fix.ndNum, fix.srcNdStride, fix.dstNdStride, site);
  if (scales_by_column(fix.quantPre)) {
    const Composite composite;
    barrier(site, Unit::FIX);
    issue(site, "copy_cbuf_to_fbuf", {{0, Memory::FB}, scales, 1, pieces(fix.nSize * 8, 128)});
    issue(site, "set_fpc", {0});
    barrier(site, Unit::FIX);
  } else if (fix.quantPre >= DEQF16) {
    SetFixpipePreQuantFlag(fix.deqScalar | (to == Type::S8 ? kSignedResult : 0), site);
  }
  DataCopyCO12DstParams copy(fix.nSize, fix.mSize, fix.dstStride, fix.srcStride, fix.quantPre,
                             fix.reluEn, fix.isChannelSplit, makes_rows);
  copy.unitFlag = fix.unitFlag;
  drain_results(site, to, from, dst, src, copy);
}

}  // namespace lowering

#define AICSIM_FIXPIPE(Destination)                                                                \
  template <class T, class U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR>                        \
  void Fixpipe(const Destination<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& fix, \
               AICSIM_SITE) {                                                                      \
    lowering::fixpipe(site, lowering::kType<T>, lowering::kType<U>, dst, src, {}, kConfig.format,  \
                      fix);                                                                        \
  }                                                                                                \
  template <class T, class U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR>                        \
  void Fixpipe(const Destination<T>& dst, const LocalTensor<U>& src,                               \
               const LocalTensor<uint64_t>& scales, const FixpipeParamsV220& fix, AICSIM_SITE) {   \
    lowering::fixpipe(site, lowering::kType<T>, lowering::kType<U>, dst, src, scales.local(),      \
                      kConfig.format, fix);                                                        \
  }                                                                                                \
  template <class T, class U>                                                                      \
  void DataCopy(const Destination<T>& dst, const LocalTensor<U>& src,                              \
                const DataCopyCO12DstParams& copy, AICSIM_SITE) {                                  \
    lowering::drain_results(site, lowering::kType<T>, lowering::kType<U>, dst, src, copy);         \
  }
AICSIM_FIXPIPE(GlobalTensor)
AICSIM_FIXPIPE(LocalTensor)
#undef AICSIM_FIXPIPE

}  // namespace AscendC
