#include "kernels/ops/trans_data/trans_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace aicsim::kernels::ops {
namespace {

constexpr int64_t kMostC0 = 256;

bool has_blocks(Format format) {
  return format == Format::NC1HWC0 || format == Format::NDC1HWC0 || format == Format::FractalZ ||
         format == Format::FractalNZ;
}

// The axes that a format's tensor has before blocking; 0 for any number.
size_t unblocked_rank(Format format) {
  if (format == Format::ND || format == Format::FractalNZ) return 0;
  return format == Format::NDC1HWC0 ? 5 : 4;
}

Format source_format(const OpCall& call) {
  const Format named = parse_format(call.attr<std::string>("src_format")).value_or(Format::ND);
  const Format own = call.input("x").format.value_or(Format::ND);
  if (call.defaulted_attrs.contains("src_format")) return own;
  if (own != Format::ND && own != named) {
    throw KeyError("attrs.src_format", fmt::format("src_format is {}, but x's format is {}",
                                                   name_of(named), name_of(own)));
  }
  return named;
}

int64_t usual_c0(Format format, DType dtype) {
  if (bytes_of(dtype) == 1) return 32;
  const bool feeds_cube = format == Format::FractalZ || format == Format::FractalNZ;
  return feeds_cube && dtype == DType::Float32 ? 8 : 16;
}

// The shape of a blocked x, if it has no padding.
Shape unblocked_shape(const Shape& x, Format format) {
  if (format == Format::FractalZ) {
    throw KeyError("attrs", "TransData from FRACTAL_Z needs the attribute 'origin_shape'");
  }
  if (format == Format::NC1HWC0) return {x[0], x[1] * x[4], x[2], x[3]};
  if (format == Format::NDC1HWC0) return {x[0], x[2] * x[5], x[1], x[3], x[4]};
  const auto k1 = x.end() - 4;
  Shape shape(x.begin(), k1);
  shape.insert(shape.end(), {k1[1] * k1[2], k1[0] * k1[3]});
  return shape;
}

void check_stored_rank(const Shape& x, Format format) {
  const size_t rank = format == Format::NC1HWC0 ? 5 : format == Format::NDC1HWC0 ? 6 : 4;
  if (x.size() == rank || (x.size() > rank && format == Format::FractalNZ)) return;
  throw KeyError(
      "inputs.x.shape",
      fmt::format("x's shape is {}, but {} is stored with {}{} axes", to_string(x), name_of(format),
                  format == Format::FractalNZ ? "at least " : "", rank));
}

// Reads `shape`, which is in the order of `plain`, as a logical one for the format `other`. An ND
// matrix is a filter [C, N] to FRACTAL_Z, so that changes `plain`.
Shape logical_shape(Shape shape, Format& plain, Format other, const std::string& key) {
  if (plain == Format::ND && other == Format::NC1HWC0 && !shape.empty() && shape.size() < 4) {
    if (shape.size() == 1) shape.insert(shape.begin(), 1);
    shape.resize(4, 1);
  }
  if (plain == Format::ND && other == Format::FractalZ && shape.size() == 2) {
    shape.insert(shape.begin(), {1, 1});
    plain = Format::HWCN;
  }
  for (const Format format : {plain, other}) {
    const size_t rank = unblocked_rank(format);
    const bool is_matrix = format == Format::FractalNZ;
    if (is_matrix ? shape.size() >= 2 : rank == 0 || shape.size() == rank) continue;
    throw KeyError(key,
                   fmt::format("{} needs {} axes, but the shape is {}", name_of(format),
                               is_matrix ? "at least 2" : std::to_string(rank), to_string(shape)));
  }
  // These two take the axes as they come.
  if (unblocked_rank(other) == 0) plain = Format::ND;
  if (plain == Format::NHWC) return {shape[0], shape[3], shape[1], shape[2]};
  if (plain == Format::HWCN) return {shape[3], shape[2], shape[0], shape[1]};
  return shape;
}

void choose_blocks(const OpCall& call, LayoutChange& change) {
  const TensorDesc& x = call.input("x");
  const auto check_c0 = [](int64_t c0, const std::string& key) {
    if (c0 >= 1 && c0 <= kMostC0 && std::has_single_bit(static_cast<uint64_t>(c0))) return c0;
    throw KeyError(key,
                   fmt::format("C0 is {}, but it must be a power of two up to {}", c0, kMostC0));
  };
  if (has_blocks(change.source.format)) {
    check_stored_rank(x.shape, change.source.format);
    change.source.c0 = check_c0(x.shape.back(), "inputs.x.shape");
  }
  const int64_t c0 = call.attr<int64_t>("c0");
  change.destination.c0 =
      c0 == 0 ? usual_c0(change.destination.format, x.dtype) : check_c0(c0, "attrs.c0");
}

void choose_groups(const OpCall& call, LayoutChange& change) {
  const int64_t groups = call.attr<int64_t>("groups");
  if (groups == 1) return;
  for (movement::Layout* layout : {&change.source, &change.destination}) {
    if (layout->format == Format::FractalZ) layout->groups = groups;
  }
  if (change.source.groups == 1 && change.destination.groups == 1) {
    throw KeyError("attrs.groups", "only FRACTAL_Z has groups");
  }
  if (groups < 1 || change.logical[0] % groups != 0) {
    throw KeyError("attrs.groups", fmt::format("{} filters do not make {} equal groups",
                                               change.logical[0], groups));
  }
}

// Returns y's shape if the call itself gives it.
std::optional<Shape> choose_logical_shape(const OpCall& call, LayoutChange& change) {
  const Shape& x = call.input("x").shape;
  Format& from = change.source.format;
  Format& to = change.destination.format;
  const auto& origin = call.attr<Shape>("origin_shape");
  if (!has_blocks(from)) {
    if (!origin.empty() && origin != x) {
      throw KeyError("attrs.origin_shape",
                     fmt::format("x has no blocks, so origin_shape can only be {}", to_string(x)));
    }
    change.logical = logical_shape(x, from, to, "inputs.x.shape");
    if (from == Format::ND && !has_blocks(to)) to = Format::ND;
    return std::nullopt;
  }
  const std::string key = origin.empty() ? "inputs.x.shape" : "attrs.origin_shape";
  const int64_t most = element_count(x);
  if (std::any_of(origin.begin(), origin.end(), [&](int64_t n) { return n < 1 || n > most; })) {
    throw KeyError(key,
                   fmt::format("x {} cannot hold the shape {}", to_string(x), to_string(origin)));
  }
  if (!origin.empty() && !has_blocks(to)) {
    change.logical = logical_shape(origin, to, from, key);
    return origin;
  }
  change.logical = origin.empty() ? unblocked_shape(x, from) : origin;
  for (const Format format : {from, to}) {
    Format as_given = Format::ND;
    if (logical_shape(change.logical, as_given, format, key) == change.logical) continue;
    throw KeyError(key, fmt::format("{} needs 4 axes, but the shape is {}", name_of(format),
                                    to_string(change.logical)));
  }
  if (from == Format::FractalNZ && !has_blocks(to)) to = Format::ND;
  return std::nullopt;
}

movement::Movement trans_data_movement(const OpCall& call) {
  const LayoutChange change = layout_change(call);
  return {"TransData", change.result.dtype,
          movement::change_layout("x", "y", change.logical, change.source, change.destination)};
}

}  // namespace

