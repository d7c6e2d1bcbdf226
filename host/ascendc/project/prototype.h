// A project's declaration of an operator as aicsim's, and a call of it as the project sees one.
#pragma once

#include "host/ascendc/project/project.h"

namespace aicsim::host::ascend_c {

// Throws InputError.
kernels::Operator make_operator(const std::shared_ptr<const ProjectOperator>& declared);

// The tensors of a call that fall under one declared input: none if it is absent.
std::vector<std::string> tensors_of(const ::ops::OpParamDef& input, const kernels::OpCall& call);

// Likewise for an output. A DYNAMIC one has the members that the call names, or else as many as the
// first DYNAMIC input.
std::vector<std::string> tensors_of_output(const ProjectOperator& op, size_t index,
                                           const kernels::OpCall& call);

// Whether it updates the input of the same name.
bool is_in_place(const ::ops::OpDef& definition, const ::ops::OpParamDef& output);

// What DTYPE_* says of an optional input that the call lacks: its type in the form that is called.
DType type_of_absent_input(const ProjectOperator& op, size_t index, const kernels::OpCall& call);

// Throws KeyError, or InputError if the project's own function fails.
std::vector<kernels::TensorDesc> infer_outputs(const ProjectOperator& op,
                                               const kernels::OpCall& call);

void describe_call(const ProjectOperator& op, const kernels::OpCall& call,
                   const std::vector<kernels::TensorDesc>& outputs,
                   gert::ExtendedKernelContext& context);

}  // namespace aicsim::host::ascend_c
