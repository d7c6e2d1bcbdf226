#include "host/results/output_folder.h"

#include <gtest/gtest.h>

#include <map>

#include "isa/support/input_error.h"
#include "tests/host/scratch_folder.h"

namespace aicsim::host {
namespace {

size_t publish(const std::filesystem::path& folder,
               const std::map<std::string, std::string>& files) {
  OutputFolder out(folder);
  for (const auto& [name, text] : files) out.stage(name, text);
  return out.commit([](const std::string&) { return true; }).size();
}

TEST(OutputFolder, RemovesOnlyItsOwnUneditedFiles) {
  const ScratchFolder folder;
  publish(folder.path(), {{"a/stale", "1"}, {"b/stale", "2"}, {"edited", "3"}, {"z", "4"}});
  folder.write("b/theirs", "5");
  folder.write("edited", "6");
  EXPECT_EQ(publish(folder.path(), {{"z", "7"}}), 0);
  EXPECT_FALSE(folder.has("a"));
  EXPECT_FALSE(folder.has("b/stale"));
  EXPECT_EQ(folder.read("b/theirs") + folder.read("edited") + folder.read("z"), "567");
}

TEST(OutputFolder, SetsAsideWhatIsInTheWay) {
  const ScratchFolder folder;
  folder.write("f", "theirs");
  EXPECT_EQ(publish(folder.path(), {{"f", "ours"}}), 1);
  folder.write("f", "edited");
  EXPECT_EQ(publish(folder.path(), {{"f", "again"}}), 1);
  EXPECT_EQ(folder.read("f.bak"), "theirs");
  EXPECT_EQ(folder.read("f.bak2"), "edited");
  EXPECT_EQ(folder.read("f"), "again");
}

TEST(OutputFolder, ChangesNothingIfAWriteFails) {
  const ScratchFolder folder;
  publish(folder.path(), {{"a", "old"}});
  {
    OutputFolder out(folder.path());
    out.stage("a", "new");
    EXPECT_THROW(out.stage("b", [](std::ostream& stream) { stream.setstate(std::ios::badbit); }),
                 InputError);
  }
  EXPECT_EQ(folder.read("a"), "old");
  EXPECT_FALSE(folder.has(".aicsim-staging"));
}

TEST(OutputFolder, IgnoresAManifestThatPointsOutside) {
  const ScratchFolder folder;
  publish(folder.path() / "out", {{"f", "same"}});
  folder.write("f", "same");
  std::string manifest = folder.read("out/.aicsim-files");
  folder.write("out/.aicsim-files", manifest.replace(manifest.find(" f"), 2, " ../f"));
  publish(folder.path() / "out", {{"g", ""}});
  EXPECT_TRUE(folder.has("f"));
}

}  // namespace
}  // namespace aicsim::host