LayoutChange layout_change(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  const Format wanted = parse_format(call.attr<std::string>("dst_format")).value_or(Format::ND);
  LayoutChange change{.source = {source_format(call)}, .destination = {wanted}};
  choose_blocks(call, change);
  const std::optional<Shape> given = choose_logical_shape(call, change);
  choose_groups(call, change);
  const Shape stored = movement::stored_shape(change.logical, change.source);
  if (has_blocks(change.source.format) && stored != x.shape) {
    throw KeyError(
        call.attr<Shape>("origin_shape").empty() ? "inputs.x.shape" : "attrs.origin_shape",
        fmt::format("{} stores that tensor as {}, but x's shape is {}",
                    name_of(change.source.format), to_string(stored), to_string(x.shape)));
  }
  change.result = {
      x.dtype, given.value_or(movement::stored_shape(change.logical, change.destination)), wanted};
  if (change.result.shape.size() > kMaxRank) {
    throw KeyError("inputs.x.shape", fmt::format("y would have more than {} axes", kMaxRank));
  }
  return change;
}

Operator make_trans_data() {
  return {
      .name = "TransData",
      .description = "Stores x in another format. Padding is zero",
      .inputs = {{"x", movable_dtypes(), "Its shape is the stored one"}},
      .outputs = {{"y", "Of x's type"}},
      .attrs =
          {{"src_format", AttrType::String, std::string("ND"),
            "If left out, the format that x names", format_names()},
           {"dst_format", AttrType::String, std::nullopt, "The format of y", format_names()},
           {"origin_shape", AttrType::Ints, Shape{},
            "For an x in blocks, its shape without padding: that of y, or [N, C, H, W] if y is "
            "in blocks too. None means that x has no padding"},
           {"c0", AttrType::Int, int64_t{0}, "The last axis of a y in blocks; 0 chooses by type"},
           {"groups", AttrType::Int, int64_t{1},
            "For FRACTAL_Z, the groups of filters, each of which is padded by itself"}},
      .infer = [](const OpCall& call) { return std::vector{layout_change(call).result}; },
      .reference = trans_data_reference,
      .algorithms = {movement_algorithm(trans_data_movement)},
  };
}

}  // namespace aicsim::kernels::ops
