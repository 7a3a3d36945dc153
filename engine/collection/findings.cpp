#include "engine/collection/findings.h"

#include <fmt/chrono.h>

#include <unistd.h>
#include <algorithm>

#include "engine/collection/limits.h"
#include "engine/os/access.h"
#include "engine/util/error.h"
#include "engine/util/text.h"

namespace storhfs {

void Findings::set(const std::string& topic, const Directory& under, const std::string& backing_path,
                   const std::vector<std::string>& messages) {
  const std::span kept(messages.begin(), std::min(messages.size(), collection_limits::kMostFindings));
  const Lock lock(mutex_);
  std::erase_if(findings_, [&](const Finding& finding) {
    return finding.topic == topic && std::ranges::count(kept, finding.message) == 0;
  });
  for (const std::string& message : kept) {
    if (std::ranges::count(findings_, message, &Finding::message) > 0) continue;
    add({topic, KeptRights::of(under, backing_path), message, root_.os().wall_time()});
  }
}

void Findings::set_for(const Caller& author, const std::string& topic, const std::string& message) {
  const Lock lock(mutex_);
  std::erase_if(findings_, [&](const Finding& finding) {
    return finding.topic == topic && finding.author == author.uid();
  });
  add({topic, {}, message, root_.os().wall_time(), author.uid()});
}

void Findings::add(Finding finding) {
  if (findings_.size() == collection_limits::kMostFindings) findings_.pop_front();
  if (observer_) observer_(finding.message);
  findings_.push_back(std::move(finding));
}

std::string Findings::text(const Caller& caller) const {
  std::string lines;
  const Lock lock(mutex_);
  for (const Finding& finding : findings_) {
    const bool may_see = finding.author ? caller.uid() == 0 || caller.uid() == finding.author
                                        : finding.rights.let_read(caller, root_);
    if (!may_see) continue;
    lines += fmt::format("{:%Y-%m-%dT%H:%M:%S}Z {}\n", fmt::gmtime(to_timespec(finding.time).tv_sec),
                         printable(finding.message));
  }
  return lines;
}

}  // namespace storhfs
