// Operators that are too small for a folder each, and the kernels of the AI CPU.
#pragma once

#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

// Adds the families below to the operators that have folders, and completes them all.
void add_families(std::vector<Operator>& all);

void add_elementary_functions(std::vector<Operator>& all);
void add_activations(std::vector<Operator>& all);
void add_logic_and_division(std::vector<Operator>& all);
void add_copies_and_folds(std::vector<Operator>& all);
// On the AI CPU alone.
void add_scatters(std::vector<Operator>& all);
void add_searches(std::vector<Operator>& all);
void add_detection(std::vector<Operator>& all);

// Give operators of the AI Cores a kernel on the AI CPU too, for float64 and the other types that
// an AI Core lacks.
void attach_cpu_elementwise(std::vector<Operator>& all);
void attach_cpu_reductions(std::vector<Operator>& all);
// Lets operators take the vendor's attributes that change nothing, at the values where that is so.
void attach_idle_attributes(std::vector<Operator>& all);

Operator& operator_called(std::vector<Operator>& all, std::string_view name);

}  // namespace aicsim::kernels::ops
