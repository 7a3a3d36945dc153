#include "fusefs/save/ledger_rights.h"

#include <fmt/format.h>

#include "engine/os/own_rights.h"
#include "engine/util/path.h"

namespace storhfs {

std::optional<Ownership> LedgerRights::shared_by(const RecordId& id) {
  const auto engine = writer_.current();
  if (!engine->site().layout().is_ledger) return std::nullopt;
  const auto file = writer_.root().find_file(engine->backing_path(id), O_PATH);
  return file ? Ownership::of(*file) : usual_record_ownership(writer_.root(), engine->site().collection);
}

void LedgerRights::refuse(std::string_view what, std::string_view other_remedy) {
  const Site site = writer_.current()->site();
  const std::string reason = fmt::format(
      "{}: {}, because all records of a {} have the same owner, mode and ACL; set those on {}, or {}",
      shown_path(writer_.path()), what, site.layout().name, join_path(site.collection, kDescriptionName),
      other_remedy);
  // One line serves for all the records of a `chmod *`.
  authors_.notes.set("shared rights " + site.collection, site.collection, {reason});
  throw Error(EPERM, reason);
}

void LedgerRights::require_kept_private(const RecordId& id, const AttributeChange& rights) {
  const auto shared = rights.changes_rights() ? shared_by(id) : std::nullopt;
  if (shared && shuts_out_more(changed_by(*shared, rights), *shared))
    refuse("a private file cannot be stored here", "let the same users read the file first");
}

void LedgerRights::require_kept_private(CallerId saver, const RecordId& id, const AttributeChange& rights) {
  if (!rights.changes_rights()) return;
  const Site site = writer_.current()->site();
  if (site.layout().is_ledger && !authors_.makers.has_described(authors_.holdings.process(saver), site))
    require_kept_private(id, rights);
}

void LedgerRights::require_unchanged(const Caller& caller, const RecordId& id,
                                     const AttributeChange& change) {
  const auto shared = change.changes_rights() ? shared_by(id) : std::nullopt;
  if (!shared) return;
  Ownership wanted = changed_by(*shared, change);
  if (wanted.mode == shared->for_file().mode) wanted.mode = shared->mode;  // That is what a record shows.
  if (wanted == *shared) return;
  const ProcessPtr process = authors_.holdings.process(CallerId::of(caller));
  const Site site = writer_.current()->site();
  if (!authors_.makers.has_saved(process, site, id) ||
      (shuts_out_more(wanted, *shared) && !authors_.makers.has_described(process, site)))
    refuse("the rights of one record cannot be changed", "move the record to a collection of documents");
}

void LedgerRights::require_state_kept_private(const Caller& caller, const AttributeChange& change) {
  const Site site = writer_.current()->site();
  if (site.state.empty()) return;
  const Ownership shared = Ownership::of(writer_.root().open_directory(site.collection));
  // Not the owners, since `chown -R` comes to a directory after what is in it.
  const Ownership wanted = changed_by(shared, {.mode = change.mode, .acl = change.acl});
  if ((shuts_out_more(wanted, shared, R_OK) || shuts_out_more(wanted, shared, X_OK)) &&
      !authors_.makers.has_saved_anything(authors_.holdings.process(CallerId::of(caller))))
    refuse("one state cannot be made private", "on the queue's directory");
}

}  // namespace storhfs
