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

void LedgerRights::refuse(const std::string& shown, std::string_view what, std::string_view other_remedy) {
  const Site site = writer_.current()->site();
  const std::string reason = fmt::format(
      "{}: {}, because all records of a {} have the same owner, mode and ACL; set those on {}, or {}", shown,
      what, site.layout().name, join_path(site.collection, kDescriptionName), other_remedy);
  // One line serves for all the records of a `chmod *`.
  authors_.notes.set("shared rights " + site.collection, site.collection, {reason});
  throw Error(EPERM, reason);
}

void LedgerRights::require_kept_private(const RecordId& id, const AttributeChange& rights) {
  const auto shared = rights.changes_rights() ? shared_by(id) : std::nullopt;
  if (shared && shuts_out_more(changed_by(*shared, rights), *shared))
    refuse(writer_.path(), "a private file cannot be moved here", "let the same users read the file first");
}

}  // namespace storhfs
