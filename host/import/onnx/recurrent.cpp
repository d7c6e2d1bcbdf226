// RNN, GRU and LSTM, unrolled. The inputs' share of every step is one product.
#include <algorithm>

#include "host/import/onnx/mappings.h"
#include "isa/support/limits.h"

namespace aicsim::host::importer {
namespace {

// One direction of a layer.
class Recurrence {
 public:
  Recurrence(const Node& node, int64_t direction, int64_t directions)
      : node_(node), direction_(direction), recurrent_(own(2)), size_(recurrent_.extent(1)) {
    activations_ = {"Sigmoid", "Tanh", "Tanh"};
    if (node.type != "LSTM") activations_.pop_back();
    if (node.type == "RNN") activations_ = {"Tanh"};
    if (node.has("activations")) {
      const std::vector<std::string> all = node.texts("activations");
      const int64_t each = std::ssize(activations_);
      if (std::ssize(all) < each * directions) refuse("it needs {} activations", each * directions);
      std::copy_n(all.begin() + each * direction, each, activations_.begin());
    }
    if (node.optional_input(3)) biases_ = split(own(3), 0, Ints(2, recurrent_.extent(0)));
    if (node.optional_input(7)) peepholes_ = split(own(7), 0, Ints(3, size_));
  }

  int64_t size() const { return size_; }

  // For every step at once.
  Value input_share(const Value& x) const { return matmul(x, own(1), {false, true, biases_[0]}); }

  // The state is h, and for an LSTM also c.
  Values next(const Value& share, const Values& state) const {
    if (node_.type == "GRU") return {gated_step(share, state[0])};
    const Value sums = share + matmul(state[0], recurrent_, {false, true, biases_[1]});
    if (node_.type == "RNN") return {gate(0, sums)};
    const Values parts = split(sums, 1, Ints(4, size_));  // input, output, forget, cell
    const auto peeping = [&](size_t i, const Value& cell) {
      return gate(0, peepholes_.empty() ? parts[i] : parts[i] + peepholes_[i] * cell);
    };
    const Value input = peeping(0, state[1]);
    const Value forget = node_.flag("input_forget") ? like(input, 1) - input : peeping(2, state[1]);
    const Value cell = forget * state[1] + input * gate(1, parts[3]);
    return {peeping(1, cell) * emit(activation(2), {cell}), cell};
  }

 private:
  Value own(size_t input) const {
    return squeeze(slice(node_.input(input), 0, {direction_, 1}), {0});
  }

  const std::string& activation(size_t i) const {
    for (const char* name : {"Sigmoid", "Tanh", "Relu", "Softsign", "Softplus"}) {
      if (activations_[i] == name) return activations_[i];
    }
    refuse("the activation {} is not supported", activations_[i]);
  }

  Value gate(size_t i, const Value& sum) const {
    if (!node_.has("clip")) return emit(activation(i), {sum});
    const double limit = node_.real("clip");
    return emit(activation(i), {emit("Clip", {sum}, {{"min", -limit}, {"max", limit}})});
  }

  Value gated_step(const Value& share, const Value& h) const {
    const auto recurrent = [&](const Value& state, Run rows) {
      return matmul(state, slice(recurrent_, 0, rows),
                    {false, true, biases_[1] ? slice(biases_[1], 0, rows) : Value()});
    };
    const Values shares = split(share, 1, {2 * size_, size_});
    const Values gates =
        split(gate(0, shares[0] + recurrent(h, {0, 2 * size_})), 1, {size_, size_});
    const Value& update = gates[0];
    const Value& reset = gates[1];
    const Run last{2 * size_, size_};
    const Value kept =
        node_.flag("linear_before_reset") ? reset * recurrent(h, last) : recurrent(reset * h, last);
    return (like(h, 1) - update) * gate(1, shares[1] + kept) + update * h;
  }

  const Node& node_;
  int64_t direction_;
  Value recurrent_;
  int64_t size_;
  std::vector<std::string> activations_;
  Values biases_{Value(), Value()};
  Values peepholes_;
};

// The outputs of all steps, and then the last state.
Values unroll(const Node& node, const Value& x, int64_t direction, int64_t directions) {
  const Recurrence layer(node, direction, directions);
  Values state;
  for (size_t input = 5; input <= (node.type == "LSTM" ? 6U : 5U); ++input) {
    const Value initial = node.optional_input(input);
    const int64_t axis = node.flag("layout") ? 1 : 0;
    state.push_back(initial ? squeeze(slice(initial, axis, {direction, 1}), {axis})
                            : filled({x.dtype(), {x.extent(1), layer.size()}}, 0));
  }
  limits::kGraphEnds.check(x.extent(0));  // the steps are joined by one node
  const Value shares = layer.input_share(x);
  const bool is_backward = direction == 1 || node.text("direction", "forward") == "reverse";
  Values outputs(static_cast<size_t>(x.extent(0)));
  for (int64_t step = 0; step < x.extent(0); ++step) {
    const int64_t time = is_backward ? x.extent(0) - 1 - step : step;
    Values next = layer.next(squeeze(slice(shares, 0, {time, 1}), {0}), state);
    outputs[time] = next[0];
    if (const Value lengths = node.optional_input(4)) {
      const Value is_live =
          unsqueeze(emit("Greater", {lengths, like(lengths, static_cast<double>(time))}), {1});
      outputs[time] = where(is_live, next[0], like(x, 0));
      for (size_t i = 0; i < next.size(); ++i) next[i] = where(is_live, next[i], state[i]);
    }
    state = std::move(next);
  }
  state.insert(state.begin(), stack(outputs, 0));
  return state;
}

Values recurrent_layer(const Node& node) {
  const bool is_batch_first = node.flag("layout");
  const Value x = is_batch_first ? move_axis(node.input(0), 0, 1) : node.input(0);
  const int64_t directions = node.text("direction", "forward") == "bidirectional" ? 2 : 1;
  const Values first = unroll(node, x, 0, directions);
  const Values second = directions == 2 ? unroll(node, x, 1, directions) : Values();
  Values outputs;
  for (size_t i = 0; i < first.size(); ++i) {
    const Value both = stack(second.empty() ? Values{first[i]} : Values{first[i], second[i]}, -3);
    outputs.push_back(is_batch_first ? move_axis(both, -2, 0) : both);
  }
  return outputs;
}

}  // namespace

void register_onnx_recurrent() {
  const std::string common = "activations clip direction hidden_size layout output_sequence";
  register_rows({
      {"RNN", common, recurrent_layer},
      {"GRU", common + " linear_before_reset", recurrent_layer},
      {"LSTM", common + " input_forget", recurrent_layer},
  });
}

}  // namespace aicsim::host::importer
