#include "engine/bulk/restore/records_check.h"

#include <algorithm>

#include "engine/bulk/writing_order.h"
#include "engine/collection/presented_save.h"
#include "engine/documents/document_transaction.h"
#include "engine/documents/index/index_manifest.h"
#include "engine/documents/index/index_reader.h"
#include "engine/format/queue_format.h"
#include "engine/format/record_data.h"
#include "engine/format/record_fields.h"
#include "engine/format/stored_records.h"
#include "engine/json/encoding.h"
#include "engine/os/access.h"
#include "engine/store/engines.h"

namespace storhfs {
namespace {

class RecordsCheck : Pinned {
 public:
  RecordsCheck(const Caller& caller, Store& store, const RestoreSource& source, const RestoreRequest& request,
               const Description& wanted, DirectoryPlan& directory, RestorePlan& plan)
      : caller_(caller),
        store_(store),
        root_(store.root()),
        source_(source),
        request_(request),
        directory_(directory),
        plan_(plan),
        site_(directory.site.value_or(Site())),
        engine_(traits_of(site_.engine).make_writer(store.workspace(), site_, {})),
        paths_(site_.collection),
        indexes_(root_, paths_) {
    std::ranges::copy_if(wanted.indexes, std::back_inserter(unique_), &IndexDefinition::unique);
    if (wanted.schema && site_.state_number() != kDone) schema_.emplace(*wanted.schema);
    if (!unique_.empty() && !directory.is_new && !directory.first_description)
      stored_indexes_ = read_index_manifest(root_, paths_);
    if (!directory.is_new && directory.first_description)
      stored_indexes_ = directory.first_description->indexes;
  }

  void run(FunctionRef<const std::vector<RecordId>&()> stored_ids) {
    for (const RestoreSource::Record& record : directory_.source->records) {
      caller_.stop_if_interrupted();
      guarded(record.id, [&] { check(record); });
    }
    if (!std::ranges::all_of(unique_, [&](const IndexDefinition& index) { return is_stored(index); })) {
      for (const RecordId& id : stored_ids()) {
        caller_.stop_if_interrupted();
        if (stays(id)) guarded(id, [&] { check_kept(id); });
      }
    }
    put_in_order();
    if (const auto& order = directory_.source->order; order && has_an_order())
      restore_order(*order, stored_ids);
  }

 private:
  [[nodiscard]] bool is_stored(const IndexDefinition& index) const {
    return std::ranges::count(stored_indexes_, index) > 0;
  }
  /// Whether the restore leaves a stored record alone, although the source lacks it.
  [[nodiscard]] bool stays(const RecordId& id) const {
    return directory_.source->find(id) == nullptr && !std::ranges::binary_search(directory_.removals, id);
  }
  [[nodiscard]] std::string path_of(const RecordId& id) const {
    return join_path(directory_.path, id.file_name());
  }

  void guarded(const RecordId& id, FunctionRef<void()> work) {
    try {
      work();
    } catch (const Error& error) {
      plan_.problems.push_back(RestoreProblem::of(caller_, root_, path_of(id), error));
    }
  }

  /// As the engine would store it.
  [[nodiscard]] std::string stored_form(const RecordId& id, const Put& put, const ContentPtr& stored) const {
    if (site_.layout().is_ledger) {
      std::string line = engine_->check_format(id, put.bytes).value_or(put.bytes);
      if (site_.state_number() == kDone && line != record_line(id, kEmptyData)) throw payload_of_done_job();
      return line;
    }
    if (put.presentation.is_as_stored()) return put.bytes;
    parse_record(put.bytes, id, Dialect::kStored, {});
    return record_after(put, stored).bytes.value_or(put.bytes);
  }

  /// What the store is to have.
  [[nodiscard]] std::string restored_form(const RecordId& id, const std::string& copy,
                                          const ContentPtr& stored) {
    if (has_bytes(stored, copy)) return copy;
    return stored_form(id, put_of_copy(copy, request_), stored);
  }

