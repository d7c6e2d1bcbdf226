#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "configs/text_file.h"
#include "isa/support/input_error.h"

namespace aicsim::configs {
namespace {

TEST(TextFile, AnyShortRunOfTheBytesThatMarkAnEncodingIsTextOrIsRefused) {
  constexpr std::string_view kBytes("a\n\r\0\xFF\xFE\x1A", 7);
  int refused = 0;
  for (size_t number = 0; number < 20'000; ++number) {
    std::string bytes;
    for (size_t rest = number; rest > 0; rest = (rest - 1) / kBytes.size()) {
      bytes += kBytes[(rest - 1) % kBytes.size()];
    }
    try {
      ASSERT_EQ(decode_text(bytes, "file").find('\0'), std::string::npos);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace aicsim::configs
