// Public header. Broadcasts of elements, index vectors, gathers, transposes and sorts.
#pragma once

#include <ascend_c/copies.h>

namespace AscendC {

struct BrcbRepeatParams {
  constexpr BrcbRepeatParams() = default;
  constexpr BrcbRepeatParams(uint16_t dstBlk, uint16_t dstRep)
      : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

  uint16_t dstBlkStride = 1;
  uint16_t dstRepStride = 8;
};

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeat,
          const BrcbRepeatParams& strides, AICSIM_SITE) {
  lowering::issue(site, {"vbrcb", lowering::kType<T>},
                  {dst, src, strides.dstBlkStride, strides.dstRepStride, repeat});
}

// The scalar unit writes the first block, and each addition doubles what there is.
template <class T>
void ArithProgression(const LocalTensor<T>& dst, lowering::Given<T> first, lowering::Given<T> step,
                      int32_t count, AICSIM_SITE) {
  using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
  const lowering::Composite composite;
  for (int32_t i = 0; i < count && i < lowering::kPerBlock<T>; ++i) {
    dst.SetValue(i, static_cast<Wide>(first) + static_cast<Wide>(step) * i, site);
  }
  lowering::order(site, {lowering::Unit::S, lowering::Unit::V});
  for (int32_t done = lowering::kPerBlock<T>; done < count; done *= 2) {
    Adds(dst[done], dst, static_cast<T>(static_cast<Wide>(step) * done),
         static_cast<int32_t>(lowering::smaller(done, count - done)), site);
  }
}
template <class T>
void Arange(const LocalTensor<T>& dst, lowering::Given<T> first, lowering::Given<T> step,
            int32_t count, AICSIM_SITE) {
  ArithProgression(dst, first, step, count, site);
}
template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, lowering::Given<T> first, uint32_t count,
                    AICSIM_SITE) {
  ArithProgression(dst, first, 1, static_cast<int32_t>(count), site);
}
// Each repeat goes on from the last one's whole length.
template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, lowering::Given<T> first, lowering::Mask mask,
                    uint8_t repeat, uint16_t dstBlkStride, uint8_t dstRepStride, AICSIM_SITE) {
  const lowering::Composite composite;
  const LocalTensor<T> ramp(lowering::scratch(site));
  CreateVecIndex(ramp, first, lowering::kPerRepeat<T>, site);
  for (int i = 0; i < repeat; ++i) {
    Adds(dst[i * dstRepStride * lowering::kPerBlock<T>], ramp, i * lowering::kPerRepeat<T>, mask, 1,
         {dstBlkStride, 1, dstRepStride, 8}, site);
  }
}

// Gathers.

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& byteOffsets, uint32_t base, uint32_t count, AICSIM_SITE) {
  lowering::also_touches(src.local(), false);
  lowering::issue_vector(site, {"vgather", lowering::kType<T>}, lowering::counted(count),
                         {dst, byteOffsets, src.local().from(base).address});
}
template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& byteOffsets, uint32_t base, lowering::Mask mask,
            uint8_t repeat, uint16_t dstRepStride, AICSIM_SITE) {
  lowering::also_touches(src.local(), false);
  lowering::issue_vector(site, {"vgather", lowering::kType<T>}, mask.lanes,
                         {dst, byteOffsets, src.local().from(base).address, dstRepStride, repeat});
}

struct GatherRepeatParams {
  constexpr GatherRepeatParams() = default;
  constexpr GatherRepeatParams(uint8_t dstBlk, uint8_t dstRep)
      : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

  uint8_t dstBlkStride = 1;
  uint16_t dstRepStride = 8;
};

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& byteOffsets, uint8_t repeat,
             const GatherRepeatParams& strides, AICSIM_SITE) {
  lowering::also_touches(src.local(), false);
  lowering::issue(
      site, {"vgatherb", lowering::kType<T>},
      {dst, byteOffsets, src.local().address, strides.dstRepStride, strides.dstBlkStride, repeat});
}

struct GatherMaskParams {
  constexpr GatherMaskParams() = default;
  constexpr GatherMaskParams(uint8_t src0Blk, uint16_t repeats, uint16_t src0Rep, uint8_t src1Rep)
      : src0BlockStride(src0Blk),
        repeatTimes(repeats),
        src0RepeatStride(src0Rep),
        src1RepeatStride(src1Rep) {}

  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0;
  uint16_t src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };

