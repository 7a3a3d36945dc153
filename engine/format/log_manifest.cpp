#include "engine/format/log_manifest.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>

#include "engine/format/envelope.h"
#include "engine/format/layout.h"
#include "engine/format/ledger_format.h"
#include "engine/format/log_format.h"
#include "engine/json/json_error.h"
#include "engine/json/jsonc.h"
#include "engine/json/php_json.h"
#include "engine/os/lines.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

using ManifestJson = nlohmann::ordered_json;

constexpr std::string_view kSegmentPrefix = "seg-";
using layout::kSegmentSuffix;
constexpr std::int64_t kHighestSegment = std::int64_t{1} << 60U;

ManifestJson manifest_json(std::string_view text) {
  JsonVisitor check;  // For its limit on nesting, and its reasons.
  walk_jsonc(text, Dialect::kNew, check);
  auto json = ManifestJson::parse(to_strict_json(text, Dialect::kNew));
  if (!json.is_object()) throw ContentError({}, "expected an object");
  return json;
}

/// Empty if the entry has no such string.
std::string file_named_by(const ManifestJson& entry, const char* key) {
  if (!entry.is_object() || !entry.contains(key) || !entry[key].is_string()) return {};
  std::string name = entry[key];
  if (name == "." || name == ".." || name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    throw ContentError(
        {}, fmt::format("it names {}, which is not a file in segments/", shortened(quote_json(name))));
  return name;
}

ManifestJson empty_active(std::int64_t number) {
  return {{"file", LogManifest::segment_name(number)},
          {"max", nullptr},
          {"min", nullptr},
          {"records", 0},
          {"ordered", true}};
}

ManifestJson or_null(const std::optional<std::string>& id) { return id ? ManifestJson(*id) : ManifestJson(); }

ManifestJson figures_of(const SegmentSummary& summary) {
  return {{"max", or_null(summary.max)},
          {"min", or_null(summary.min)},
          {"records", summary.lines},
          {"ordered", summary.ordered}};
}

}  // namespace

SegmentSummary SegmentSummary::of(const File& segment) {
  constexpr std::uint64_t kIndexStride = 64;
  SegmentSummary summary;
  std::string entries;
  std::uint64_t next = 0;
  for_each_line(segment, 0, true, [&](std::string_view line) {
    const std::uint64_t offset = std::exchange(next, next + line.size() + 1);
    const auto envelope = parse_log_line(unframe_line(line).value_or(""));
    if (!envelope) throw Error(EIO, fmt::format("{}: bad line at offset {}", segment.path(), offset));
    const std::string& id = envelope->id;
    if (summary.lines++ % kIndexStride == 0)
      entries +=
          fmt::format(R"({}{{"id":{},"offset":{}}})", entries.empty() ? "" : ",", quote_json(id), offset);
    summary.ordered = summary.ordered && id >= summary.max;
    if (id > summary.max) summary.max = id;
    if (!summary.min || id < summary.min) summary.min = id;
  });
  summary.sparse_index = fmt::format("{{\"entries\":[{}]}}\n", entries);
  return summary;
}

LogManifest::LogManifest(std::string text) : text_(std::move(text)) {
  ManifestJson json = manifest_json(text_);
  for (const ManifestJson& entry : json["sealed"]) {
    std::ignore = file_named_by(entry, "index");
    if (std::string name = file_named_by(entry, "file"); !name.empty())
      segments_.push_back({std::move(name), entry.value("compacted", ManifestJson()) == true});
  }
  const std::string active = file_named_by(json["active"], "file");
  if (active.empty()) throw ContentError({}, "it names no active segment");
  segments_.push_back({active});

  std::int64_t number = 1;
  if (active.starts_with(kSegmentPrefix))
    std::from_chars(&active[kSegmentPrefix.size()], &active[active.size()], number);
  const std::int64_t stated =
      json["nextSegment"].is_number_integer() ? json["nextSegment"].get<std::int64_t>() : 1;
  next_number_ =
      std::clamp<std::int64_t>(std::max(stated, std::min(number, kHighestSegment) + 1), 1, kHighestSegment);
}

LogManifest LogManifest::of_new_log() {
  return LogManifest(
      ManifestJson{{"nextSegment", 2}, {"sealed", ManifestJson::array()}, {"active", empty_active(1)}}
          .dump() +
      '\n');
}

LogManifest LogManifest::rolled(const SegmentSummary& summary, std::int64_t number) const {
  ManifestJson json = manifest_json(text_);
  const std::string& active = segments_.back().path;
  ManifestJson entry = {{"file", active}, {"index", index_name(active)}};
  entry.update(figures_of(summary));
  ManifestJson sealed = ManifestJson::array();
  for (ManifestJson& earlier : json["sealed"]) sealed.push_back(std::move(earlier));
  sealed.push_back(std::move(entry));
  json["sealed"] = std::move(sealed);
  json["nextSegment"] = number + 1;
  json["active"] = empty_active(number);
  return LogManifest(json.dump() + '\n');
}

LogManifest LogManifest::restated(const std::string& segment, const SegmentSummary& summary) const {
  ManifestJson json = manifest_json(text_);
  const auto restate = [&](ManifestJson& entry) {
    if (file_named_by(entry, "file") == segment) entry.update(figures_of(summary));
  };
  for (ManifestJson& entry : json["sealed"]) restate(entry);
  restate(json["active"]);
  return LogManifest(json.dump() + '\n');
}

std::string LogManifest::segment_name(std::int64_t number) {
  return fmt::format("{}{:06}{}", kSegmentPrefix, number, kSegmentSuffix);
}

std::string LogManifest::index_name(std::string_view segment) {
  if (segment.ends_with(kSegmentSuffix)) segment.remove_suffix(kSegmentSuffix.size());
  return std::string(segment) + ".idx.jsonc";
}

}  // namespace storhfs
