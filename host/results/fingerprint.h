// Tells whether a file still has the content that aicsim gave it. Manifests store the result, so it
// must not change.
#pragma once

#include <cstdint>
#include <filesystem>
#include <streambuf>
#include <string>
#include <string_view>

namespace aicsim::host {

// Takes the fingerprint of what is written to it, and passes that on to `next` if there is one.
class FingerprintBuffer final : public std::streambuf {
 public:
  explicit FingerprintBuffer(std::streambuf* next = nullptr) : next_(next) {}

  std::string fingerprint() const;

 private:
  std::streamsize xsputn(const char* text, std::streamsize count) override;
  int_type overflow(int_type letter) override;
  void add(std::string_view text);

  std::streambuf* next_;
  uint64_t bytes_ = 0;
  uint64_t hash_ = 0;    // of the whole pieces
  std::string partial_;  // the rest
};

// Of the content, so that a copied folder is still recognised. Empty if it is not a plain file.
std::string fingerprint(const std::filesystem::path& file);

}  // namespace aicsim::host
