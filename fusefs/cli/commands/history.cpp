#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unistd.h>
#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_set>

#include "engine/format/record_data.h"
#include "engine/format/record_diff.h"
#include "engine/history/entry_codec.h"
#include "engine/history/history_entry.h"
#include "engine/json/json_diff.h"
#include "engine/os/accounts.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/change_text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/holds/reverts.h"
#include "fusefs/views/spelling.h"

namespace storhfs {
namespace {

/// One of the ways in which `storhfs history` prints operations.
class HistoryFormat : Pinned {
 public:
  HistoryFormat() = default;
  virtual ~HistoryFormat() = default;

  virtual void begin_operation(const Operation& operation, Printer& output) = 0;
  /// `reverted` are the fields to which the application has given their old value back.
  virtual void add_change(const HistoryEntry& entry, const std::vector<FieldPath>& reverted,
                          Printer& output) = 0;
  virtual void end_operation(Printer& output) = 0;
  virtual void end(Printer& /*output*/) {}
};

std::string reverted_text(const std::vector<FieldPath>& fields) {
  return fmt::format("the application gave {} the old value back", field_names(fields));
}

/// A line for each operation.
class SummaryFormat final : public HistoryFormat {
 public:
  void begin_operation(const Operation& operation, Printer& /*output*/) override {
    title_ = operation_text(operation);
    records_.clear();
    fields_.clear();
    reverted_.clear();
    reverted_records_ = 0;
  }

  void add_change(const HistoryEntry& entry, const std::vector<FieldPath>& reverted,
                  Printer& /*output*/) override {
    records_[entry.kind].insert(record_key(entry.id) +
                                (entry.id ? 0 : std::hash<std::string>()(entry.collection)));
    if (!reverted.empty()) ++reverted_records_;
    for (const FieldPath& field : reverted) {
      if (reverted_.size() < kMostFields && std::ranges::count(reverted_, field) == 0)
        reverted_.push_back(field);
    }
    if (entry.kind != ChangeKind::kUpdate || fields_.size() > kMostFields) return;
    for (const FieldChange& change : changed_fields(entry)) {
      if (std::string name = shortened(field_name(change.path), 40);
          fields_.size() <= kMostFields && std::ranges::count(fields_, name) == 0)
        fields_.push_back(std::move(name));
    }
  }

  void end_operation(Printer& output) override {
    std::vector<std::string> parts;
    parts.reserve(records_.size());
    for (const auto& [kind, records] : records_) {
      parts.push_back(
          fmt::format("{}d {}", kind_name(kind),
                      counted(records.size(), kind == ChangeKind::kDescribe ? "collection" : "record")));
    }
    if (fields_.size() > kMostFields) fields_.back() = "…";
    const std::string note = reverted_.empty() ? ""
                                               : fmt::format("; {} in {}", reverted_text(reverted_),
                                                             counted(reverted_records_, "record"));
    output.line(fmt::format("{}  {}{}{}{}", title_, fmt::join(parts, ", "), fields_.empty() ? "" : ": ",
                            fmt::join(fields_, ", "), note));
  }

 private:
  static constexpr std::size_t kMostFields = 8;

  std::string title_;
  std::map<ChangeKind, std::unordered_set<std::uint64_t>> records_;
  std::vector<std::string> fields_;
  std::vector<FieldPath> reverted_;
  std::uint64_t reverted_records_ = 0;
};

/// As `git log -p`.
class DiffFormat final : public HistoryFormat {
 public:
  explicit DiffFormat(Colour colour) : colour_(colour) {}

  void begin_operation(const Operation& operation, Printer& output) override {
    output.write(std::exchange(gap_, "\n"));
    output.write(painted_line(colour_, "33", "operation " + text_of(operation.id)));
    output.line("User:    " + name_of_user(operation.user));
    output.line("Date:    " + time_text(operation.started));
    output.line("Command: " + operation.command);
  }
  void add_change(const HistoryEntry& entry, const std::vector<FieldPath>& reverted,
                  Printer& output) override {
    output.write('\n' + diff_text(entry, colour_));
    if (!reverted.empty()) output.line('(' + reverted_text(reverted) + ')');
  }
  void end_operation(Printer& /*output*/) override {}

 private:
  Colour colour_;
  std::string_view gap_;
};

/// Compact JSON that is still JSON, and cannot steer a terminal.
std::string harmless_json(std::string json) {
  for (std::size_t at = 0; (at = json.find('\x7f', at)) != std::string::npos;) json.replace(at, 1, "\\u007f");
  return printable(json);
}

/// One array, written as it grows.
class JsonFormat final : public HistoryFormat {
 public:
  explicit JsonFormat(bool shows_values) : shows_values_(shows_values) {}

