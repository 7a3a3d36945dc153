#pragma once

#include "engine/format/ledger_format.h"

namespace storhfs {

// In the order of layout::kJobStates.
inline constexpr StateNumber kPending = 0;
inline constexpr StateNumber kProcessing = 1;
inline constexpr StateNumber kDone = kDatalessState;

/// The framed lines about one job at one time.
class JobEvents {
 public:
  JobEvents(const RecordId& id, WallTime time) : id_(id), time_(time) {}

  /// `payload` is compact.
  [[nodiscard]] std::string enqueue(std::string_view payload) const {
    return line("enqueue", R"(,"payload":)", payload);
  }
  [[nodiscard]] std::string claim() const { return line("claim"); }
  [[nodiscard]] std::string requeue() const { return line("requeue"); }
  [[nodiscard]] std::string complete() const { return line("complete", R"(,"done":true)"); }
  [[nodiscard]] std::string drop() const { return line("complete", R"(,"done":false)"); }
  [[nodiscard]] std::string purge() const { return line("purge"); }

 private:
  [[nodiscard]] std::string line(std::string_view op, std::string_view member = {},
                                 std::string_view value = {}) const;

  RecordId id_;
  WallTime time_;
};

class QueueFormat final : public LedgerFormat {
 public:
  QueueFormat(const Directory& root, const std::string& path);

  [[nodiscard]] std::string defining_file() const override { return files_->front().path; }
  [[nodiscard]] std::string files_directory() const override;
  LedgerFiles files() override { return files_; }
  [[nodiscard]] std::optional<LineEffect> parse(std::string_view json) const override;
  [[nodiscard]] bool reads_unended_line() const override { return false; }

 private:
  LedgerFiles files_;
};

}  // namespace storhfs
