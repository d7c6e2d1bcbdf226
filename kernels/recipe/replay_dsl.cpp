#include <map>

#include "kernels/dsl/cube.h"
#include "kernels/dsl/functions.h"
#include "kernels/recipe/replay.h"

namespace aicsim::kernels::recipe {
namespace {

using dsl::Tensor;
using dsl::Where;

template <typename... Arguments>
using CallsByName = std::map<std::string_view, Tensor (*)(Arguments..., const Where&)>;

class DslReplayer {
 public:
  DslReplayer(const Step& step, const std::vector<Tensor>& earlier)
      : step_(step), at_(step.where), earlier_(earlier) {}

  Tensor run() const {
    static const CallsByName<const Tensor&> kUnary{
        {"vabs", dsl::vabs},   {"vexp", dsl::vexp},        {"vlog", dsl::vlog},
        {"vsqrt", dsl::vsqrt}, {"vrelu", dsl::vrelu},      {"vnot", dsl::vnot},
        {"ceil", dsl::ceil},   {"floor", dsl::floor},      {"trunc", dsl::trunc},
        {"round", dsl::round}, {"vtanh", dsl::vtanh},      {"round_half_up", dsl::round_half_up},
        {"verf", dsl::verf},   {"vsigmoid", dsl::vsigmoid}};
    static const CallsByName<const Tensor&, const Tensor&> kBinary{
        {"vadd", dsl::vadd}, {"vsub", dsl::vsub}, {"vmul", dsl::vmul}, {"vdiv", dsl::vdiv},
        {"vmod", dsl::vmod}, {"vmax", dsl::vmax}, {"vmin", dsl::vmin}, {"vand", dsl::vand},
        {"vor", dsl::vor},   {"vpow", dsl::vpow}};
    static const CallsByName<const Tensor&, double> kWithScalar{{"vadds", dsl::vadds},
                                                                {"vmuls", dsl::vmuls},
                                                                {"vmaxs", dsl::vmaxs},
                                                                {"vmins", dsl::vmins},
                                                                {"vlrelu", dsl::vlrelu}};
    static const CallsByName<const Tensor&, const dsl::Axes&, bool> kReductions{
        {"reduce_sum", dsl::reduce_sum},   {"reduce_prod", dsl::reduce_prod},
        {"reduce_mean", dsl::reduce_mean}, {"reduce_max", dsl::reduce_max},
        {"reduce_min", dsl::reduce_min},   {"reduce_all", dsl::reduce_all},
        {"reduce_any", dsl::reduce_any}};

    const std::string& verb = step_.verb;
    if (kUnary.contains(verb)) return kUnary.at(verb)(tensor(0), at_);
    if (kBinary.contains(verb)) return kBinary.at(verb)(tensor(0), tensor(1), at_);
    if (kWithScalar.contains(verb)) return kWithScalar.at(verb)(tensor(0), step_.number(1), at_);
    if (kReductions.contains(verb)) {
      return kReductions.at(verb)(tensor(0), step_.integers(1), step_.flag(2), at_);
    }
    return run_other(verb);
  }

 private:
  bool is_tensor(size_t index) const { return step_.word(index).starts_with('%'); }

  const Tensor& tensor(size_t index) const {
    if (!is_tensor(index)) step_.refuse(step_.verb + " takes a tensor, not " + step_.word(index));
    return earlier_.at(static_cast<size_t>(step_.to_integer(step_.word(index).substr(1))));
  }

  std::optional<Tensor> optional_tensor(size_t index) const {
    return is_tensor(index) ? std::optional(tensor(index)) : std::nullopt;
  }

  dsl::TensorOrScalar either(size_t index) const {
    return is_tensor(index) ? dsl::TensorOrScalar(tensor(index)) : step_.number(index);
  }

  template <size_t kCount>
  std::array<int64_t, kCount> several(size_t index) const {
    const std::vector<int64_t> given = step_.integers(index);
    if (given.size() != kCount) step_.refuse(step_.verb + " cannot take " + to_string(given));
    std::array<int64_t, kCount> values{};
    std::copy(given.begin(), given.end(), values.begin());
    return values;
  }

  Tensor run_other(const std::string& verb) const {
    constexpr auto kPrecise = dsl::ImplMode::HighPrecision;
    if (verb == "placeholder") {
      return dsl::placeholder(step_.integers(0), step_.dtype(1), step_.word(2), at_);
    }
    if (verb == "constant") {
      return dsl::broadcast(step_.number(0), step_.integers(1), step_.dtype(2), at_);
    }
    if (verb == "iota") return dsl::iota(step_.integers(0), step_.integer(1), at_);
    if (verb == "broadcast") return dsl::broadcast(tensor(0), step_.integers(1), at_);
    if (verb == "cast_to") return dsl::cast_to(tensor(0), step_.dtype(1), at_);
    if (verb == "vrec") return dsl::vrec(tensor(0), kPrecise, at_);
    if (verb == "vrsqrt") return dsl::vrsqrt(tensor(0), kPrecise, at_);
    if (verb == "vlogic") return dsl::vlogic(tensor(0), optional_tensor(1), step_.word(2), at_);
    if (verb == "vcmp") return dsl::vcmp(tensor(0), either(1), step_.word(2), at_);
    if (verb == "vsel") return dsl::vsel(tensor(0), either(1), either(2), at_);
    if (verb == "vcmpsel") {
      return dsl::vcmpsel(tensor(0), either(1), step_.word(2), either(3), either(4), at_);
    }
    if (verb == "matmul") {
      return dsl::matmul(tensor(0), tensor(1),
                         {.trans_a = step_.flag(4),
                          .trans_b = step_.flag(5),
                          .format_a = step_.format(6),
                          .format_b = step_.format(7),
                          .format_out = step_.format(8),
                          .bias = optional_tensor(2),
                          .dst_dtype = step_.dtype(3)},
                         at_);
    }
    if (verb != "conv") step_.refuse("the DSL has no call '" + verb + "'");
    return dsl::conv(tensor(0), tensor(1),
                     {.kernel = several<2>(4),
                      .strides = several<2>(5),
                      .dilations = several<2>(6),
                      .pads = several<4>(7),
                      .bias = optional_tensor(2),
                      .dst_dtype = step_.dtype(3)},
                     at_);
  }

  const Step& step_;
  const Where& at_;
  const std::vector<Tensor>& earlier_;
};

}  // namespace

dsl::Tensor replay_dsl(const Step& step, const std::vector<dsl::Tensor>& earlier) {
  return DslReplayer(step, earlier).run();
}

}  // namespace aicsim::kernels::recipe
