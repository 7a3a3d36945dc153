#include "tests/support/outside_ledger.h"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <utility>

#include "engine/format/ledger_format.h"

namespace storhfs::test {

void append_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary | std::ios::app) << bytes << std::flush))
    throw std::runtime_error("cannot append to " + path.string());
}

Names framed_payloads(const fs::path& path) {
  Names payloads;
  for (const std::string& line : split_lines(read_file(path))) {
    const auto payload = unframe_line(line);
    if (!payload) throw std::runtime_error("bad line: " + line);
    payloads.emplace_back(*payload);
  }
  return payloads;
}

OutsideLog::OutsideLog(fs::path collection) : collection_(std::move(collection)) { roll(); }

std::string OutsideLog::put_line(const RecordId& id, std::string_view data) {
  return frame_line(fmt::format(R"({{"op":"put","id":"{}","data":{}}})", id.text(), data));
}

void OutsideLog::remove(const RecordId& id) const {
  append_file(active(), frame_line(fmt::format(R"({{"op":"delete","id":"{}"}})", id.text())));
}

void OutsideLog::roll() {
  segments_.push_back(fmt::format("seg-{:06}.ndjson", ++made_));
  write_file(active(), "");
  write_manifest();
}

void OutsideLog::compact() {
  std::map<std::string, std::string> live;
  for (const std::string& segment : segments_) {
    for (const std::string& json : framed_payloads(collection_ / "segments" / segment)) {
      live[json.substr(json.find("\"id\""), 42)] = json.starts_with(R"({"op":"put")") ? frame_line(json) : "";
    }
  }
  const Names old = std::exchange(segments_, {fmt::format("compact-0badc0de-{:06}.ndjson", made_)});
  write_file(active(), "");
  for (const auto& [id, line] : live) append_file(active(), line);
  roll();
  for (const std::string& segment : old) fs::remove(collection_ / "segments" / segment);
}

void OutsideLog::write_manifest() const {
  std::string sealed;
  for (const std::string& name : std::span(segments_).first(segments_.size() - 1)) {
    sealed += fmt::format(R"({}{{"file":"{}"{}}})", sealed.empty() ? "" : ",", name,
                          name[0] == 'c' ? R"(,"compacted":true)" : "");
  }
  write_file(collection_ / ".manifest.tmp",
             fmt::format(R"({{"nextSegment":{},"sealed":[{}],"active":{{"file":"{}"}}}})", made_ + 1, sealed,
                         segments_.back()));
  fs::rename(collection_ / ".manifest.tmp", manifest());
}

void queue_event(const fs::path& queue, const std::string& op, const RecordId& id,
                 const std::string& members) {
  append_file(queue / "queue.log", frame_line(fmt::format(R"({{"op":"{}","id":"{}"{},"ts":1767225600}})", op,
                                                          id.text(), members)));
}

}  // namespace storhfs::test
