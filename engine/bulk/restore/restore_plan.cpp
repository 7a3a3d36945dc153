#include "engine/bulk/restore/restore_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/backup/store_id.h"
#include "engine/bulk/restore/closing_plan.h"
#include "engine/bulk/restore/records_check.h"
#include "engine/bulk/restore/unfinished_queues.h"
#include "engine/format/catalog.h"
#include "engine/format/detection.h"
#include "engine/format/record_fields.h"
#include "engine/json/encoding.h"
#include "engine/os/access.h"
#include "engine/store/engines.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

std::string kind_of(const std::optional<Site>& site) {
  if (!site) return "a plain directory";
  return site->state.empty() ? fmt::format("a {} collection", site->layout().name) : "a state of a queue";
}

class RestorePlanner : Pinned {
 public:
  RestorePlanner(const Caller& caller, Store& store, const RestoreSource& source,
                 const RestoreRequest& request)
      : caller_(caller),
        store_(store),
        source_(source),
        request_(request),
        stored_(outline_of(store.root(), request.path)) {
    if (request.only)
      std::erase_if(stored_, [&](const auto& directory) { return directory.first != request.path; });
  }

  RestorePlan run() && {
    for (const RestoreProblem& problem : source_.problems()) {
      const bool is_skipped = request_.skips_corrupt && RecordId::from_file_name(base_name(problem.path));
      (is_skipped ? plan_.left_out : plan_.problems)
          .push_back({join_path(request_.path, problem.path), problem.reason});
    }
    for (const auto& [path, packed] : source_.directories())
      sources_.emplace(join_path(request_.path, path), &packed);
    if (sources_.empty()) return std::move(plan_);
    if (!request_.field_names.empty()) {
      plan_fields();
      return std::move(plan_);
    }
    require_room_for(request_.path);
    if (const std::string parent(parent_path(request_.path)); !root().find_directory(parent))
      throw Error(ENOENT, parent + " does not exist; restore that too, or make it first");
    if (request_.deletes && !request_.only && plan_.problems.empty()) require_same_store();
    for (const auto& directory : sources_)
      guarded(directory.first, [&] { plan_directory(directory.first, *directory.second); });
    for (const auto& directory : stored_) {
      if (request_.deletes && !sources_.contains(directory.first))
        guarded(directory.first, [&] { plan_removal(directory.first, directory.second); });
    }
    plan_.adopts_store_id = !request_.store_id.empty() && plan_.problems.empty() &&
                            unless_it_fails([&] { return becomes_the_sources_store(); });
    return std::move(plan_);
  }

 private:
  [[nodiscard]] const Directory& root() const { return store_.root(); }

  void guarded(const std::string& path, FunctionRef<void()> work) {
    try {
      work();
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      plan_.problems.push_back(RestoreProblem::of(caller_, root(), path, error));
    }
  }

  [[nodiscard]] std::optional<Site> stored_site(const std::string& path) const {
    const auto found = stored_.find(path);
    return found != stored_.end() ? found->second : std::nullopt;
  }

  const std::vector<RecordId>& stored_ids(const std::optional<Site>& site) {
    const std::string key = site ? site->path() : "/";
    if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
    std::vector<RecordId> ids;
    if (site && site->state_number()) {
      const auto collection = store_.open_unwatched(*site);
      store_.source().require_access(caller_, site->collection, R_OK | X_OK);
      collection->require_listing(caller_);
      ids = collection->all_ids();
    }
    return ids_[key] = std::move(ids);
  }

  [[nodiscard]] bool has_any_record(const Site& site) {
    if (!site.layout().has_jobs()) return !stored_ids(site).empty();
    return std::ranges::any_of(site.layout().states, [&](std::string_view state) {
      return !stored_ids(Site{site.engine, site.collection, std::string(state)}).empty();
    });
  }

  /// In how many of the source's directories a record of this site is. A job may be in any state.
  [[nodiscard]] std::size_t copies_in_source(const Site& site, const RecordId& id) const {
    const auto has = [&](std::string_view state) {
      const auto found = sources_.find(join_path(site.collection, state));
      return found != sources_.end() && found->second->find(id) != nullptr;
    };
    if (site.state.empty()) return has("") ? 1 : 0;
    return static_cast<std::size_t>(std::ranges::count_if(site.layout().states, has));
  }

  void require_same_store() {
    bool has_records = false;
    for (const auto& [path, site] : stored_) {
      for (const RecordId& id : stored_ids(site)) {
        if (site && copies_in_source(*site, id) > 0) return;
        has_records = true;
      }
    }
    if (has_records)
      throw Error(EINVAL,
                  "the source has none of the records that are there now, so --delete would remove them all; "
                  "if it is the right source, restore it without --delete first");
  }

