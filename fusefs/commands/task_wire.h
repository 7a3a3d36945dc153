#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/format/record_id.h"

namespace storhfs {

// How a command has the daemon do its work. The daemon can read the history, and knows from the kernel who
// asks. The command opens one of two unlisted names in `.storhfs/`, and calls Handle::exchange() through an
// ioctl. Each call has the request. Each reply is one message: a Channel's letter, and text.

/// A directory, for tasks that change nothing.
inline constexpr std::string_view kReadingTasksName = "ask";
/// A file that is opened for writing, which the kernel refuses on a read-only mount.
inline constexpr std::string_view kChangingTasksName = "change";

enum class Channel : char {
  kOutput = 'o',
  /// A line for standard error.
  kComplaint = 'e',
  /// What is done, a space, and the total.
  kProgress = 'p',
  /// The exit status.
  kExit = 'x',
};

/// "command", "path" from the top of the mount, and the command's flags. "stop" asks the task to end now.
class TaskRequest {
 public:
  /// It stops at the first empty name.
  static TaskRequest parse(std::string_view bytes);
  /// Names and values, each ended by a NUL, and then one more NUL. The byte 1 escapes itself and a NUL.
  [[nodiscard]] std::string bytes() const;

  /// A name may have several values.
  void set(std::string name, std::string value = {}) { values_.emplace(std::move(name), std::move(value)); }
  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  /// The last of them.
  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  /// The values of "id", sorted, if it has "some": the records that a record or a view names.
  [[nodiscard]] std::optional<std::vector<RecordId>> ids() const;
  void set_ids(const std::vector<RecordId>& ids);

 private:
  std::multimap<std::string, std::string, std::less<>> values_;
};

/// A request that is too long for one message goes ahead in pieces, each the value of this name.
inline constexpr std::string_view kPieceOfRequest = "piece";

/// So does an attachment, which may be of any size. The daemon keeps it in a temporary file.
inline constexpr std::string_view kPieceOfAttachment = "attachment";

}  // namespace storhfs
