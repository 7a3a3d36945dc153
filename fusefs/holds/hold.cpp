#include "fusefs/holds/hold.h"

#include <algorithm>
#include <span>

#include "engine/collection/version.h"
#include "fusefs/holds/limits.h"

namespace storhfs {
namespace {

/// The maps, lists and allocations around a hold or a version.
constexpr std::uint64_t kHoldOverhead = 512;
constexpr std::uint64_t kVersionOverhead = 256;

std::uint64_t bytes_of(const HeldVersion& version) {
  return kVersionOverhead + version.content()->stat().size;
}

std::uint64_t bytes_of(const std::vector<HeldVersion>& versions) {
  std::uint64_t bytes = 0;
  for (const HeldVersion& version : versions) bytes += bytes_of(version);
  return bytes;
}

std::uint64_t stamp_of_values(const Content& version) {
  return digest_of(Document(version.read_all()).root());
}

void add_unless_newest(std::vector<HeldVersion>& versions, const HeldVersion& version) {
  if (versions.empty() || !versions.back().is_same_as(version)) versions.push_back(version);
}

void remove_if_newest(std::vector<HeldVersion>& versions, const HeldVersion& version) {
  if (versions.size() > 1 && versions.back().text == version.text) versions.pop_back();
}

}  // namespace

HeldVersion HeldVersion::of(ContentPtr content, std::string state) {
  return {std::make_shared<OpenVersion>(std::move(content)), std::move(state)};
}

bool HeldVersion::is_same_as(const HeldVersion& other) const {
  const ContentPtr ours = content();
  const ContentPtr theirs = other.content();
  if (state != other.state || ours->stat().size != theirs->stat().size) return false;
  if (ours->stat().size > hold_limits::kLargestCompared)
    return ours->stat().inode != 0 && ours->stat().same_bytes(theirs->stat());
  try {
    return ours->read_all() == theirs->read_all();
  } catch (const Error&) {
    return false;
  }
}

VersionStep VersionStep::of(const Applied& applied) {
  VersionStep step;
  if (applied.before) step.before = applied.before->stat;
  if (applied.after) step.after = applied.after->stat;
  return step;
}

DroppedVersion DroppedVersion::of(const std::optional<FileStat>& version) {
  return {version ? stamp_of(*version) : kNoRecord};
}

bool DroppedVersion::is(const std::optional<FileStat>& version) const {
  if (stamp != 0) return stamp == of(version).stamp;
  // With no stamps left, nothing tells a new record from a deleted one.
  if (!version) return unchanged_since != WallTime::min();
  return version->inode != 0 && version->steady_ctime() < unchanged_since;
}

bool DroppedVersion::is(const Content& version) const {
  try {
    return is(version.stat()) || (stamp != 0 && stamp == stamp_of_values(version));
  } catch (const Error&) {
    return false;
  }
}

void ProcessHold::open(const HeldVersion& version) {
  has_read_again = !versions.empty();
  add_unless_newest(versions, version);
  just_opened = version;
  refused.reset();
}

void ProcessHold::set_aside(const HeldVersion& version) {
  remove_if_newest(versions, version);
  backup = version;
  just_opened.reset();
}

void ProcessHold::save(const HeldVersion& version) {
  *this = {.versions = {version},
           .start = Start::kOwnSave,
           .fields = {.own = std::move(fields.own), .by_descendants = std::move(fields.by_descendants)},
           .backs_up = backs_up};
}

std::uint64_t ProcessHold::bytes() const {
  return kHoldOverhead + bytes_of(versions) + (backup ? bytes_of(*backup) : 0) + fields.own.bytes() +
         fields.warned.bytes() + fields.by_descendants.bytes();
}

bool ProcessHold::shrink() {
  constexpr std::size_t kFew = 4;
  if (versions.size() <= kFew) return false;
  versions.erase(versions.begin(), versions.end() - kFew);
  start = Start::kOpen;
  dropped.emplace();
  return true;
}

std::optional<DroppedVersion> ProcessHold::remains() const {
  if (versions.empty()) return dropped;
  const ContentPtr first = versions.front().content();
  const DroppedVersion left{start == Start::kOwnSave ? stamp_of_values(*first) : stamp_of(first->stat())};
  const bool is_one = (!dropped || dropped->is(*first)) &&
                      std::ranges::all_of(std::span(versions).subspan(1), [&](const HeldVersion& later) {
                        return left.is(*later.content());
                      });
  return is_one ? left : DroppedVersion();
}

void SessionHold::open(const HeldVersion& version) {
  if (written_stamp != 0) forget_opens();
  if (versions.size() == hold_limits::kMostSessionVersions) versions.erase(versions.begin() + 1);
  add_unless_newest(versions, version);
  dropped.reset();
  refused_files.clear();
  removed.reset();
}

void SessionHold::open_field(HoldKey file) {
  if (std::ranges::count(field_files, file) == 0) field_files.push_back(file);
  removed.reset();
}

void SessionHold::refuse_field(HoldKey file) {
  if (std::ranges::count(refused_files, file) == 0) refused_files.push_back(file);
}

void SessionHold::set_aside(const HeldVersion& version) { remove_if_newest(versions, version); }

void SessionHold::forget_opens() {
  versions.clear();
  dropped.reset();
  refused_files.clear();
  written_since_open = {};
  written_stamp = 0;
}

void SessionHold::write_elsewhere(const FieldValues* values, const VersionStep& step) {
  std::optional<DroppedVersion> known = remains();
  if (!known) return;
  const bool was_current = known->is(step.before);
  if (was_current) known = DroppedVersion::of(step.after);
  if (versions.empty() && (was_current || values != nullptr)) {
    dropped = known;
  } else if (values != nullptr) {
    written_since_open.update(*values);
    written_stamp = known->stamp;
  } else {
    forget_opens();
  }
}

std::uint64_t SessionHold::bytes() const {
  return kHoldOverhead + bytes_of(versions) +
         ((field_files.size() + refused_files.size()) * sizeof(HoldKey)) + written.bytes() +
         written_since_open.bytes() + (removed ? bytes_of(removed->version) : 0);
}

std::optional<DroppedVersion> SessionHold::remains() const {
  std::optional<DroppedVersion> left = dropped;
  if (!versions.empty())
    left = written_stamp != 0 ? DroppedVersion{written_stamp}
                              : DroppedVersion::of(versions.back().content()->stat());
  if (left && removed && left->is(removed->version.content()->stat()))
    return DroppedVersion::of(std::nullopt);
  return left;
}

}  // namespace storhfs