  /// Jobs come and go, and so do not tell one store from another.
  bool becomes_the_sources_store() {
    if (!request_.path.empty() || request_.only || request_.store_id == find_store_id(root())) return false;
    require_access(caller_, root(), "", W_OK | X_OK);
    return request_.deletes || std::ranges::all_of(stored_, [&](const auto& directory) {
             const auto& site = directory.second;
             return !site || site->layout().has_jobs() ||
                    std::ranges::all_of(stored_ids(site),
                                        [&](const RecordId& id) { return copies_in_source(*site, id) > 0; });
           });
  }

  void plan_fields() {
    for (const auto& source : sources_) {
      const std::optional<Site> site = stored_site(source.first);
      if (!site || !site->state_number() || is_left_alone(site)) continue;
      guarded(source.first, [&] {
        DirectoryPlan directory{source.first, source.second, site};
        check_records(
            caller_, store_, source_, request_, plan_descriptions(directory, *site, std::nullopt),
            [&]() -> const std::vector<RecordId>& { return stored_ids(site); }, directory, plan_);
        plan_.directories.push_back(std::move(directory));
      });
    }
    for (const std::string& field :
         plan_.problems.empty() ? request_.field_names : std::vector<std::string>()) {
      if (!plan_.fields_met.contains(field))
        plan_.problems.push_back(
            {request_.path, fmt::format("no record that both sides have has the field {}", field)});
    }
  }

  /// Whether an earlier run has put its jobs there, and nobody has moved or added one since.
  bool is_half_restored(const Site& queue) {
    if (!UnfinishedQueues(store_.tree()).has(queue.collection)) return false;
    return std::ranges::all_of(layout_of(queue.engine).states, [&](std::string_view state) {
      const Site site{queue.engine, queue.collection, std::string(state)};
      const auto copy = sources_.find(site.path());
      return std::ranges::all_of(stored_ids(site), [&](const RecordId& id) {
        return copy != sources_.end() && copy->second->find(id) != nullptr;
      });
    });
  }

  bool is_left_alone(const std::optional<Site>& site) {
    if (!site || !site->layout().has_jobs() || request_.restores_queues || is_half_restored(*site))
      return false;
    if (std::ranges::count(plan_.queues_left_alone, site->collection) == 0)
      plan_.queues_left_alone.push_back(site->collection);
    return true;
  }

  std::optional<Description> description_in(const std::string& path, const RestoreSource::Packed& packed) {
    std::optional<Description> description;
    if (packed.description)
      guarded(join_path(path, kDescriptionName),
              [&] { description = Description::parse(to_plain_utf8(packed.description->bytes)); });
    return description;
  }

  [[nodiscard]] std::optional<Site> wanted_site(const std::string& path, const RestoreSource::Packed& packed,
                                                const std::optional<Description>& description) const {
    const auto parent = path != request_.path ? sites_.find(std::string(parent_path(path))) : sites_.end();
    if (parent != sites_.end() && parent->second.state.empty() &&
        layout_of(parent->second.engine).has_state(base_name(path)))
      return Site{parent->second.engine, parent->first, std::string(base_name(path))};
    if (description) return Site{description->engine, path};
    const auto now = stored_site(path);
    if (packed.records.empty()) return now && !now->state.empty() ? now : std::nullopt;
    return now.value_or(Site::of_plain(path));
  }

  [[nodiscard]] bool is_of_another_kind(const DirectoryPlan& directory, const std::optional<Site>& now) {
    const bool is_top = directory.path == request_.path;
    if (!now) return is_top && directory.site && stored_.size() > 1 && sources_.size() == 1;
    if (!directory.site) return is_top && sources_.size() > 1;
    return directory.site != now && (!now->state.empty() || has_any_record(*now));
  }

  /// A source that is of another kind than PATH is mostly another directory than the user meant.
  void require_same_kind(const DirectoryPlan& directory, const std::optional<Site>& now) {
    if (is_of_another_kind(directory, now))
      throw Error(EINVAL, fmt::format("it is {}, and the source has {} in its place", kind_of(now),
                                      kind_of(directory.site)));
  }

