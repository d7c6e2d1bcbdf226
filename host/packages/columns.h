// Makes an operator accept what its information files list, and no more.
#pragma once

#include <map>
#include <string>

#include "host/packages/op_info.h"

namespace aicsim::host::packages {

// One operator's information, by the chip or family of chips that its folder names. Never empty.
using InfoByChip = std::map<std::string, OpInfo>;

// Gives `op` the inputs, outputs and attributes that it lacks, and its inputs the listed types.
// Throws InputError if its prototype has other tensors.
void declare_from_info(const InfoByChip& infos, kernels::Operator& op);

// From now on a call must match a column: of the file that is nearest to the chip in name, or of
// any if none is near.
void restrict_to_columns(const InfoByChip& infos, kernels::Operator& op);

// The call as an implementation expects it: an input that names no format has that of a column.
kernels::OpCall with_listed_formats(const InfoByChip& infos, const kernels::Operator& op,
                                    kernels::OpCall call);

// Outputs that were only guessed, with the types of a column that matches the inputs.
std::vector<kernels::TensorDesc> with_listed_dtypes(const InfoByChip& infos,
                                                    const kernels::Operator& op,
                                                    const kernels::OpCall& call,
                                                    std::vector<kernels::TensorDesc> outputs);

}  // namespace aicsim::host::packages
