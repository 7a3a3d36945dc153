#pragma once

#include "fusefs/drafts/draft.h"
#include "fusefs/tree/record_file.h"

namespace storhfs {

/// What one lookup or create found. Nobody else gets this node by its name, so it can be written to without
/// readers seeing the size or the pages of the draft. All opens of it share one draft.
class PrivateFile final : public RecordFile {
 public:
  PrivateFile(std::shared_ptr<RecordFiles> names, const RecordOrDescription& name, Presentation presentation,
              FoundFile found)
      : RecordFile(std::move(names), name, std::move(presentation)), found_(std::move(found)) {}

  /// For a create, whose save is to have `mode`, if that is set. The caller holds the name's lock.
  std::unique_ptr<Handle> open_new(const Caller& caller, int flags, std::optional<mode_t> mode);
  /// The kernel knows this file as that shared node.
  void stand_in_for(NodeId node) { stands_in_for_ = node; }

  Attributes attributes() override;
  Acl acl(AclKind kind) override;
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;

  void renew(const Caller& caller, ContentHandle& reader) override;
  /// Only where nobody can write.
  bool take_over(Node& fresh) override;

 private:
  [[nodiscard]] FoundFile found() {
    const Lock lock(mutex_);
    return found_;
  }
  [[nodiscard]] std::shared_ptr<Draft> own_draft();
  /// Its own draft, or else the unsaved file that it was found as. Null if there is neither.
  [[nodiscard]] std::shared_ptr<Draft> shown_draft();
  /// Null unless the caller may see the bytes of shown_draft().
  [[nodiscard]] std::shared_ptr<Draft> draft_open_to(const Caller& caller);
  std::shared_ptr<Draft> start_draft(Draft::Opening opening);
  std::shared_ptr<Draft> make_draft() REQUIRES(mutex_);
  std::unique_ptr<Handle> handle_on(std::shared_ptr<Draft> draft, const Caller& caller, int flags);
  void find_again() REQUIRES(mutex_);
  void drop_kernel_attributes() const;

  std::atomic<NodeId> stands_in_for_ = NodeId::kNone;
  Mutex mutex_;
  FoundFile found_ GUARDED_BY(mutex_);
  std::weak_ptr<Draft> draft_ GUARDED_BY(mutex_);  // Its handles own it.
};

}  // namespace storhfs