namespace lowering {

inline void compact(Site site, Type type, const Local& dst, const Local& src, Operand bits,
                    int pattern, bool counts, uint32_t count, const GatherMaskParams& strides) {
  if (pattern == 0) also_touches(dst, true);
  if (!counts) issue(site, "set_mask_norm");
  issue_vector(site, {"vreducev2", type}, counted(count, counts),
               {dst, src, bits, strides.repeatTimes, strides.src0BlockStride, pattern,
                strides.src0RepeatStride, strides.src1RepeatStride});
}

}  // namespace lowering

template <class T, class U, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits,
                bool reduceMode, uint32_t mask, const GatherMaskParams& strides, uint64_t& kept,
                AICSIM_SITE) {
  lowering::compact(site, lowering::kType<T>, dst.local(), src.local(), bits, 0, reduceMode, mask,
                    strides);
  kept = lowering::ask_vector_unit(site, "get_rsvd_cnt");
}
template <class T, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams& strides, uint64_t& kept,
                AICSIM_SITE) {
  lowering::compact(site, lowering::kType<T>, dst.local(), src.local(), 0, pattern, reduceMode,
                    mask, strides);
  kept = lowering::ask_vector_unit(site, "get_rsvd_cnt");
}
inline int64_t GetGatherMaskRemainCount(AICSIM_SITE) {
  return static_cast<int64_t>(lowering::ask_vector_unit(site, "get_rsvd_cnt"));
}

// Transposes.

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_SITE) {
  lowering::issue(site, {"vtranspose", lowering::kType<T>}, {dst, src});
}

namespace lowering {

inline void set_block_addresses(Site site, int va, const uint64_t blocks[8]) {
  const auto at = [blocks](int i) { return address_in(Memory::UB, blocks[i]); };
  issue(site, "set_va_reg_sb", {va, at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)});
}

}  // namespace lowering

struct TransDataTo5HDParams {
  constexpr TransDataTo5HDParams() = default;
  constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRep,
                                 uint16_t srcRep)
      : dstHighHalf(dstHigh),
        srcHighHalf(srcHigh),
        repeatTimes(repeats),
        dstRepStride(dstRep),
        srcRepStride(srcRep) {}

  bool dstHighHalf = false;
  bool srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0;
  uint16_t srcRepStride = 0;
};

template <class T>
void TransDataTo5HD(const uint64_t dstList[16], const uint64_t srcList[16],
                    const TransDataTo5HDParams& options, AICSIM_SITE) {
  for (int va = 0; va < 4; ++va) {
    lowering::set_block_addresses(site, va, (va < 2 ? dstList : srcList) + va % 2 * 8);
  }
  const lowering::Mnemonic mnemonic{"scatter_vnchwconv", lowering::kType<T>};
  if constexpr (sizeof(T) == 1) {
    lowering::issue(site, mnemonic,
                    {0, 2, options.repeatTimes, options.dstRepStride, options.srcRepStride,
                     options.dstHighHalf, options.srcHighHalf});
  } else {
    lowering::issue(site, mnemonic,
                    {0, 2, options.repeatTimes, options.dstRepStride, options.srcRepStride});
  }
}
template <class T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[16], const LocalTensor<T> (&srcList)[16],
                    const TransDataTo5HDParams& options, AICSIM_SITE) {
  uint64_t dst[16];
  uint64_t src[16];
  for (int i = 0; i < 16; ++i) {
    dst[i] = dstList[i].local().address;
    src[i] = srcList[i].local().address;
  }
  TransDataTo5HD<T>(dst, src, options, site);
}
template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dstList, const LocalTensor<uint64_t>& srcList,
                    const TransDataTo5HDParams& options, AICSIM_SITE) {
  const lowering::Composite composite;
  uint64_t dst[16];
  uint64_t src[16];
  for (int i = 0; i < 16; ++i) {
    dst[i] = dstList.GetValue(i, site);
    src[i] = srcList.GetValue(i, site);
  }
  TransDataTo5HD<T>(dst, src, options, site);
}

// Sorts. A record is a score and its index, in 8 bytes.

template <class T>
constexpr uint32_t GetSortLen(uint32_t records) {
  return records * (8 / sizeof(T));
}
template <class T>
constexpr uint32_t GetSortOffset(uint32_t records) {
  return GetSortLen<T>(records);
}

template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
            const LocalTensor<uint32_t>& indices, int32_t repeat, AICSIM_SITE) {
  lowering::issue(site, {"vbitsort", lowering::kType<T>}, {dst, scores, indices, repeat});
}

template <class T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second,
                 const LocalTensor<T>& third, const LocalTensor<T>& fourth)
      : src1(first), src2(second), src3(third), src4(fourth) {}

  LocalTensor<T> src1;
  LocalTensor<T> src2;
  LocalTensor<T> src3;
  LocalTensor<T> src4;
};

