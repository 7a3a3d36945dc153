#pragma once

#include "engine/store/directory_writer.h"
#include "fusefs/holds/authors.h"

namespace storhfs {

/// The records of a log or a queue share their files, and so have no rights of their own. This refuses what
/// would succeed without having happened: it throws EPERM, and tells `errors` what to do instead. It has no
/// objection in a collection of documents. Thread-safe.
class LedgerRights : Pinned {
 public:
  LedgerRights(DirectoryWriter& writer, Authors& authors) : writer_(writer), authors_(authors) {}

  /// For a file that is to become the record, and must not have more readers than `rights` give it.
  void require_kept_private(const RecordId& id, const AttributeChange& rights);

  // A program that copies or saves a file sets its rights too, so these let it do that to what it has written
  // itself. It may shut readers out only if it has written the description, whose rights may come last.

  /// For the rights that come with a save.
  void require_kept_private(CallerId saver, const RecordId& id, const AttributeChange& rights);
  /// For a chmod, chown or setfacl of a record.
  void require_unchanged(const Caller& caller, const RecordId& id, const AttributeChange& change);
  /// The same for the directory, which if it is a state has the rights of its queue's.
  void require_state_kept_private(const Caller& caller, const AttributeChange& change);

 private:
  /// Of the file that holds the record, or will. Empty for a document.
  [[nodiscard]] std::optional<Ownership> shared_by(const RecordId& id);
  [[noreturn]] void refuse(std::string_view what, std::string_view other_remedy);

  DirectoryWriter& writer_;
  Authors& authors_;
};

}  // namespace storhfs
