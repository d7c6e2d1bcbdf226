#include "host/results/report_page.h"

#include <algorithm>

#include "configs/text_file.h"
#include "host/packages/lookup.h"
#include "host/python/python_operator.h"
#include "host/results/summary.h"
#include "traces/embedded_file.h"
#include "traces/page/page.h"
#include "traces/page/timeline_data.h"

namespace aicsim::host {

std::span<const traces::EmbeddedFile> operator_sources();

namespace {

// Only the operators' sources, the job's own files and Python that was run go into a page.
std::optional<std::string> source_text(const Job& job, const std::string& file) {
  for (const traces::EmbeddedFile& source : operator_sources()) {
    if (source.name == file) return std::string(source.text);
  }
  const auto deployed = packages::deployed_source(job.op, file);
  if (file.empty() || (!deployed && !job.reads(file) && !is_python_kernel_source(file))) {
    return std::nullopt;
  }
  try {
    return configs::read_text_file(deployed.value_or(file));
  } catch (const InputError&) {
    return std::nullopt;  // it has gone since the run began
  }
}

}  // namespace

void write_report_page(const Run& run, const Analysis& analysis, const traces::Coverage& coverage,
                       std::string summary, std::ostream& out, const std::string& title) {
  using Kind = traces::PageBlock::Kind;
  traces::TimelineData data = traces::make_timeline_data(
      analysis.view, analysis.tally, analysis.path, coverage,
      [&](const std::string& file) { return source_text(run.job, file); });
  traces::Page page{.title = title.empty() ? describe_run(run) : title,
                    .module = "report.js",
                    .styles = {"report.css"}};
  page.blocks.push_back({"summary", Kind::Json, std::move(summary)});
  page.blocks.push_back({"timeline", Kind::Json, std::move(data.json)});
  page.blocks.push_back({"records", Kind::Bytes, std::move(data.bytes)});
  traces::write_page(page, out);
}

}  // namespace aicsim::host