  [[nodiscard]] std::string with_fields_restored(const RecordId& id, const std::string& copy,
                                                 const Content& stored) {
    const std::string now = stored.read_all();
    parse_record(now, id, Dialect::kStored, {});
    for (const std::string& name : request_.field_names) {
      if (RecordField(copy, name).value() || RecordField(now, name).value()) plan_.fields_met.insert(name);
    }
    return with_fields_of(copy, now, request_.field_names);
  }

  struct Restored {
    std::string bytes;
    Fields fields;
  };

  /// Empty if the copy cannot be stored, and is to be skipped.
  std::optional<Restored> restored(const RestoreSource::Record& record, const ContentPtr& stored) {
    const RecordId& id = record.id;
    const bool is_whole = request_.field_names.empty();
    try {
      std::string copy = source_.read(record).bytes;
      if (!is_whole) parse_record(copy = to_plain_utf8(copy), id, Dialect::kStored, {});
      std::string bytes =
          is_whole ? restored_form(id, copy, stored) : with_fields_restored(id, copy, *stored);
      // What a store has had need only be what storh can read.
      const bool was_stored = has_bytes(stored, bytes) || (is_whole && request_.is_as_stored);
      Fields fields = parse_record(bytes, id, was_stored ? Dialect::kStored : Dialect::kNew, unique_);
      return Restored{std::move(bytes), std::move(fields)};
    } catch (const Error& error) {
      const bool is_unfit = error.code() == EFBIG || dynamic_cast<const ContentError*>(&error) != nullptr;
      if (!request_.skips_corrupt || !is_unfit) throw;
      plan_.left_out.push_back(RestoreProblem::of(caller_, root_, path_of(id), error));
      return std::nullopt;
    }
  }

  void check(const RestoreSource::Record& record) {
    const RecordId& id = record.id;
    const bool checks_rights = !directory_.is_new && !needs_no_check(caller_);
    if (checks_rights) engine_->require_read(caller_, id);
    const ContentPtr stored = directory_.is_new ? nullptr : engine_->read(id);
    const auto wanted = stored || request_.field_names.empty() ? restored(record, stored) : std::nullopt;
    if (!wanted) return;
    const auto& [bytes, fields] = *wanted;
    claim(id, bytes, fields);
    if (has_bytes(stored, bytes)) {
      ++plan_.unchanged;
      if (site_.layout().is_ledger) unchanged_.push_back(&record);
      return;
    }
    if (checks_rights) engine_->require_write(caller_, id);
    holders_.push_back({id, holders_in_the_way(id, bytes, fields)});
    directory_.writes.push_back(
        {&record, !stored && (site_.state.empty() || directory_.is_new || !engine_->image(id))});
    warn_of_schema(id, bytes);
  }

  void check_kept(const RecordId& id) {
    engine_->require_read(caller_, id);
    const ContentPtr stored = engine_->read(id);
    const std::string bytes = stored ? stored->read_all() : "";
    if (stored) claim(id, bytes, parse_record(bytes, id, Dialect::kStored, unique_));
  }

  void claim(const RecordId& id, std::string_view text, const Fields& fields) {
    for (const IndexDefinition& index : unique_) {
      try {
        if (const auto wanted = unique_claim(site_.collection, index, text, fields))
          claimed_.claim(id, *wanted);
      } catch (const ContentError& clash) {
        auto& description = directory_.first_description;
        if (!request_.is_forced || !directory_.is_new || !description) throw;
        std::ranges::find(description->indexes, index.field, &IndexDefinition::field)->unique = false;
        plan_.warnings.push_back(
            {path_of(id), clash.problem() + "; both are restored, and the index is not unique"});
      }
    }
  }

  std::vector<RecordId> holders_in_the_way(const RecordId& id, std::string_view text, const Fields& fields) {
    std::vector<RecordId> in_the_way;
    for (const IndexDefinition& index : unique_) {
      const auto wanted =
          is_stored(index) ? unique_claim(site_.collection, index, text, fields) : std::nullopt;
      if (!wanted) continue;
      for (const RecordId& holder : indexes_.holders(index, fields.at(index.field).value)) {
        if (stays(holder)) throw wanted->clash_with(holder);
        if (holder != id) in_the_way.push_back(holder);
      }
    }
    return in_the_way;
  }

