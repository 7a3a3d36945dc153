#include "fusefs/cli/history_format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unistd.h>
#include <algorithm>
#include <map>
#include <unordered_set>

#include "engine/format/record_diff.h"
#include "engine/history/entry_codec.h"
#include "engine/os/accounts.h"
#include "engine/util/text.h"
#include "fusefs/cli/change_text.h"

namespace storhfs {
namespace {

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
    for (const FieldChange& change : changed_fields(entry).value_or(std::vector<FieldChange>())) {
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

/// One array, written as it grows.
class JsonFormat final : public HistoryFormat {
 public:
  enum class Values : std::uint8_t { kLeftOut, kShown };

  explicit JsonFormat(Values values) : values_(values) {}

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
    TaskJson change = change_json(entry);
    for (const FieldPath& field : reverted) change["reverted"].push_back(field_name(field));
    if (values_ == Values::kShown) change["diff"] = diff_json_of(entry);
    output.write(fmt::format("{}\n    {}", std::exchange(before_change_, ","), json_text(change)));
  }
  void end_operation(Printer& output) override { output.write("]}"); }
  void end(Printer& output) override { output.write(before_operation_ == "[" ? "[]\n" : "\n]\n"); }

 private:
  Values values_;
  std::string_view before_operation_ = "[";
  std::string_view before_change_;
};

}  // namespace

std::unique_ptr<HistoryFormat> HistoryFormat::asked_for(const Arguments& arguments) {
  if (arguments.has("json"))
    return std::make_unique<JsonFormat>(arguments.has("diff") ? JsonFormat::Values::kShown
                                                              : JsonFormat::Values::kLeftOut);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  const bool has_colour = ::isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  if (arguments.has("diff")) return std::make_unique<DiffFormat>(has_colour ? Colour::kAnsi : Colour::kPlain);
  return std::make_unique<SummaryFormat>();
}

}  // namespace storhfs