struct MrgSort4Info {
  constexpr MrgSort4Info() = default;
  constexpr MrgSort4Info(const uint16_t lengths[4], bool stopsEarly, uint16_t lists,
                         uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stopsEarly),
        validBit(lists),
        repeatTimes(repeats) {}

  uint16_t elementLengths[4] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint16_t repeatTimes = 1;
};

template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const MrgSort4Info& info,
             AICSIM_SITE) {
  const bool third = (info.validBit & 4) != 0;
  const bool fourth = (info.validBit & 8) != 0;
  lowering::issue(site, {"vmrgsort4", lowering::kType<T>},
                  {dst, lists.src1, lists.src2, third ? lists.src3 : lists.src1,
                   fourth ? lists.src4 : lists.src1, info.repeatTimes, info.elementLengths[0],
                   info.elementLengths[1], third ? info.elementLengths[2] : 0,
                   fourth ? info.elementLengths[3] : 0, info.ifExhaustedSuspension, info.validBit});
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth,
                             AICSIM_SITE) {
  const uint64_t counts = lowering::ask_vector_unit(site, "get_vms4_sr");
  first = static_cast<uint16_t>(counts);
  second = static_cast<uint16_t>(counts >> 16);
  third = static_cast<uint16_t>(counts >> 32);
  fourth = static_cast<uint16_t>(counts >> 48);
}

template <class T, bool kStopsEarly = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[4],
             uint32_t taken[4], uint16_t validBit, int32_t repeat, AICSIM_SITE) {
  MrgSort(dst, lists, {lengths, kStopsEarly, validBit, static_cast<uint16_t>(repeat)}, site);
  if constexpr (kStopsEarly) {
    const uint64_t counts = lowering::ask_vector_unit(site, "get_vms4_sr");
    for (int i = 0; i < 4; ++i) taken[i] = static_cast<uint16_t>(counts >> 16 * i);
  }
}

// The sort takes its scores as they are.
template <class T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t) {
  concat = src;
}

template <class T, bool kIsFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
          const LocalTensor<uint32_t>& indices, const LocalTensor<T>& tmp, int32_t repeat,
          AICSIM_SITE) {
  constexpr int32_t kGroup = 32;
  const lowering::Composite composite;
  Sort32(dst, scores, indices, repeat, site);
  if (!kIsFullSort) return;
  const int32_t total = repeat * kGroup;
  bool is_in_dst = true;
  for (int32_t run = kGroup; run < total; run *= 4, is_in_dst = !is_in_dst) {
    const LocalTensor<T>& from = is_in_dst ? dst : tmp;
    const LocalTensor<T>& to = is_in_dst ? tmp : dst;
    const auto merge = [&](int32_t start, int32_t repeats) {
      const auto list = [&](int i) { return from[GetSortLen<T>(start + i * run)]; };
      MrgSort4Info info;
      info.repeatTimes = static_cast<uint16_t>(repeats);
      for (int i = 0; i < 4 && start + i * run < total; ++i) {
        info.elementLengths[i] =
            static_cast<uint16_t>(lowering::smaller(run, total - start - i * run));
        info.validBit |= 1 << i;
      }
      if (info.validBit == 1) {
        return DataCopy(to[GetSortLen<T>(start)], list(0), GetSortLen<T>(total - start), site);
      }
      MrgSort<T>(to[GetSortLen<T>(start)], {list(0), list(1), list(2), list(3)}, info, site);
    };
    const int32_t whole = total / (4 * run);
    if (whole > 0) merge(0, whole);
    if (whole * 4 * run < total) merge(whole * 4 * run, 1);
  }
  if (!is_in_dst) DataCopy(dst, tmp, GetSortLen<T>(total), site);
}

template <class T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
             const LocalTensor<T>& records, int32_t repeat, AICSIM_SITE) {
  constexpr int kFirstOfTwo = 1, kSecondOfTwo = 2, kFirstOfFour = 3;
  const lowering::Composite composite;
  const GatherMaskParams strides(1, static_cast<uint16_t>(repeat), 8, 0);
  lowering::compact(site, lowering::kType<T>, scores.local(), records.local(), 0,
                    sizeof(T) == 2 ? kFirstOfFour : kFirstOfTwo, false, 0, strides);
  lowering::compact(site, lowering::Type::U32, indices.local(), records.local(), 0, kSecondOfTwo,
                    false, 0, strides);
}

}  // namespace AscendC