  void warn_of_schema(const RecordId& id, std::string_view bytes) {
    try {
      if (schema_) std::ignore = schema_->require_no_new_violation(bytes, {});
    } catch (const ContentError& error) {
      plan_.warnings.push_back({path_of(id), "it breaks the schema: " + error.problem()});
    }
  }

  void put_in_order() {
    const std::vector<DirectoryPlan::Write> by_id = std::exchange(directory_.writes, {});
    for (const std::vector<std::size_t>& group : groups_in_writing_order(holders_)) {
      for (const std::size_t number : group)
        directory_.writes.emplace_back(by_id[number]).needs_next = number != group.back();
    }
  }

  [[nodiscard]] bool has_an_order() const {
    return site_.layout().is_ledger && site_.state_number().value_or(kDone) != kDone && !request_.only &&
           request_.field_names.empty();
  }

  /// A line can only be added at the end. So from the first record that is out of place on, all are written.
  void restore_order(const RecordOrder& order, FunctionRef<const std::vector<RecordId>&()> stored_ids) {
    const std::vector<RestoreSource::Record>& records = directory_.source->records;
    std::vector<std::optional<DirectoryPlan::Write>> writes(records.size());
    const auto write_of = [&](const RestoreSource::Record* record) -> auto& {
      return writes[static_cast<std::size_t>(record - records.data())];
    };
    for (const DirectoryPlan::Write& write : std::exchange(directory_.writes, {}))
      write_of(write.record) = write;
    // Records that the source lacks are mostly newer, and the old ones are not to go behind them.
    directory_.restores_order =
        directory_.is_new || request_.deletes ||
        std::ranges::none_of(stored_ids(), [&](const RecordId& id) { return stays(id); });
    std::unordered_map<RecordId, std::size_t> places;
    if (directory_.restores_order && !unchanged_.empty()) {
      for (const RestoreSource::Record* record : unchanged_)
        write_of(record) = {.record = record, .is_new = false, .only_moves = true};
      for (const RecordId& id : store_.open_unwatched(site_)->ids_in_order())
        places.emplace(id, places.size() + 1);
    }

    std::vector<RecordId> ids;
    std::ranges::transform(records, std::back_inserter(ids), &RestoreSource::Record::id);
    std::size_t last_place = 0;
    for (const std::size_t number : order.arrange(ids)) {
      const auto& write = writes[number];
      if (!write) continue;
      if (directory_.writes.empty() && write->only_moves && places[ids[number]] > last_place) {
        last_place = places[ids[number]];
        continue;
      }
      if (write->only_moves && !needs_no_check(caller_)) engine_->require_write(caller_, ids[number]);
      directory_.writes.push_back(*write);
    }
  }

  const Caller& caller_;
  Store& store_;
  const Directory& root_;
  const RestoreSource& source_;
  const RestoreRequest& request_;
  DirectoryPlan& directory_;
  RestorePlan& plan_;
  Site site_;
  std::unique_ptr<CollectionWriter> engine_;
  DocumentPaths paths_;
  IndexReader indexes_;
  IndexDefinitions unique_;
  /// Those that the collection has while its records are written.
  IndexDefinitions stored_indexes_;
  std::optional<Schema> schema_;
  /// Who has each unique value in the end.
  ClaimedValues claimed_;
  /// For each write, the records that have one of its unique values now.
  std::vector<Claimant> holders_;
  /// Only of a log or a queue.
  std::vector<const RestoreSource::Record*> unchanged_;
};

}  // namespace

void check_records(const Caller& caller, Store& store, const RestoreSource& source,
                   const RestoreRequest& request, const Description& wanted,
                   FunctionRef<const std::vector<RecordId>&()> stored_ids, DirectoryPlan& directory,
                   RestorePlan& plan) {
  RecordsCheck(caller, store, source, request, wanted, directory, plan).run(stored_ids);
}

}  // namespace storhfs