  /// Throws unless the mount would show a directory at `path`.
  void require_room_for(const std::string& path) const {
    if (path.empty()) return;
    const std::string parent(parent_path(path));
    const std::string_view name = base_name(path);
    require_room_for(parent);
    const auto site = sites_.contains(parent) ? std::optional(sites_.at(parent)) : find_site(root(), parent);
    if (site && !site->state.empty()) throw Error(EPERM, "a queue's states hold only jobs");
    if (site && site->layout().has_state(name)) return;
    Occupants occupants = Occupants::of(root(), parent);
    if (site) occupants.engines.push_back(site->engine);
    const auto copy = sources_.find(path);
    const std::string reason = copy != sources_.end() && copy->second->description
                                   ? why_name_is_hidden(occupants, name)
                                   : why_hidden(root(), occupants, path);
    if (!reason.empty()) throw Error(EPERM, reason);
    if (root().stat_of(path) && !root().find_directory(path))
      throw Error(EEXIST, fmt::format("the store has something named {} that the mount does not show", name));
  }

  /// Empty if it is damaged.
  [[nodiscard]] std::optional<Description> stored_description(const Site& site) const {
    return unless_it_fails_with({EIO}, [&] {
      const auto collection = store_.open_unwatched({site.engine, site.collection});
      collection->require_access(caller_, std::nullopt, R_OK);
      return std::optional(Description::parse(collection->description()->read_all()));
    });
  }

  /// Returns the description that the records will have in the end.
  Description plan_descriptions(DirectoryPlan& directory, const Site& site,
                                const std::optional<Description>& wanted) {
    if (!site.state.empty() && descriptions_.contains(site.collection))
      return descriptions_.at(site.collection);
    if (directory.is_new) return *(directory.first_description = wanted.value_or(Description()));
    const auto now = stored_description(site);
    if (!wanted && !now) throw Error(EIO, "its description is damaged");
    if (!wanted || (now && now->text() == wanted->text()))
      return wanted.value_or(now.value_or(Description()));
    traits_of(site.engine).make_writer(store_.workspace(), site, {})->require_write(caller_, std::nullopt);
    directory.last_description = wanted;
    const bool has_other_indexes = !now || now->indexes != wanted->indexes;
    plan_.warnings.push_back(
        {directory.path, has_other_indexes ? "it gets other indexes; restart every process that has it open"
                                           : "it gets another schema"});
    Description looser = now.value_or(Description{site.engine});
    const auto is_to_go = [&](const IndexDefinition& index) {
      return index.unique && std::ranges::count(wanted->indexes, index) == 0;
    };
    if (std::erase_if(looser.indexes, is_to_go) > 0 || !now) directory.first_description = looser;
    return *wanted;
  }

  /// For a directory in which --delete is to leave no collection.
  void require_certain_lack(const std::optional<Site>& site) {
    if (site && site->state.empty() && !request_.is_as_stored && !request_.is_forced && has_any_record(*site))
      throw Error(
          EINVAL,
          "the source lacks this collection, and without a manifest it may be only a part of a backup; "
          "name the part to restore as PATH, or give --force to remove the collection");
  }

  void plan_removals(DirectoryPlan& directory, const std::optional<Site>& now) {
    if (!now || !request_.deletes) return;
    const auto engine = traits_of(now->engine).make_writer(store_.workspace(), *now, {});
    for (const RecordId& id : request_.only ? *request_.only : stored_ids(now)) {
      if (copies_in_source(*now, id) > 0 || (request_.only && !engine->stat(id))) continue;
      if (request_.is_incomplete || !source_.problems().empty())
        throw Error(
            EINVAL,
            "the source may lack records, so it cannot say which to delete; restore without --delete");
      guarded(join_path(directory.path, id.file_name()), [&] {
        if (!needs_no_check(caller_)) engine->require_write(caller_, id);
        directory.removals.push_back(id);
      });
    }
  }

  void note_missing_description(const DirectoryPlan& directory) {
    if (request_.deletes)
      throw Error(EINVAL, fmt::format("--delete needs a whole collection, and the source has no {} here",
                                      kDescriptionName));
    if (!stored_site(directory.path))
      plan_.warnings.push_back(
          {directory.path,
           fmt::format("the source has no {} here, so its records become documents without indexes",
                       kDescriptionName)});
  }

  /// Whether `test` holds for a stored record at or below `path`.
  bool any_record(const std::string& path, FunctionRef<bool(const Site&, const RecordId&)> test) {
    return std::ranges::any_of(stored_, [&](const auto& directory) {
      const std::optional<Site>& site = directory.second;
      return site && is_at_or_below(directory.first, path) &&
             std::ranges::any_of(stored_ids(site), [&](const RecordId& id) { return test(*site, id); });
    });
  }