  void begin_operation(const Operation& operation, Printer& output) override {
    std::string head = json_text({{"op", text_of(operation.id)},
                                  {"time", time_text(operation.started)},
                                  {"user", name_of_user(operation.user)},
                                  {"command", operation.command}});
    head.pop_back();
    output.write(fmt::format("{}\n  {},\"changes\":[", std::exchange(before_operation_, ","), head));
    before_change_ = "";
  }
  void add_change(const HistoryEntry& entry, const std::vector<FieldPath>& reverted,
                  Printer& output) override {
    Report change = change_json(entry);
    for (const FieldPath& field : reverted) change["reverted"].push_back(field_name(field));
    std::string text = json_text(change);
    if (shows_values_) text.insert(text.size() - 1, R"(,"diff":)" + harmless_json(diff_json_of(entry)));
    output.write(fmt::format("{}\n    {}", std::exchange(before_change_, ","), text));
  }
  void end_operation(Printer& output) override { output.write("]}"); }
  void end(Printer& output) override { output.write(before_operation_ == "[" ? "[]\n" : "\n]\n"); }

 private:
  bool shows_values_;
  std::string_view before_operation_ = "[";
  std::string_view before_change_;
};

std::unique_ptr<HistoryFormat> format_asked_for(const Arguments& arguments) {
  if (arguments.has("json")) return std::make_unique<JsonFormat>(arguments.has("diff"));
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  const bool has_colour = ::isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  if (arguments.has("diff")) return std::make_unique<DiffFormat>(has_colour ? Colour::kAnsi : Colour::kPlain);
  return std::make_unique<SummaryFormat>();
}

std::optional<WallTime> since_of(const Arguments& arguments) {
  // Nanoseconds end in the year 2262.
  constexpr std::chrono::milliseconds kLatest = std::chrono::years(290);
  const auto text = arguments.last("since");
  if (!text) return std::nullopt;
  try {
    return WallTime(std::clamp(parse_moment(*text).time(Os().wall_time()), {}, kLatest));
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

std::optional<uid_t> user_of(const Arguments& arguments) {
  const auto name = arguments.last("user");
  const auto user = name ? user_named(*name) : std::nullopt;
  if (name && !user) throw UsageError("there is no user named '" + *name + "'; give a name or a number");
  return user;
}

/// The path may name what is gone. Returns its mount.
std::string add_past_path(RequestBase& request, const Arguments& arguments) {
  const std::string& given = arguments.operands()[0];
  PathInMount path = require_path_in_mount(given);
  std::error_code missing;
  request.operands.push_back({given, std::move(path.inside), std::filesystem::exists(given, missing)});
  return std::move(path.mount_point);
}

std::string undone_text(const HistoryEntry& change, bool is_dry_run) {
  const std::string path = change.shown_path();
  if (!change.before) return fmt::format("{} {}", is_dry_run ? "would restore" : "restored", path);
  if (!change.after) return fmt::format("{} {}", is_dry_run ? "would remove" : "removed", path);
  if (change.before->state != change.after->state)
    return fmt::format("{} {} back to {}/", is_dry_run ? "would move" : "moved", path, change.after->state);
  const std::string fields = field_names(paths_of(changed_fields(change)));
  return fmt::format("{} {}{}{}", is_dry_run ? "would revert" : "reverted", path, fields.empty() ? "" : ": ",
                     fields);
}

/// Prints what an undo does, as text or as one JSON object.
class UndoReport {
 public:
  explicit UndoReport(const Arguments& arguments)
      : as_json_(arguments.has("json")), is_dry_run_(arguments.has("dry-run")) {}

  void add(const UndoRequest::Operations& operations, Printer& output) const {
    if (operations.own) {
      end(*operations.own, output);
      return;
    }
    Report ids = Report::array();
    for (const Operation& operation : operations.undone) {
      ids.push_back(text_of(operation.id));
      if (!as_json_) output.line((is_dry_run_ ? "would undo " : "undoing ") + operation_text(operation));
    }
    if (as_json_)
      output.write(fmt::format(R"({{"dry_run":{},"undoes":{},"changes":[)", is_dry_run_, json_text(ids)));
  }

  void add(const UndoRequest::Record& record, Printer& output) {
    const HistoryEntry& entry = record.entry;
    if (record.has_changed && as_json_)
      output.write((changed_ == 0 ? "\n  " : ",\n  ") + json_text(change_json(entry)));
    if (record.has_changed && !as_json_) output.line(undone_text(entry, is_dry_run_));
    if (record.has_changed) ++changed_;
    if (!record.has_changed && record.reason.empty()) ++needless_;
    if (record.reason.empty()) return;
    output.complain(fmt::format("{} {}{}: {}", is_dry_run_ ? "would skip" : "skipped",
                                record.has_changed ? "a part of " : "", entry.shown_path(), record.reason));
    skipped_.push_back({{"collection", shown_path(entry.collection)},
                        {"id", entry.id ? Report(entry.id->text()) : Report()},
                        {"reason", record.reason}});
  }

 private:
  void end(OperationId own, Printer& output) const {
    const bool has_changed = changed_ > 0 && !is_dry_run_;
    if (as_json_) {
      output.write(fmt::format("],\n\"skipped\":{},\"op\":{}}}\n", json_text(skipped_),
                               json_text(has_changed ? Report(text_of(own)) : Report())));
      return;
    }
    std::string text =
        fmt::format("{} {}", is_dry_run_ ? "would take back" : "took back", counted(changed_, "change"));
    if (needless_ > 0) text += fmt::format(", {} needless", needless_);
    if (!skipped_.empty()) text += fmt::format(", {} skipped", skipped_.size());
    output.line(has_changed ? fmt::format("{}, as operation {}", text, text_of(own)) : text);
  }

  bool as_json_;
  bool is_dry_run_;
  std::uint64_t changed_ = 0;
  std::uint64_t needless_ = 0;
  Report skipped_ = Report::array();
};

}  // namespace

int run_history(const Arguments& arguments) {
  HistoryRequest request{.since = since_of(arguments), .user = user_of(arguments)};
  const std::string mount_point = add_past_path(request, arguments);
  const auto format = format_asked_for(arguments);
  bool is_in_operation = false;
  const int status =
      relay_task(mount_point, request, [&](const HistoryRequest::Answer& answer, Printer& output) {
        const bool was_in_operation = std::exchange(is_in_operation, answer.entry.has_value());
        if (was_in_operation && !answer.entry) format->end_operation(output);
        if (!answer.entry) return;
        const HistoryEntry& entry = *answer.entry;
        if (!was_in_operation) format->begin_operation(*entry.provenance.operation, output);
        const bool may_be_reverted = answer.later && entry.before && entry.after;
        format->add_change(entry,
                           may_be_reverted
                               ? reverted_fields(entry.before->bytes, entry.after->bytes, *answer.later)
                               : std::vector<FieldPath>(),
                           output);
      });
  if (status != 0) return status;
  Printer output;
  format->end(output);
  output.flush();
  if (output.failure() != 0) throw output_error(output.failure());
  return 0;
}

int run_undo(const Arguments& arguments) {
  UndoRequest request{{.effect = writes_unless_dry_run(arguments)},
                      std::nullopt,
                      since_of(arguments),
                      user_of(arguments),
                      arguments.has("force")};
  if (const auto text = arguments.last("op")) {
    if (request.since) throw UsageError("give --op or --since, not both");
    request.operation = parse_operation_id(*text);
    if (!request.operation)
      throw UsageError("'" + *text + "' is no operation's id; storhfs history shows them");
  }
  const std::string mount_point = add_past_path(request, arguments);
  UndoReport report(arguments);
  return relay_task(mount_point, request, [&](const UndoRequest::Answer& answer, Printer& output) {
    std::visit([&](const auto& part) { report.add(part, output); }, answer);
  });
}

int run_forget(const Arguments& arguments) {
  ForgetRequest request{{.effect = Effect::kChanges}};
  const std::string mount_point = add_past_path(request, arguments);
  return relay_task(mount_point, request, [&](const ForgetRequest::Answer& done, Printer& output) {
    if (arguments.has("json")) {
      output.write(
          json_text({{"erased", done.erased}, {"refusals", done.refusals}, {"snapshots", done.snapshots}}) +
          '\n');
      return;
    }
    output.line(fmt::format("erased {} from the history{}", counted(done.erased, "change"),
                            done.refusals > 0 ? ", and " + counted(done.refusals, "refused save") : ""));
    for (const std::string& name : done.snapshots) output.line("still held by .snapshots/" + name);
  });
}

int run_watch(const Arguments& arguments) {
  WatchRequest request;
  const std::string mount_point = add_past_path(request, arguments);
  return relay_task(mount_point, request, [](const WatchRequest::Answer& news, Printer& output) {
    try {
      const std::string data =
          news.record ? harmless_json(spelt_record_data(*news.record, news.id, Dialect::kStored)) : "null";
      output.write(fmt::format("{{\"op\":\"{}\",\"collection\":{},\"id\":\"{}\",\"data\":{}}}\n",
                               news.record ? "put" : "delete", json_text(shown_path(news.directory)),
                               news.id.text(), data));
    } catch (const ContentError& error) {
      output.complain(reason_with_file(join_path(news.directory, news.id.file_name()), error));
    }
  });
}

}  // namespace storhfs
