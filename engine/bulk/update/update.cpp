#include "engine/bulk/update/update.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "engine/collection/discreet_reason.h"
#include "engine/format/layout.h"
#include "engine/format/record_fields.h"
#include "engine/json/php_json.h"
#include "engine/json/white_space.h"
#include "engine/os/access.h"
#include "engine/util/text.h"

namespace storhfs {

FieldChanges::Change FieldChanges::Change::setting(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos)
    throw Error(EINVAL, fmt::format("--set {} has no value; write FIELD=VALUE", shortened(word)));
  const std::string field = word.substr(0, equals);
  const std::string value = word.substr(equals + 1);
  const bool is_json = is_jsonc(value, Dialect::kNew) && !has_comments(value);
  std::string json = json_or_string(value);
  if (field.ends_with(':')) {
    if (!is_json)
      throw Error(EINVAL,
                  fmt::format("--set {} has no JSON after :=; a string needs its quotes", shortened(word)));
    return {field.substr(0, field.size() - 1), std::move(json)};
  }
  // Quotes say that it is a string, and a field of any type may become null.
  const bool is_certain = is_json && (json.starts_with('"') || json == "null");
  return {field, std::move(json), is_certain ? std::nullopt : std::optional(value)};
}

void FieldChanges::Change::require_type_of(JsonValue old) const {
  if (!guessed_from || !json || old.kind() == JsonKind::kNull ||
      old.string().has_value() == json->starts_with('"'))
    return;
  const std::string name = shortened(field);
  const std::string as_string = shell_word(shortened(quote_json(*guessed_from), 200));
  if (!old.string())
    throw Error(EBADMSG,
                fmt::format("{0} is no string, and {1} is not JSON; to make it a string, write {0}={2}", name,
                            shortened(*guessed_from), as_string));
  throw Error(EBADMSG, fmt::format("{0} is a string; write {0}={1} to keep it one, or {0}:={2} for JSON",
                                   name, as_string, shell_word(shortened(*json, 200))));
}

void FieldChanges::add(Change change) {
  const std::string& field = change.field;
  if (field.find_first_not_of(" \t\r\n\v") == std::string::npos)
    throw Error(EINVAL, "a field's name is empty");
  if (field == kIdField) throw Error(EINVAL, "id is the record's id, which cannot change");
  if (std::ranges::count(changes_, field, &Change::field) > 0)
    throw Error(EINVAL, fmt::format("the field {} is named twice", shortened(field)));
  changes_.push_back(std::move(change));
}

FieldChanges FieldChanges::of(const std::vector<std::string>& set, std::vector<std::string> unset) {
  const auto require_utf8 = [](std::string_view flag, const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      if (valid_utf8_size(word) < word.size())
        throw Error(EINVAL, fmt::format("--{} {} is not UTF-8", flag, shortened(word)));
    }
  };
  require_utf8("set", set);
  require_utf8("unset", unset);
  FieldChanges changes;
  for (const std::string& word : set) changes.add(Change::setting(word));
  // Later elements of an array go first, so that each index means what it meant to the user.
  std::ranges::sort(unset, std::greater(), [](const std::string& field) {
    return std::pair(std::ranges::count(field, '.'), index_named(field.substr(field.rfind('.') + 1)));
  });
  for (std::string& field : unset) changes.add({std::move(field)});
  if (changes.changes_.empty()) throw Error(EINVAL, "give --set FIELD=VALUE or --unset FIELD");
  return changes;
}

std::string FieldChanges::applied_to(std::string record) const {
  for (const Change& change : changes_) {
    const RecordField field(record, change.field);
    if (const auto old = field.value()) change.require_type_of(*old);
    record = change.json ? field.set(*change.json) : field.unset();
  }
  return record;
}

bool FieldChanges::sets(std::string_view field) const {
  return std::ranges::any_of(changes_,
                             [&](const Change& change) { return change.json && change.field == field; });
}

Update::Update(BulkTarget& target, std::vector<Records> records, FieldChanges changes, OperationPtr operation,
               Observer observer)
    : target_(target),
      records_(std::move(records)),
      changes_(std::move(changes)),
      operation_(std::move(operation)),
      observer_(std::move(observer)) {}

std::size_t Update::size() const {
  std::size_t count = 0;
  for (const Records& each : records_) count += each.ids.size();
  return count;
}

void Update::begin_writing() {
  is_writing_ = true;
  directory_ = 0;
  claimed_ = {};
}

