// Public header. The CCE intrinsics, which take pointers and are one instruction each.
#pragma once

#include <ascend_c/cube.h>
#include <ascend_c/rearranging.h>

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
// Kernels cast it to a pointer into UB.
inline uint64_t get_imm(uint64_t address) {
  return aicsim::ascendc::pointer_to(aicsim::ascendc::Memory::UB, static_cast<uint32_t>(address));
}
inline uint64_t sbitset0(uint64_t word, int bit) { return word & ~(uint64_t{1} << bit); }
inline uint64_t sbitset1(uint64_t word, int bit) { return word | uint64_t{1} << bit; }

inline void set_flag(pipe_t from, pipe_t to, int id, AICSIM_SITE) {
  using aicsim::ascendc::Unit;
  aicsim::ascendc::set_flag(site, {static_cast<Unit>(from), static_cast<Unit>(to)}, id);
}
inline void wait_flag(pipe_t from, pipe_t to, int id, AICSIM_SITE) {
  using aicsim::ascendc::Unit;
  aicsim::ascendc::wait_flag(site, {static_cast<Unit>(from), static_cast<Unit>(to)}, id);
}
inline void pipe_barrier(pipe_t pipe, AICSIM_SITE) {
  aicsim::ascendc::barrier(site, static_cast<aicsim::ascendc::Unit>(pipe));
}
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message, AICSIM_SITE) {
  aicsim::ascendc::signal_cores(site, static_cast<aicsim::ascendc::Unit>(pipe), message);
}
inline void wait_flag_dev(int id, AICSIM_SITE) { aicsim::ascendc::wait_for_cores(site, id); }

enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };
enum pad_t { PAD_NONE };

inline void dcci(const volatile void* address, uint64_t lines, uint64_t = CACHELINE_OUT,
                 AICSIM_SITE) {
  aicsim::ascendc::clean_cache(site, address, lines == ENTIRE_DATA_CACHE);
}
inline void dsb(mem_dsb_t, AICSIM_SITE) { aicsim::ascendc::issue(site, "dsb"); }
inline void set_vector_mask(uint64_t high, uint64_t low, AICSIM_SITE) {
  aicsim::ascendc::issue(site, "set_vector_mask", {high, low});
}

