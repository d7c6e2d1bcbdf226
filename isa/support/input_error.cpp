#include "isa/support/input_error.h"

namespace aicsim {

std::string Place::to_string() const {
  std::string text = file;
  if (line > 0) text += ":" + std::to_string(line);
  if (line > 0 && column > 0) text += ":" + std::to_string(column);
  return text;
}

InputError::InputError(Place place, std::string cause)
    : std::runtime_error(place.file.empty() ? cause : place.to_string() + ": " + cause),
      place_(std::move(place)),
      cause_(std::move(cause)) {}

}  // namespace aicsim
