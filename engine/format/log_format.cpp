#include "engine/format/log_format.h"

#include <fmt/format.h>

#include "engine/format/layout.h"
#include "engine/format/ledger_format.h"
#include "engine/format/limits.h"
#include "engine/json/json_error.h"
#include "engine/util/hash.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

constexpr std::string_view kPutStart = R"({"op":"put","id":")";
constexpr std::string_view kPutMiddle = R"(","data":)";
constexpr std::string_view kDeleteStart = R"({"op":"delete","id":")";

struct OwnLine {
  std::string_view id;
  std::optional<std::string_view> data;  ///< Empty for a delete.
};

std::optional<OwnLine> in_storhs_form(std::string_view json) {
  constexpr std::size_t kMiddle = kPutStart.size() + RecordId::kTextSize;
  constexpr std::size_t kData = kMiddle + kPutMiddle.size();
  if (json.size() > kData + 2 && json.starts_with(kPutStart) &&
      json.substr(kMiddle).starts_with(kPutMiddle) &&
      (json[kData] == '{' ? json.ends_with("}}") : json[kData] == '[' && json.ends_with("]}"))) {
    return OwnLine{json.substr(kPutStart.size(), RecordId::kTextSize),
                   json.substr(kData, json.size() - kData - 1)};
  }
  if (json.size() == kDeleteStart.size() + RecordId::kTextSize + 2 && json.starts_with(kDeleteStart) &&
      json.ends_with("\"}"))
    return OwnLine{json.substr(kDeleteStart.size(), RecordId::kTextSize), std::nullopt};
  return std::nullopt;
}

LineEffect log_effect(std::string_view id, std::optional<std::string_view> data) {
  return {RecordId::parse(id), LineEffect::always(data ? 0 : kGone), data, std::nullopt};
}

std::string manifest_bytes(const File& file) {
  const std::uint64_t size = file.stat().size;
  if (size > format_limits::kLargestLogManifest)
    throw Error(EIO, "the manifest " + file.path() + " is refused: it is larger than 256 MiB");
  return file.read_start(size);
}

LogManifest parse_log_manifest(const File& file, std::string bytes) {
  try {
    return LogManifest(std::move(bytes));
  } catch (const ContentError& error) {
    throw Error(EIO, "the manifest is refused: " + reason_with_file(file.path(), error));
  }
}

}  // namespace

std::optional<Envelope> parse_log_line(std::string_view json) {
  const auto own = in_storhs_form(json);
  if (!own || !RecordId::parse(own->id)) return Envelope::parse(json, "data");
  return Envelope{own->data ? "put" : "delete", std::string(own->id), own->data.value_or("")};
}

std::string log_put_line(const RecordId& id, std::string_view data) {
  return frame_line(fmt::format("{}{}{}{}}}", kPutStart, id.text(), kPutMiddle, data));
}

std::string log_delete_line(const RecordId& id) {
  return frame_line(fmt::format("{}{}\"}}", kDeleteStart, id.text()));
}

LogManifest read_log_manifest(const File& file) { return parse_log_manifest(file, manifest_bytes(file)); }

std::string LogFormat::defining_file() const { return join_path(path_, layout::kManifest); }
std::string LogFormat::files_directory() const { return join_path(path_, layout::kSegments); }

LedgerFiles LogFormat::files() {
  const Lock lock(mutex_);
  File file = root_.open_file(defining_file(), O_RDONLY);
  const FileStat stat = file.stat();
  if (manifest_ && stat.same_version(manifest_stat_)) return files_;
  std::string bytes = manifest_bytes(file);
  if (const std::uint64_t hash = strong_hash(bytes); !files_ || hash != manifest_hash_) {
    std::vector<LedgerFile> files = parse_log_manifest(file, std::move(bytes)).segments();
    for (LedgerFile& each : files) each.path = join_path(files_directory(), each.path);
    if (!files_ || files != *files_) files_ = std::make_shared<std::vector<LedgerFile>>(std::move(files));
    manifest_hash_ = hash;
  }
  manifest_.emplace(std::move(file));
  manifest_stat_ = stat;
  return files_;
}

std::optional<LineEffect> LogFormat::parse(std::string_view json) const {
  if (const auto own = in_storhs_form(json)) {
    if (const LineEffect effect = log_effect(own->id, own->data); effect.id) return effect;
  }
  const auto envelope = Envelope::parse(json, "data");
  if (!envelope) return std::nullopt;
  return log_effect(envelope->id, envelope->op == "delete" ? std::nullopt : std::optional(envelope->data));
}

}  // namespace storhfs
