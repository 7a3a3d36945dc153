#pragma once

#include "engine/collection/unique_claim.h"
#include "engine/documents/index/index_image.h"
#include "engine/store/workspace.h"

namespace storhfs {

/// For a dry run: what the undo would have made so far of the collections whose descriptions it changes.
/// Their records and their descriptions can each keep the other from going back. Not thread-safe.
class UndoForecast : Pinned {
 public:
  explicit UndoForecast(Workspace& workspace) : workspace_(workspace) {}

  /// Throws if the description could not be changed now.
  void change_description(const Caller& caller, const HistoryEntry& change);
  void change_record(const HistoryEntry& change);
  /// As CollectionWriter::check(). Empty unless the collection would have other indexes than it has.
  [[nodiscard]] std::optional<std::vector<UniqueClaim>> check(const std::string& collection,
                                                              const RecordId& id,
                                                              std::string_view bytes) const;

 private:
  /// By field and key.
  using Holders = std::map<std::pair<std::string, std::string>, std::vector<RecordId>>;
  struct Outlook {
    IndexDefinitions wanted;
    IndexImage::Changes changes;
    /// Of the stored records. Set once the wanted indexes would be in force.
    std::optional<Holders> holders;
  };

  static Holders holders_in(const IndexImage& image);
  void require_left_empty(const Site& site, const IndexImage::Changes& changes) const;

  Workspace& workspace_;
  std::map<std::string, Outlook> outlooks_;
};

}  // namespace storhfs
