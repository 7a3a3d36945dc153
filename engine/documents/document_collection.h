#pragma once

#include "engine/collection/collection.h"
#include "engine/documents/document_tracker.h"
#include "engine/documents/index/document_indexes.h"

namespace storhfs {

/// One file for each record, in buckets.
class DocumentCollection final : public Collection {
 public:
  DocumentCollection(const Source& source, const Site& site, std::shared_ptr<WatchSet> watches)
      : source_(source), paths_(site.collection), tracker_(source, paths_, std::move(watches)) {}

  ContentPtr description() override;
  FileStat description_stat() override;
  Footprint footprint() override { return tracker_.footprint(); }

  std::optional<FileStat> stat(const RecordId& id) override { return tracker_.stat(id); }
  ContentPtr open(const RecordId& id) override;
  ContentPtr hold(const RecordId& id) override;
  BulkRead bulk_read() override;
  [[nodiscard]] std::string backing_path(const std::optional<RecordId>& id) const override {
    return id ? paths_.record(*id) : paths_.manifest();
  }
  [[nodiscard]] const FieldIndexes* indexes() const override { return &indexes_; }
  bool reports_changes(const RecordId& id) override { return tracker_.watches(id.bucket()); }

  LiveIds& ids() override { return tracker_.ids(); }
  LiveIds::Bookmark bookmark() override { return tracker_.bookmark(); }
  void require_complete_listing() override { tracker_.require_complete_listing(); }

  void require_access(const Caller& caller, const std::optional<RecordId>& id, unsigned rights) override;
  void require_listing(const Caller& caller) override;

  bool refresh(const RecordId& id) override { return tracker_.refresh(id); }
  DirectoryChange absorb(std::span<const WatchEvent> events) override { return tracker_.absorb(events); }

 private:
  const Source& source_;
  DocumentPaths paths_;
  DocumentIndexes indexes_{source_.root(), paths_};
  DocumentTracker tracker_;
};

}  // namespace storhfs
