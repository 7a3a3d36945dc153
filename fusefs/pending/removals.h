#pragma once

#include "fusefs/holds/authors.h"
#include "fusefs/pending/flusher.h"

namespace storhfs {

/// Takes records out of one directory. Each removal is of one version, so that it never takes a later write
/// along. Its callers hold the name's lock. Thread-safe.
class Removals : Pinned {
 public:
  enum class Way : std::uint8_t { kUnlinked, kMovedAside };

  Removals(DirectoryWriter& writer, History& history, Overlay& overlay, Flusher& flusher, Authors& authors,
           Duration delay)
      : writer_(writer),
        history_(history),
        overlay_(overlay),
        flusher_(flusher),
        authors_(authors),
        delay_(delay) {}

  /// Removes the record, mostly after a delay, once `before` has seen the version that will go, in this
  /// presentation. Throws ENOENT, or HistoryUnwritable if it could not be undone. If a lock is busy, it says
  /// so before it calls `before`.
  void remove(const Caller& caller, const RecordId& id, const Presentation& presentation,
              FunctionRef<void(const Content&)> before, Way way = Way::kUnlinked);
  /// At once, for a version that `operation` has saved in `collection`. Throws EBUSY if the record is another
  /// by now.
  void remove_moved(const Caller& caller, const RecordId& id, const ContentPtr& moved,
                    const std::string& collection, const OperationPtr& operation);
  /// To another state of the same queue, in one step. Throws ENOENT.
  void move_to_state(const Caller& caller, const RecordId& id, const std::string& state);

  // Both cancel the removal of a record that someone else has written since.
  void notice_change(const RecordId& id);
  void notice_changes(FunctionRef<bool(const RecordId&)> doubtful);

  /// Tells `errors` that a removal has given way to a later write.
  void report_overtaken(const RecordId& id);
  /// The name is saved again, so its removal was the first half of a save.
  void withdraw_report(const RecordId& id);

 private:
  void remove_recorded(const Caller& caller, const RecordId& id, const Presentation& presentation,
                       FunctionRef<void(const Content&)> before, Way way);
  [[nodiscard]] bool must_go_at_once(CollectionWriter& engine, const RecordId& id) const;
  Outcome commit(const Caller& caller, const Mutation& mutation);
  void delay(PendingChange removal);

  DirectoryWriter& writer_;
  History& history_;
  Overlay& overlay_;
  Flusher& flusher_;
  Authors& authors_;
  Duration delay_;
};

}  // namespace storhfs
