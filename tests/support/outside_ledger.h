#pragma once

#include "tests/support/outside_writer.h"

namespace storhfs::test {

void append_file(const fs::path& path, std::string_view bytes);
/// The payloads of a file of framed lines. Throws at a bad one.
Names framed_payloads(const fs::path& path);

/// Changes a log's files the way the application does.
class OutsideLog {
 public:
  /// Creates the log.
  explicit OutsideLog(fs::path collection);

  [[nodiscard]] fs::path active() const { return collection_ / "segments" / segments_.back(); }
  [[nodiscard]] fs::path manifest() const { return collection_ / "manifest.jsonc"; }
  static std::string put_line(const RecordId& id, std::string_view data = R"({"a":1})");

  void put(const RecordId& id, std::string_view data = R"({"a":1})") const {
    append_file(active(), put_line(id, data));
  }
  void remove(const RecordId& id) const;
  void roll();
  /// Also deletes the old segments, which storh leaves for later.
  void compact();
  void write_manifest() const;

 private:
  fs::path collection_;
  Names segments_;
  int made_ = 0;
};

/// Appends an event to a queue, which it creates if need be. `members` go between the id and the time.
void queue_event(const fs::path& queue, const std::string& op, const RecordId& id,
                 const std::string& members = "");

}  // namespace storhfs::test
