#include "sim/checkers/sync_audit.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace aicsim::sim {

bool SyncAudit::ask_if_implied(const cores::Context& core, uint32_t pc) {
  if (!core.task->kernel->is_implied(pc)) return false;
  if (pc >= implied_.size()) implied_.resize(pc + 1);
  implied_[pc] = 1;
  return true;
}

SyncAudit::Site SyncAudit::site_of(const cores::Context& core, const cores::Culprit& who) {
  const uint32_t pc = who.instruction->pc;
  if (pc >= site_at_.size()) site_at_.resize(pc + 1, kNoSite);
  if (site_at_[pc] == kNoSite && sites_.size() < kMostSites) {
    site_at_[pc] = static_cast<Site>(sites_.size());
    sites_.push_back({.group = site_at_[pc],
                      .place = core.finding("needless_sync", traces::Severity::Advice, who, "",
                                            core.task->start)});
  }
  ++sites_[site_at_[pc]].executions;
  return site_at_[pc];
}

SyncAudit::Site SyncAudit::first_in_group(Site site) const {
  while (sites_[site].group != site) site = sites_[site].group;
  return site;
}

void SyncAudit::pair(Site set, Site wait) {
  const Site one = first_in_group(set);
  const Site other = first_in_group(wait);
  sites_[set].group = sites_[wait].group = sites_[one].group = sites_[other].group =
      std::min(one, other);
}

void SyncAudit::credit(Route route) {
  for (; route != 0; route >>= kSiteBits) sites_[route % kMostSites].has_credit = true;
}

void SyncAudit::report(cores::Task& task) {
  for (uint32_t pc = 0; pc < site_at_.size(); ++pc) {
    if (task.kernel->is_implied(pc)) sites_[site_at_[pc]].has_credit = true;
  }
  const auto count = static_cast<Site>(sites_.size());
  for (Site site = 0; site < count; ++site) {
    sites_[first_in_group(site)].has_credit |= sites_[site].has_credit;
  }
  for (Site site = 0; site < count; ++site) {
    const Entry& entry = sites_[site];
    if (entry.group != site || entry.has_credit) continue;
    traces::Finding advice = entry.place;
    advice.count = entry.executions;
    advice.message += "in this run it orders nothing that is not ordered without it, so it can go";
    const char* joint = ", with its flags at line ";
    for (Site other = site + 1; other < count; ++other) {
      if (first_in_group(other) != site) continue;
      advice.message +=
          fmt::format("{}{}", std::exchange(joint, ", "), sites_[other].place.source.line);
      advice.other_source = sites_[other].place.source;
    }
    task.findings.add(std::move(advice));
  }
}

}  // namespace aicsim::sim
