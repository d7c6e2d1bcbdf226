#pragma once

#include "impl/dav_c220/kernel_operator_vec_unary_impl.h"

namespace Common {

using namespace AscendC;

template <typename T>
using WithScalar = void(const LocalTensor<T>&, const LocalTensor<T>&, const T&, const int32_t&);

template <typename T, WithScalar<T>* kApply>
__aicore__ void apply_to_own(GM_ADDR x, GM_ADDR y, T scalar) {
  GlobalTensor<T> from, to;
  from.SetGlobalBuffer(ListTensorDesc((__gm__ void*)x).GetDataPtr<T>(GetBlockIdx()));
  to.SetGlobalBuffer(ListTensorDesc((__gm__ void*)y).GetDataPtr<T>(GetBlockIdx()));
  const LocalTensor<T> values(TPosition::VECCALC, 0, LENGTH);
  DataCopy(values, from, LENGTH);
  PipeBarrier<PIPE_ALL>();
  kApply(values, values, scalar, LENGTH);
  PipeBarrier<PIPE_ALL>();
  DataCopy(to, values, LENGTH);
}

}  // namespace Common
