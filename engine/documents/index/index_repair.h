#pragma once

#include "engine/documents/index/index_image.h"
#include "engine/documents/index/index_update.h"
#include "engine/durable/journal.h"
#include "engine/os/caller.h"

namespace storhfs {

/// What every change to a document collection works with. Its maker holds the collection's lock.
struct LockedDocuments {
  const Caller& caller;
  DurableTree& tree;
  const DocumentPaths& paths;
  Ownership owner;
  const Journal& journal;

  /// For work that must not stop halfway.
  [[nodiscard]] LockedDocuments for_caller(const Caller& other) const {
    return {other, tree, paths, owner, journal};
  }
  [[nodiscard]] const Directory& root() const { return tree.root(); }
};

/// Makes the indexes agree with the records that `intent` names, as they are now, and finishes the journal.
void heal_indexes(const LockedDocuments& documents, const IndexIntent& intent);

}  // namespace storhfs
