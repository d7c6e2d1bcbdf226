// Einstein sums as transposes, sums and batched matrix products, taken from the left.
#include <algorithm>

#include "host/import/lowering/algebra.h"
#include "isa/support/names.h"

namespace aicsim::host::importer {
namespace {

// A letter for each axis. Those of an ellipsis are digits, 0 for the last.
struct Term {
  Value value;
  std::string labels;
};

bool has_label(const std::string& labels, char label) {
  return labels.find(label) != std::string::npos;
}

std::string spelt_out(std::string labels, int64_t ellipsis_axes) {
  const size_t dots = labels.find("...");
  if (dots == std::string::npos) return labels;
  std::string digits;
  for (int64_t axis = ellipsis_axes; axis-- > 0;) digits += static_cast<char>('0' + axis);
  return labels.replace(dots, 3, digits);
}

Value in_order(const Term& term, const std::string& labels) {
  Ints order;
  for (const char label : labels) {
    if (!has_label(term.labels, label)) refuse("no operand has the output's axis '{}'", label);
    order.push_back(static_cast<int64_t>(term.labels.find(label)));
  }
  return transpose(term.value, order);
}

Term with_diagonals_taken(Term term) {
  for (size_t first = 0; first < term.labels.size(); ++first) {
    const char label = term.labels[first];
    const size_t second = term.labels.find(label, first + 1);
    if (second == std::string::npos) continue;
    const Value square = move_axis(move_axis(term.value, static_cast<int64_t>(second), -1),
                                   static_cast<int64_t>(first), -1);
    const int64_t size = square.extent(-1);
    if (square.extent(-2) != size) refuse("the axes '{}' of one operand differ", label);
    const Shape flat = joined(part_of(square.shape(), 0, square.rank() - 2), {size * size});
    term.labels.erase(second, 1).erase(first, 1).push_back(label);
    return with_diagonals_taken(
        {slice(reshape(square, flat), -1, {0, size, size + 1}), term.labels});
  }
  return term;
}

Term summed_but_for(const Term& term, const std::string& needed) {
  Ints axes;
  std::string left;
  for (int64_t axis = 0; axis < std::ssize(term.labels); ++axis) {
    if (has_label(needed, term.labels[axis])) {
      left += term.labels[axis];
    } else {
      axes.push_back(axis);
    }
  }
  return {reduce("ReduceSum", term.value, axes, false), left};
}

Term contracted(const Term& a, const Term& b, const std::string& needed) {
  std::string batch;
  std::string rows;
  std::string depth;
  std::string columns;
  for (const char label : a.labels) {
    std::string& shared = has_label(needed, label) ? batch : depth;
    (has_label(b.labels, label) ? shared : rows) += label;
  }
  for (const char label : b.labels) {
    if (!has_label(a.labels, label)) columns += label;
  }
  const Value left = in_order(a, batch + rows + depth);
  const Value right = in_order(b, batch + columns + depth);
  const int64_t first = std::ssize(batch);
  const auto as_matrices = [&](const Value& x, const std::string& kept) {
    const int64_t end = first + std::ssize(kept);
    return reshape(x,
                   joined(part_of(x.shape(), 0, first), {span_of(x, first, end), span_of(x, end)}));
  };
  const Value x1 = as_matrices(left, rows);
  const Value x2 = as_matrices(right, columns);
  const Value y =
      depth.empty() ? x1 * move_axis(x2, -1, -2) : matmul(x1, x2, {.transpose_b = true});
  const Shape own = joined(part_of(left.shape(), first, first + std::ssize(rows)),
                           part_of(right.shape(), first, first + std::ssize(columns)));
  return {reshape(y, joined(part_of(y.shape(), 0, first), own)), batch + rows + columns};
}

// The ellipsis, and then the letters that stand once, in their order.
std::string implicit_result(const std::string& operands) {
  std::string result;
  for (const char label : operands) {
    if (is_word_letter(label) && std::ranges::count(operands, label) == 1) result += label;
  }
  std::ranges::sort(result);
  return "..." + result;
}

}  // namespace

Value einsum(const std::string& equation, const Values& operands) {
  std::string text = equation;
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::string sources = text.substr(0, arrow);
  if (std::ranges::count(sources, ',') + 1 != std::ssize(operands)) {
    refuse("the equation '{}' is not for {} operands", equation, operands.size());
  }
  std::vector<Term> terms;
  int64_t ellipsis_axes = 0;
  size_t start = 0;
  for (const Value& operand : operands) {
    const std::string given = sources.substr(start, sources.find(',', start) - start);
    start += given.size() + 1;
    const int64_t unnamed = operand.rank() - std::ssize(spelt_out(given, 0));
    const std::string labels = spelt_out(given, unnamed);
    if (std::ssize(labels) != operand.rank() || has_label(labels, '.')) {
      refuse("'{}' does not name the axes of {}", given, to_string(operand.shape()));
    }
    ellipsis_axes = std::max(ellipsis_axes, unnamed);
    terms.push_back(with_diagonals_taken({operand, labels}));
  }
  const std::string result =
      spelt_out(arrow == std::string::npos ? implicit_result(sources) : text.substr(arrow + 2),
                ellipsis_axes);

  Term total = terms.front();
  for (size_t i = 1; i < terms.size(); ++i) {
    std::string needed = result;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].labels;
    total = contracted(summed_but_for(total, needed + terms[i].labels),
                       summed_but_for(terms[i], needed + total.labels), needed);
  }
  return in_order(summed_but_for(total, result), result);
}

}  // namespace aicsim::host::importer