void Update::refuse(const Caller& caller, const RecordId& id, const Error& error) const {
  observer_(current().path, id, Result::kRefused, reason_for(caller, target_.root(), error));
}

std::optional<Mutation> Update::plan(const Caller& caller, CollectionWriter& engine, const RecordId& id) {
  const auto leave = [&](Result result) {
    observer_(current().path, id, result, {});
    return std::nullopt;
  };
  try {
    if (!needs_no_check(caller)) engine.require_read(caller, id);
    const auto pending = target_.pending(current().path, id);
    const ContentPtr stored = pending ? *pending : engine.read(id);
    if (!stored) return leave(Result::kLeftTheView);
    require_record_size(stored->stat().size, target_.max_record_size());
    const auto room = target_.room_to_parse(caller, stored->stat().size);
    const std::string before = stored->read_all();
    const WallTime now = target_.root().os().wall_time();
    if (!current().query.admits_mtime(stored->stat().mtime, now) || !current().query.admits(id, before, now))
      return leave(Result::kLeftTheView);

    std::string after = changes_.applied_to(before);
    if (after == before) return leave(Result::kNeedless);
    if (!needs_no_check(caller)) engine.require_write(caller, id);
    require_record_size(after.size(), target_.max_record_size());
    engine.check_schema(after, [&] { return ContentPtr(stored); });
    return Mutation{id,
                    Put{.bytes = std::move(after), .job_rule = JobRule::kHere},
                    Expected::exactly(Version::of(stored)),
                    {operation_}};
  } catch (const Error& error) {
    refuse(caller, id, error);
    return std::nullopt;
  }
}

void Update::check(const Caller& caller, CollectionWriter& engine, const Mutation& mutation) {
  try {
    if (engine.site().state == layout::kJobStates.back())
      throw Error(EBADMSG, "a job that is done keeps no payload");
    const std::string& record = std::get<Put>(mutation.action).bytes;
    const auto room = target_.room_to_parse(caller, record.size());
    for (const UniqueClaim& claim : engine.check(mutation.id, record)) {
      if (!changes_.sets(claim.field)) continue;
      if (claim.holder) throw claim.clash_with(*claim.holder);
      claimed_.claim(mutation.id, claim);
    }
    observer_(current().path, mutation.id, Result::kChanged, {});
  } catch (const Error& error) {
    refuse(caller, mutation.id, error);
  }
}

void Update::commit(const Caller& caller, BulkWriter& batch) {
  const auto plan_again_if_changed = [&](std::optional<Mutation>& mutation) {
    const RecordId id = mutation ? mutation->id : RecordId();
    try {
      const auto engine = batch.engine();
      if (mutation &&
          (target_.pending(current().path, id) || !mutation->expected.admits(Version::of(engine->read(id)))))
        mutation = plan(caller, *engine, id);
    } catch (const Error& error) {
      refuse(caller, id, error);
      mutation.reset();
    }
  };
  for (const BulkWriter::Done& done : batch.commit(caller, AfterRefusal::kGoOn, {plan_again_if_changed})) {
    try {
      require_done(done.outcome);
      const bool has_changed = std::holds_alternative<Applied>(done.outcome);
      observer_(current().path, done.id, has_changed ? Result::kChanged : Result::kNeedless,
                warning_of(done.outcome));
    } catch (const Error& error) {
      refuse(caller, done.id, error);
    }
  }
}

void Update::step(const Caller& caller) {
  BulkWriter& batch = batch_ ? *batch_ : batch_.emplace(target_, current().path);
  const std::vector<RecordId>& ids = current().ids;
  if (batch.empty() && !batch.is_locked_by(caller)) {
    const auto engine = batch.engine();
    for (const std::size_t end = std::min(ids.size(), next_ + bulk_limits::kLargestBatch);
         next_ < ids.size() && (next_ < end || !batch.empty()) && batch.has_room(); ++next_) {
      caller.stop_if_interrupted();
      auto mutation = plan(caller, *engine, ids[next_]);
      if (mutation && !is_writing_) check(caller, *engine, *mutation);
      if (mutation && is_writing_) batch.add(std::move(*mutation));
    }
  }
  commit(caller, batch);
  if (next_ < ids.size() || !batch.empty()) return;
  ++directory_;
  next_ = 0;
  batch_.reset();
}

}  // namespace storhfs