#define AICSIM_SWITCH(name) \
  inline void name(AICSIM_SITE) { aicsim::ascendc::issue(site, #name); }
AICSIM_SWITCH(set_mask_norm)
AICSIM_SWITCH(set_mask_count)
AICSIM_SWITCH(set_atomic_none)
AICSIM_SWITCH(set_atomic_add)
AICSIM_SWITCH(set_atomic_max)
AICSIM_SWITCH(set_atomic_min)
AICSIM_SWITCH(set_atomic_f32)
AICSIM_SWITCH(set_atomic_f16)
AICSIM_SWITCH(set_atomic_bf16)
AICSIM_SWITCH(set_atomic_s32)
AICSIM_SWITCH(set_atomic_s16)
AICSIM_SWITCH(set_atomic_s8)
#undef AICSIM_SWITCH

#define AICSIM_SETTER(name)                                                   \
  template <class T>                                                          \
  void name(T value, AICSIM_SITE) {                                           \
    aicsim::ascendc::issue(site, #name, {AscendC::lowering::bits_of(value)}); \
  }
AICSIM_SETTER(set_vector_mask_dup)
AICSIM_SETTER(set_ctrl)
AICSIM_SETTER(set_deqscale)
AICSIM_SETTER(set_mov_pad_val)
AICSIM_SETTER(set_fmatrix)
AICSIM_SETTER(set_fmatrix_b)
AICSIM_SETTER(set_padding)
AICSIM_SETTER(set_l3d_rpt)
AICSIM_SETTER(set_nd_para)
AICSIM_SETTER(set_quant_pre)
AICSIM_SETTER(set_lrelu_alpha)
AICSIM_SETTER(set_fpc)
AICSIM_SETTER(set_ffts_base_addr)
#undef AICSIM_SETTER

#define AICSIM_GETTER(name)                                         \
  inline int64_t name(AICSIM_SITE) {                                \
    return static_cast<int64_t>(aicsim::ascendc::ask(site, #name)); \
  }
AICSIM_GETTER(get_ctrl)
AICSIM_GETTER(get_coreid)
AICSIM_GETTER(get_sys_cnt)
AICSIM_GETTER(get_acc_val)
AICSIM_GETTER(get_max_min_cnt)
AICSIM_GETTER(get_rsvd_cnt)
AICSIM_GETTER(get_vms4_sr)
#undef AICSIM_GETTER

// Copies.

#define AICSIM_COPY(name)                                                                         \
  inline void name(void* dst, const void* src, uint8_t /*sid*/, uint16_t bursts, uint16_t length, \
                   uint16_t srcGap, uint16_t dstGap, pad_t = PAD_NONE, AICSIM_SITE) {             \
    aicsim::ascendc::issue(site, #name, {dst, src, bursts, length, srcGap, dstGap});              \
  }
AICSIM_COPY(copy_gm_to_ubuf)
AICSIM_COPY(copy_ubuf_to_gm)
AICSIM_COPY(copy_ubuf_to_ubuf)
AICSIM_COPY(copy_gm_to_cbuf)
AICSIM_COPY(copy_cbuf_to_gm)
#undef AICSIM_COPY

#define AICSIM_EXACT_COPY(name)                                                                  \
  inline void name(void* dst, const void* src, uint8_t /*sid*/, uint16_t bursts, uint32_t bytes, \
                   uint8_t left, uint8_t right, uint32_t srcGap, uint32_t dstGap, AICSIM_SITE) { \
    aicsim::ascendc::issue(site, #name, {dst, src, bursts, bytes, left, right, srcGap, dstGap}); \
  }
AICSIM_EXACT_COPY(copy_gm_to_ubuf_align_b8)
AICSIM_EXACT_COPY(copy_gm_to_ubuf_align_b16)
AICSIM_EXACT_COPY(copy_gm_to_ubuf_align_b32)
AICSIM_EXACT_COPY(copy_ubuf_to_gm_align_b8)
AICSIM_EXACT_COPY(copy_ubuf_to_gm_align_b16)
AICSIM_EXACT_COPY(copy_ubuf_to_gm_align_b32)
#undef AICSIM_EXACT_COPY

// Vector instructions.

#define AICSIM_BINARY(name)                                                                        \
  template <class T, class U>                                                                      \
  void name(T* dst, const U* src0, const U* src1, uint8_t repeat, uint8_t dstBlk, uint8_t src0Blk, \
            uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep, uint8_t src1Rep, AICSIM_SITE) {      \
    aicsim::ascendc::issue(                                                                        \
        site, {#name, AscendC::lowering::kType<U>, AscendC::lowering::kType<T>},                   \
        {dst, src0, src1, repeat, dstBlk, src0Blk, src1Blk, dstRep, src0Rep, src1Rep});            \
  }
AICSIM_BINARY(vadd)
AICSIM_BINARY(vsub)
AICSIM_BINARY(vmul)
AICSIM_BINARY(vdiv)
AICSIM_BINARY(vmax)
AICSIM_BINARY(vmin)
AICSIM_BINARY(vand)
AICSIM_BINARY(vor)
AICSIM_BINARY(vmla)
AICSIM_BINARY(vmadd)
#undef AICSIM_BINARY

#define AICSIM_UNARY_AS(name, ...)                                                  \
  template <class T, class U>                                                       \
  void name(T* dst, const U* src, uint8_t repeat, uint16_t dstBlk, uint16_t srcBlk, \
            uint16_t dstRep, uint16_t srcRep, AICSIM_SITE) {                        \
    aicsim::ascendc::issue(site, {__VA_ARGS__},                                     \
                           {dst, src, repeat, dstBlk, srcBlk, dstRep, srcRep});     \
  }
#define AICSIM_UNARY(name) AICSIM_UNARY_AS(name, #name, AscendC::lowering::kType<T>)
#define AICSIM_CONVERSION(name) AICSIM_UNARY_AS(vconv_##name, "vconv_" #name)
#define AICSIM_ROUNDINGS(name) \
  AICSIM_CONVERSION(name##r)   \
  AICSIM_CONVERSION(name##a)   \
  AICSIM_CONVERSION(name##f)   \
  AICSIM_CONVERSION(name##c)   \
  AICSIM_CONVERSION(name##z)
AICSIM_UNARY(vexp)
AICSIM_UNARY(vln)
AICSIM_UNARY(vabs)
AICSIM_UNARY(vsqrt)
AICSIM_UNARY(vrsqrt)
AICSIM_UNARY(vrec)
AICSIM_UNARY(vrelu)
AICSIM_UNARY(vnot)
AICSIM_UNARY(vcopy)
AICSIM_CONVERSION(f322f16)
AICSIM_CONVERSION(f322f16o)
AICSIM_CONVERSION(f162f32)
AICSIM_CONVERSION(bf162f32)
AICSIM_CONVERSION(f162s8)
AICSIM_CONVERSION(f162u8)
AICSIM_CONVERSION(s82f16)
AICSIM_CONVERSION(u82f16)
AICSIM_CONVERSION(s162f16)
AICSIM_CONVERSION(s162f32)
AICSIM_CONVERSION(s322f32)
AICSIM_CONVERSION(s322s16)
AICSIM_CONVERSION(s322s64)
AICSIM_CONVERSION(s642s32)
AICSIM_CONVERSION(deq)
AICSIM_ROUNDINGS(f322f16)
AICSIM_ROUNDINGS(f322bf16)
AICSIM_ROUNDINGS(f322f32)
AICSIM_ROUNDINGS(f322s32)
AICSIM_ROUNDINGS(f162s8)
AICSIM_ROUNDINGS(f162s32)
#undef AICSIM_ROUNDINGS
#undef AICSIM_CONVERSION
#undef AICSIM_UNARY
#undef AICSIM_UNARY_AS

#define AICSIM_WITH_SCALAR(name)                                                                 \
  template <class T, class U>                                                                    \
  void name(T* dst, const U* src, AscendC::lowering::Given<U> scalar, uint8_t repeat,            \
            uint16_t dstBlk, uint16_t srcBlk, uint16_t dstRep, uint16_t srcRep, AICSIM_SITE) {   \
    aicsim::ascendc::issue(                                                                      \
        site, {#name, AscendC::lowering::kType<U>, AscendC::lowering::kType<T>},                 \
        {dst, src, AscendC::lowering::bits_of(scalar), repeat, dstBlk, srcBlk, dstRep, srcRep}); \
  }
AICSIM_WITH_SCALAR(vadds)
AICSIM_WITH_SCALAR(vmuls)
AICSIM_WITH_SCALAR(vmaxs)
AICSIM_WITH_SCALAR(vmins)
AICSIM_WITH_SCALAR(vlrelu)
AICSIM_WITH_SCALAR(vaxpy)
#undef AICSIM_WITH_SCALAR

#define AICSIM_REDUCTION(name)                                                      \
  template <class T>                                                                \
  void name(T* dst, const T* src, uint8_t repeat, uint16_t dstRep, uint16_t srcBlk, \
            uint16_t srcRep, AICSIM_SITE) {                                         \
    aicsim::ascendc::issue(site, {#name, AscendC::lowering::kType<T>},              \
                           {dst, src, repeat, dstRep, srcBlk, srcRep});             \
  }
#define AICSIM_REDUCTION_WITH_MODE(name)                                            \
  AICSIM_REDUCTION(name)                                                            \
  template <class T>                                                                \
  void name(T* dst, const T* src, uint8_t repeat, uint16_t dstRep, uint16_t srcBlk, \
            uint16_t srcRep, int mode, AICSIM_SITE) {                               \
    aicsim::ascendc::issue(site, {#name, AscendC::lowering::kType<T>},              \
                           {dst, src, repeat, dstRep, srcBlk, srcRep, mode});       \
  }
AICSIM_REDUCTION_WITH_MODE(vcadd)
AICSIM_REDUCTION_WITH_MODE(vcmax)
AICSIM_REDUCTION_WITH_MODE(vcmin)
AICSIM_REDUCTION(vcgadd)
AICSIM_REDUCTION(vcgmax)
AICSIM_REDUCTION(vcgmin)
AICSIM_REDUCTION(vcpadd)
#undef AICSIM_REDUCTION_WITH_MODE
#undef AICSIM_REDUCTION

template <class T>
void vector_dup(T* dst, AscendC::lowering::Given<T> scalar, uint8_t repeat, uint16_t dstBlk,
                uint16_t /*srcBlk*/, uint16_t dstRep, uint16_t /*srcRep*/, AICSIM_SITE) {
  aicsim::ascendc::issue(site, {"vector_dup", AscendC::lowering::kType<T>},
                         {dst, AscendC::lowering::bits_of(scalar), repeat, dstBlk, dstRep});
}
template <class T>
void vbrcb(T* dst, const T* src, uint16_t dstBlk, uint16_t dstRep, uint8_t repeat, AICSIM_SITE) {
  aicsim::ascendc::issue(site, {"vbrcb", AscendC::lowering::kType<T>},
                         {dst, src, dstBlk, dstRep, repeat});
}
template <class T>
void vtranspose(T* dst, const T* src, AICSIM_SITE) {
  aicsim::ascendc::issue(site, {"vtranspose", AscendC::lowering::kType<T>}, {dst, src});
}

enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };

inline void set_va_reg_sb(ub_addr8_t va, const uint64_t blocks[8], AICSIM_SITE) {
  AscendC::lowering::set_block_addresses(site, va, blocks);
}
#define AICSIM_SCATTER(name)                                                           \
  inline void name(ub_addr8_t dst, ub_addr8_t src, uint8_t repeat, uint16_t dstStride, \
                   uint16_t srcStride, AICSIM_SITE) {                                  \
    aicsim::ascendc::issue(site, #name, {dst, src, repeat, dstStride, srcStride});     \
  }
AICSIM_SCATTER(scatter_vnchwconv_b16)
AICSIM_SCATTER(scatter_vnchwconv_b32)
#undef AICSIM_SCATTER

// The cube.

#define AICSIM_ND_TO_NZ(name)                                                                     \
  inline void name(void* dst, const void* src, uint8_t /*sid*/, uint16_t matrices, uint16_t rows, \
                   uint16_t columns, uint16_t srcMatrix, uint16_t srcRow, uint16_t dstC0,         \
                   uint16_t dstRow, uint16_t dstMatrix, AICSIM_SITE) {                            \
    aicsim::ascendc::issue(                                                                       \
        site, #name,                                                                              \
        {dst, src, matrices, rows, columns, srcMatrix, srcRow, dstC0, dstRow, dstMatrix});        \
  }
AICSIM_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b8)
AICSIM_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b16)
AICSIM_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b32s)
#undef AICSIM_ND_TO_NZ

#define AICSIM_LOAD(name)                                                                          \
  inline void name(void* dst, const void* src, uint16_t index, uint8_t repeat, uint16_t srcStride, \
                   uint16_t dstGap, uint8_t /*sid*/, bool transposes, int descends, AICSIM_SITE) { \
    aicsim::ascendc::issue(site, #name,                                                            \
                           {dst, src, index, repeat, srcStride, dstGap, descends, transposes});    \
  }
AICSIM_LOAD(load_cbuf_to_ca)
AICSIM_LOAD(load_cbuf_to_cb)
#undef AICSIM_LOAD

template <class C, class A>
void mad(C* c, const A* a, const A* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unitFlag,
         bool alignsK, bool startsFromBias, bool startsFromZero, AICSIM_SITE) {
  aicsim::ascendc::issue(site, {"mad", AscendC::lowering::kType<A>},
                         {c, a, b, m, k, n, startsFromZero, startsFromBias, 0, unitFlag, alignsK});
}

template <class T, class U>
void copy_matrix_cc_to_gm(T* dst, const U* src, uint8_t /*sid*/, uint16_t n, uint16_t m,
                          uint32_t dstStride, uint16_t srcStride, uint8_t unitFlag,
                          QuantMode_t mode, uint8_t relu, bool splits, bool makesRows,
                          AICSIM_SITE) {
  AscendC::DataCopyCO12DstParams copy(n, m, dstStride, srcStride, mode, relu, splits, makesRows);
  copy.unitFlag = unitFlag;
  AscendC::lowering::drain_results(site, AscendC::lowering::kType<T>, AscendC::lowering::kType<U>,
                                   dst, src, copy);
}
