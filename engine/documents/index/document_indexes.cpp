#include "engine/documents/index/document_indexes.h"

#include <algorithm>

#include "engine/documents/index/index_entries.h"
#include "engine/documents/index/index_keys.h"
#include "engine/documents/index/index_manifest.h"
#include "engine/documents/index/index_reader.h"
#include "engine/documents/index/range_lines.h"
#include "engine/documents/limits.h"
#include "engine/json/jsonc.h"
#include "engine/json/number.h"
#include "engine/os/file_lock.h"
#include "engine/util/error.h"

namespace storhfs {
namespace {

/// Visits each value of an equality index with its file's path. False if the index has no directory.
bool for_each_listed_value(const Caller& caller, const Directory& entries, const std::string& field,
                           FunctionRef<void(Scalar&&, const std::string&)> visit) {
  const std::string directory(parent_path(IdListFile::for_value(field, nullptr).path));
  return entries.list(directory, [&](std::string_view name, EntryType /*type*/) {
    if (name.starts_with('.') || !name.ends_with(RecordId::kSuffix)) return;
    caller.stop_if_interrupted();
    const std::string path = join_path(directory, name);
    auto value = value_of_key(name.substr(0, name.size() - RecordId::kSuffix.size()));
    if (const auto text = value ? std::nullopt : read_whole_file(entries, path))
      value = parse_scalar(parse_id_list(*text, path).value);
    if (value) visit(std::move(*value), path);
  });
}

/// An index has a file for each type of a number, and for each of the two zeros.
std::vector<Scalar> listed_forms_of(const Scalar& value) {
  const auto nearest = number_in(value);
  if (!nearest) return {value};
  std::vector<Scalar> forms = {*nearest};
  if (*nearest == 0) forms.emplace_back(-*nearest);
  if (const auto integer = integer_in(value)) forms.emplace_back(*integer);
  return forms;
}

}  // namespace

IndexDefinitions DocumentIndexes::definitions() const {
  // Without them the records can still be scanned, and reading the description says what is wrong.
  return unless_it_fails([&] { return read_index_manifest(root_, paths_); });
}

std::vector<std::string> DocumentIndexes::fields() const {
  std::vector<std::string> names;
  for (IndexDefinition& index : definitions()) names.push_back(std::move(index.field));
  return names;
}

/// A record is in place a moment before its index entries are.
void DocumentIndexes::wait_for_writer(const Caller& caller) const {
  std::ignore = FileLock::take_existing(CallerWithPatience(caller, documents_limits::kPatienceWithWriter),
                                        root_, join_path(paths_.collection(), layout::kWriteLock));
}

bool DocumentIndexes::read_index(const Caller& caller, const std::string& field, bool range,
                                 FunctionRef<bool(const Directory&)> read) const {
  const auto is_defined = [&] {
    return std::ranges::any_of(definitions(), [&](const IndexDefinition& index) {
      return index.field == field && index.range == range;
    });
  };
  try {
    // Open from before the wait, so that no successor can have its inode number.
    const auto entries = is_defined() ? root_.find_directory(paths_.entries()) : std::nullopt;
    if (!entries) return false;
    wait_for_writer(caller);
    if (!read(*entries)) return false;
    wait_for_writer(caller);
    return root_.stat_of(paths_.entries()).value_or(FileStat()).inode == entries->stat().inode &&
           is_defined();
  } catch (const LockBusy&) {
    return false;
  } catch (const Error&) {
    caller.stop_if_interrupted();
    return false;
  }
}

std::optional<std::vector<RecordId>> DocumentIndexes::holders(const Caller& caller,
                                                              const Condition& condition) const {
  std::vector<RecordId> ids;
  const bool answered = read_index(caller, condition.field, false, [&](const Directory& entries) {
    if (!condition.is_equality()) {
      return for_each_listed_value(caller, entries, condition.field,
                                   [&](Scalar&& value, const std::string& path) {
                                     if (condition.may_match(std::move(value)))
                                       add_listed_ids(entries, path, ids);
                                   });
    }
    const auto path_of = [&](const Scalar& value) {
      return IdListFile::for_value(condition.field, value).path;
    };
    for (const Datum& operand : condition.operands) {
      for (const Scalar& value : listed_forms_of(operand.value)) add_listed_ids(entries, path_of(value), ids);
    }
    return entries.find_directory(std::string(parent_path(path_of(nullptr)))).has_value();
  });
  if (!answered) return std::nullopt;
  sort_unique(ids);
  return ids;
}

bool DocumentIndexes::read_range(const Caller& caller, const std::string& field,
                                 FunctionRef<bool(const Datum&)> wanted,
                                 FunctionRef<void(const RangeLine&)> visit) const {
  return read_index(caller, field, true, [&](const Directory& entries) {
    std::size_t lines = 0;
    bool sound = true;
    for_each_range_line(entries, "", field, [&](std::string_view text) {
      if (++lines % 4096 == 0) caller.stop_if_interrupted();
      const auto plain = PlainRangeLine::parse(text);
      if (plain && !wanted({Datum::Kind::kScalar, plain->value})) return;
      const auto line = plain ? plain->whole() : RangeLine::parse(text);
      sound = sound && line;
      if (line && (plain || wanted(Datum::of(line->value)))) visit(*line);
    });
    return sound && lines > 0;
  });
}

std::optional<std::vector<RecordId>> DocumentIndexes::in_range(const Caller& caller,
                                                               const Condition& condition) const {
  std::vector<RecordId> ids;
  const bool answered = read_range(
      caller, condition.field, [&](const Datum& value) { return condition.may_match(value.value); },
      [&](const RangeLine& line) { ids.insert(ids.end(), line.added.begin(), line.added.end()); });
  if (!answered) return std::nullopt;
  sort_unique(ids);
  return ids;
}

std::optional<std::vector<RecordId>> DocumentIndexes::ranked(const Caller& caller,
                                                             const std::string& field) const {
  std::vector<RecordId> added;
  std::vector<RecordId> removed;
  const bool answered = read_range(
      caller, field, [](const Datum& /*value*/) { return true; },
      [&](const RangeLine& line) {
        added.insert(added.end(), line.added.begin(), line.added.end());
        removed.insert(removed.end(), line.removed.begin(), line.removed.end());
      });
  if (!answered) return std::nullopt;
  // An id stays if it was added more often than removed.
  std::ranges::sort(added);
  std::ranges::sort(removed);
  std::vector<RecordId> ids;
  std::ranges::set_difference(added, removed, std::back_inserter(ids));
  sort_unique(ids);
  return ids;
}

std::optional<FieldIndexes::Ranking> DocumentIndexes::ranking(const Caller& caller,
                                                              const std::string& field) const {
  Ranking ranking;
  const bool answered = read_range(
      caller, field, [](const Datum& /*value*/) { return true; },
      [&](const RangeLine& line) {
        for (const RecordId& id : line.added) ranking.insert_or_assign(id, line.value);
        for (const RecordId& id : line.removed) {
          if (const auto found = ranking.find(id); found != ranking.end() && found->second == line.value)
            ranking.erase(found);
        }
      });
  if (!answered) return std::nullopt;
  return ranking;
}

std::optional<std::vector<Scalar>> DocumentIndexes::values(const Caller& caller,
                                                           const std::string& field) const {
  std::vector<Scalar> found;
  if (auto by_id = ranking(caller, field)) {
    for (auto& [id, value] : *by_id) found.push_back(std::move(value));
    return found;
  }
  const bool answered = read_index(caller, field, false, [&](const Directory& entries) {
    return for_each_listed_value(caller, entries, field, [&](Scalar&& value, const std::string& /*path*/) {
      found.push_back(std::move(value));
    });
  });
  if (!answered) return std::nullopt;
  return found;
}

}  // namespace storhfs
