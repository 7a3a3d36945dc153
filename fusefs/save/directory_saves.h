#pragma once

#include "engine/store/watched_directory.h"
#include "fusefs/drafts/open_drafts.h"
#include "fusefs/pending/removals.h"
#include "fusefs/save/save_pipeline.h"

namespace storhfs {

/// The write path of one directory. What is pending outlives a directory that the kernel forgets.
class DirectorySaves final : CommitObserver, public std::enable_shared_from_this<DirectorySaves> {
 public:
  DirectorySaves(Workspace& workspace, const std::string& path, Refusals& refusals, Authors& authors,
                 const WriteOptions& options, const BackgroundWork& background, const DraftServices& drafting)
      : writer(
            workspace, path, options.writer,
            [this] { overlay.announce({}, Overlay::Listing::kAsTheStoreSays); }, this),
        flusher(
            writer, overlay, background, [this] { return weak_from_this().lock(); },
            [this](const PendingChange& change, const Error& error) { pipeline.refuse_late(change, error); },
            [this](const RecordId& id) { removals.report_overtaken(id); }),
        pipeline(writer, workspace.history(), overlay, flusher, refusals, authors, options),
        removals(writer, workspace.history(), overlay, flusher, authors, options.unlink_delay),
        holdings(authors.holdings),
        reverts(authors.reverts),
        drafting_(drafting) {}

  /// Whether a new one would serve as well.
  [[nodiscard]] bool is_idle() { return overlay.empty() && !flusher.has_late_failure(); }

  [[nodiscard]] NameLocks::Held lock_name(const RecordOrDescription& name) const {
    return {drafting_.names, NameLocks::key_of(writer.path(), name)};
  }
  [[nodiscard]] std::shared_ptr<DraftTarget> target(const RecordOrDescription& name);
  /// The caller holds the name's lock.
  [[nodiscard]] std::shared_ptr<Draft> start_draft(const RecordOrDescription& name,
                                                   const Presentation& presentation, ContentPtr base,
                                                   const FileStat& stat,
                                                   std::function<void()> on_new_stat = {});
  /// For what the watcher has seen.
  void notice_changes(const DirectoryChange& change);
  /// Makes all saves durable, and throws if one has failed late.
  void sync_saves(const Caller& caller);

  DirectoryWriter writer;
  Overlay overlay;
  Flusher flusher;
  SavePipeline pipeline;
  Removals removals;
  OpenDrafts drafts;
  Holdings& holdings;
  Reverts& reverts;
  /// Set it before this is shared. See CommitObserver.
  std::function<void(const std::string& path)> on_becoming_state;

 private:
  void before_change(const RecordId& id) override { reverts.forget(writer, id); }
  void after_change(const Caller& caller, const Site& site, const Mutation& mutation,
                    const Applied& applied) override;
  void before_becoming_state(const std::string& path) override {
    if (on_becoming_state) on_becoming_state(path);
  }

  DraftServices drafting_;
};

}  // namespace storhfs
