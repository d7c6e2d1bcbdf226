// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <iosfwd>

#include "host/tensors/tensor_file.h"

namespace aicsim::host {

// Leaves the stream at its start.
bool has_npy_magic(std::istream& stream);

// Throws InputError.
StoredTensor read_npy_header(std::istream& stream);

// NumPy has no bfloat16, which is therefore saved as float32.
void write_npy(const TensorView& tensor, std::ostream& out);

}  // namespace aicsim::host
