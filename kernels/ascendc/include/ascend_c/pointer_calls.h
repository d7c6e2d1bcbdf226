// Public header. The toolkit's inner forms of some calls, which take pointers. Its own operator
// library uses them.
#pragma once

#include <ascend_c/copies.h>
#include <ascend_c/rearranging.h>

namespace AscendC {

template <class T, bool kSetMask = true>
void DuplicateImpl(T* dst, lowering::Given<T> value, int32_t count, AICSIM_SITE) {
  const uint32_t address =
      lowering::address_in(lowering::Memory::UB, reinterpret_cast<uintptr_t>(dst));
  Duplicate<T, kSetMask>(LocalTensor<T>(TPosition::VECCALC, address, count), value, count, site);
}

#define AICSIM_COPY_BLOCKS(Name, mnemonic)                                                   \
  template <class T>                                                                         \
  void Name(T* dst, const T* src, const DataCopyParams& bursts, AICSIM_SITE) {               \
    lowering::issue(                                                                         \
        site, mnemonic,                                                                      \
        {dst, src, bursts.blockCount, bursts.blockLen, bursts.srcStride, bursts.dstStride}); \
  }
AICSIM_COPY_BLOCKS(DataCopyGM2UBImpl, "copy_gm_to_ubuf")
AICSIM_COPY_BLOCKS(DataCopyUB2GMImpl, "copy_ubuf_to_gm")
#undef AICSIM_COPY_BLOCKS

template <class T>
void DataCopyPadGm2UBImpl(T* dst, const T* src, const DataCopyExtParams& bursts,
                          const DataCopyPadExtParams<T>& pads, AICSIM_SITE) {
  lowering::load_padded<T>(site, dst, src, bursts, pads);
}
template <class T>
void DataCopyPadUB2GMImpl(T* dst, const T* src, const DataCopyExtParams& bursts, AICSIM_SITE) {
  lowering::store_exactly<T>(site, dst, src, bursts);
}

template <class T>
void TransDataTo5HDImpl(T* const dstList[16], T* const srcList[16],
                        const TransDataTo5HDParams& options, AICSIM_SITE) {
  uint64_t dst[16];
  uint64_t src[16];
  for (int i = 0; i < 16; ++i) {
    dst[i] = reinterpret_cast<uintptr_t>(dstList[i]);
    src[i] = reinterpret_cast<uintptr_t>(srcList[i]);
  }
  TransDataTo5HD<T>(dst, src, options, site);
}

}  // namespace AscendC
