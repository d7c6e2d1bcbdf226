#include "host/results/analysis.h"

#include <gmock/gmock.h>

#include "host/results/summary.h"
#include "traces/coverage.h"

namespace aicsim::host {
namespace {

Job planted_job() { return load_job(AICSIM_SOURCE_DIR "/tests/end_to_end/planted.yaml"); }

TEST(Analysis, IsTheSameWhenTheRecordsPassTheirLimit) {
  const host::Run whole = run_job(planted_job(), {.timing_only = true});
  const int slowest = traces::slowest_cores(analyse(whole).view).front();
  ASSERT_NE(slowest, 0);

  const RunOptions options{.timing_only = true,
                           .retention = {whole.recorder->records_seen(slowest) + 100}};
  host::Run limited = run_job(planted_job(), options);
  EXPECT_EQ(analyse(limited).path.parts[traces::Cause::Unexplained], limited.totals.cycles);
  recover_dropped_cores(limited, options, {});
  EXPECT_EQ(limited.recorder->records_kept(0), 0);
  EXPECT_EQ(summary_json(limited, analyse(limited), {}, {}),
            summary_json(whole, analyse(whole), {}, {}));
}

TEST(Analysis, ExplainsNothingWithoutRecords) {
  const host::Run run = run_job(planted_job(), {.timing_only = true, .trace = false});
  EXPECT_EQ(analyse(run).path.parts[traces::Cause::Unexplained], run.totals.cycles);
}

}  // namespace
}  // namespace aicsim::host