  RecordsAtStake records_at_stake(const std::string& path) {
    const auto brings_some = [&](const auto& source) {
      return is_at_or_below(source.first, path) && !source.second->records.empty();
    };
    if (std::ranges::none_of(sources_, brings_some)) return RecordsAtStake::kNone;
    if (!any_record(path, [](const Site&, const RecordId&) { return true; }))
      return RecordsAtStake::kTheFirst;
    return any_record(path,
                      [&](const Site& site, const RecordId& id) { return copies_in_source(site, id) > 0; })
               ? RecordsAtStake::kPartlyThere
               : RecordsAtStake::kBesideOthers;
  }

  void plan_rights(DirectoryPlan& directory, const std::optional<Site>& now) {
    if (request_.only || !stored_.contains(directory.path)) return;
    const Closing closing =
        plan_closing(caller_, store_, directory, now, [&] { return records_at_stake(directory.path); });
    if (closing == Closing::kPlanned)
      plan_.warnings.push_back({directory.path, "it is closed to the users whom its copy keeps out"});
    if (closing == Closing::kImpossible && !request_.is_forced)
      throw Error(EACCES, "it lets in users whom its copy keeps out; close it with chmod, or give --force");
  }

  void plan_directory(const std::string& path, const RestoreSource::Packed& packed) {
    const std::optional<Site> now = stored_site(path);
    const auto description = description_in(path, packed);
    DirectoryPlan directory{path, &packed, wanted_site(path, packed, description)};
    if (directory.site) sites_.emplace(path, *directory.site);
    if (is_left_alone(now)) return;
    require_same_kind(directory, now);
    if (directory.site && directory.site->state.empty() && !packed.description && !request_.only)
      note_missing_description(directory);
    directory.is_new = directory.site ? directory.site != now : !stored_.contains(path);
    require_room_for(path);
    if (directory.is_new) require_write_in(caller_, root(), path);
    plan_rights(directory, now);
    if (request_.deletes && !request_.only && !directory.site) require_certain_lack(now);
    plan_removals(directory, now);
    if (const auto& site = directory.site) {
      const Description& wanted = descriptions_[path] = plan_descriptions(directory, *site, description);
      directory.needs_hidden_directories =
          !packed.hidden.empty() &&
          (directory.is_new || (!packed.records.empty() && stored_ids(now).empty()));
      if (directory.needs_hidden_directories) require_write_in(caller_, root(), path);
      for (const RestoreSource::Record& record : packed.records) {
        if (copies_in_source(*site, record.id) > 1)
          plan_.problems.push_back({join_path(path, record.id.file_name()),
                                    "the job is in two states; --force restores it in the earlier one"});
      }
      check_records(
          caller_, store_, source_, request_, wanted,
          [&]() -> const std::vector<RecordId>& { return stored_ids(now); }, directory, plan_);
    }
    plan_.directories.push_back(std::move(directory));
  }

  void plan_removal(const std::string& path, const std::optional<Site>& site) {
    if (is_left_alone(site)) return;
    DirectoryPlan directory{.path = path, .site = site};
    if (!site || site->state.empty()) require_replace(caller_, root(), path);
    require_certain_lack(site);
    plan_removals(directory, site);
    plan_.directories.push_back(std::move(directory));
  }

  const Caller& caller_;
  Store& store_;
  const RestoreSource& source_;
  const RestoreRequest& request_;
  // All by paths in the mount.
  Outline stored_;
  std::map<std::string, std::vector<RecordId>> ids_;
  std::map<std::string, const RestoreSource::Packed*> sources_;
  std::map<std::string, Site> sites_;
  std::map<std::string, Description> descriptions_;
  RestorePlan plan_;
};

}  // namespace

RestorePlan RestorePlan::of(const Caller& caller, Store& store, const RestoreSource& source,
                            const RestoreRequest& request) {
  return RestorePlanner(caller, store, source, request).run();
}

Put put_of_copy(std::string_view bytes, const RestoreRequest& request) {
  Put put{.bytes = to_plain_utf8(bytes),
          .presentation = request.presentation,
          .schema_rule = SchemaRule::kWaived,
          .dialect = request.is_as_stored ? Dialect::kStored : Dialect::kNew};
  if (put.bytes.size() > request.max_record_size)
    throw Error(EFBIG,
                fmt::format("it has more than max_record_size, which is {} bytes", request.max_record_size));
  return put;
}

std::string with_fields_of(std::string_view copy, std::string stored,
                           const std::vector<std::string>& fields) {
  for (const std::string& name : fields) {
    const std::string_view json = RecordField(copy, name).json();
    const RecordField field(stored, name);
    stored = json.empty() ? field.unset() : field.set(json);
  }
  return stored;
}

}  // namespace storhfs
