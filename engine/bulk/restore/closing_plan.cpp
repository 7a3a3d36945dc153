#include "engine/bulk/restore/closing_plan.h"

#include <algorithm>

#include "engine/bulk/restore/restored_rights.h"
#include "engine/durable/kept_rights.h"
#include "engine/format/document_paths.h"
#include "engine/os/access.h"
#include "engine/store/engines.h"
#include "engine/util/error.h"

namespace storhfs {
namespace {

/// Of one directory that stands for a collection's own and the hidden ones on the way to its records.
Ownership rights_to_records(HiddenRights hidden, const Ownership& own) {
  hidden.erase(DocumentPaths("").entries());
  hidden.insert_or_assign("", own);
  return rights_for_copy(hidden);
}

AttributeChange closing_of_files(const Caller& caller, Store& store, const Site& site,
                                 const RestoreSource::Packed& packed) {
  if (!site.layout().is_ledger || !packed.description) return {};
  const auto engine = traits_of(site.engine).make_writer(store.workspace(), site, {});
  const auto file = store.root().find_file(engine->backing_path(std::nullopt), O_PATH);
  return file ? closing_of_file(caller, Ownership::of(*file), packed.description->owner) : AttributeChange();
}

bool may_close(const Caller& caller, Store& store, const DirectoryPlan& directory,
               const std::optional<Site>& now) {
  const Directory& root = store.root();
  const bool closes = !directory.closing.empty() || !directory.closing_of_files.empty();
  if (closes && ::geteuid() != 0 && ::geteuid() != root.open_directory(directory.path).stat().uid)
    return false;
  return unless_it_fails_with({EPERM, EACCES}, [&] {
    if (!directory.closing.empty()) require_change(caller, root, directory.path, directory.closing);
    if (now && !directory.closing_of_files.empty())
      traits_of(now->engine)
          .make_writer(store.workspace(), *now, {})
          ->require_change(caller, std::nullopt, directory.closing_of_files);
    return true;
  });
}

bool is_more_open(const Caller& caller, Store& store, const Site& site, const RestoreSource::Packed& packed) {
  const Ownership present = rights_to_records(hidden_rights_of(store.root(), site),
                                              Ownership::of(store.root().open_directory(site.collection)));
  return !closing_of_files(caller, store, site, packed).empty() ||
         !closing_of_directory(caller, present, rights_to_records(packed.hidden, packed.owner)).empty();
}

/// In another user's store, a copy's owner may only be the account that keeps the backup.
bool may_own(uid_t user, const Directory& root, const std::string& path) {
  const std::vector<Ownership> above = KeptRights::of(root, path).directories;
  return std::ranges::count(above, user, &Ownership::uid) > 0 ||
         std::ranges::count(above, uid_t{0}, &Ownership::uid) == std::ssize(above);
}

}  // namespace

Closing plan_closing(const Caller& caller, Store& store, DirectoryPlan& directory,
                     const std::optional<Site>& now, FunctionRef<RecordsAtStake()> records) {
  const RestoreSource::Packed& packed = *directory.source;
  // Loose records may lie in any directory, whose rights then say nothing.
  if (!packed.description && (now || !packed.records.empty())) return Closing::kNeedless;
  const Ownership present = Ownership::of(store.root().open_directory(directory.path));
  AttributeChange closing = closing_of_directory(caller, present, packed.owner);
  const bool shows_more = now && is_more_open(caller, store, *now, packed);
  if (closing.empty() && !shows_more) return Closing::kNeedless;
  if (const RecordsAtStake at_stake = records(); at_stake != RecordsAtStake::kTheFirst)
    return at_stake == RecordsAtStake::kBesideOthers && shows_more ? Closing::kImpossible
                                                                   : Closing::kNeedless;

  // Closed as root's, it would keep out the copy's owner too.
  if (!closing.empty() && present.uid == 0 && packed.owner.uid != 0) {
    if (!may_own(packed.owner.uid, store.root(), directory.path)) return Closing::kImpossible;
    closing.uid = packed.owner.uid;
  }
  directory.closing = closing;
  if (now && now == directory.site)
    directory.closing_of_files = closing_of_files(caller, store, *now, packed);
  if (may_close(caller, store, directory, now)) return Closing::kPlanned;
  directory.closing = directory.closing_of_files = {};
  return Closing::kImpossible;
}

}  // namespace storhfs
