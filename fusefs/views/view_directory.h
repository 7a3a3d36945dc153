#pragma once

#include "fusefs/views/view.h"
#include "fusefs/views/view_listing.h"
#include "fusefs/views/visits.h"

namespace storhfs {

/// The records that a view selects. They and the scratch files here are the collection's own, so every change
/// goes the same way as there. A write may end a membership, so the kernel keeps a name only until its record
/// changes.
class ViewDirectory final : public WritableDirectory {
 public:
  /// `above` is as Visits takes it.
  ViewDirectory(View view, std::shared_ptr<Visits> above)
      : WritableDirectory(view.volume()),
        view_(std::move(view)),
        visits_(std::make_shared<Visits>(volume(), std::move(above))) {}

  [[nodiscard]] const View& view() const { return view_; }
  Attributes attributes() override { return view_.attributes(); }
  Attributes attributes_for(const Caller& caller) override;
  /// Takes only times, which `rsync -a` sets. Rights would change for the whole collection.
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  Acl acl(AclKind kind) override { return view_.directory().acl(kind); }
  void sync(const Caller& caller) override { view_.directory().sync(caller); }
  Place place_of(std::string_view name) override;

  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister lister) override;
  std::shared_ptr<Node> record_node(NodeId node, const RecordVersion& version) override;
  [[nodiscard]] std::string record_name(const RecordId& id) const override {
    return view_.presentation().file_name(id);
  }
  void prefetch(const Caller& reader) override;
  void require_free(const Caller& caller, std::string_view name) override;
  Created create(const Caller& caller, std::string_view name, NewMode mode, int flags) override;
  Entry make_directory(const Caller& caller, std::string_view name, mode_t mode) override;
  void remove_file(const Caller& caller, std::string_view name) override;
  void remove_directory(const Caller& caller, std::string_view name) override;
  void rename(const Caller& caller, std::string_view name, Node& new_parent, std::string_view new_name,
              bool may_replace) override;
  /// For rmdir. The records that have taken the place of those that the caller removed under a limit do not
  /// count: a failure would invite another `rm -r`.
  [[nodiscard]] bool is_empty_for(const Caller& caller);

 private:
  class ViewedRecord;
  struct Attempt {
    pid_t thread;
    Instant time;
    bool operator==(const Attempt&) const = default;
  };

  [[nodiscard]] std::shared_ptr<ViewDirectory> shared() {
    return std::static_pointer_cast<ViewDirectory>(shared_from_this());
  }
  /// Whether a name that a lookup has just failed to find is in use.
  bool hides(std::string_view name);
  /// For a record that the view does not contain: whether the caller is not to find its name.
  bool is_out_of_sight(const Caller& caller, const RecordId& id, std::string_view name);
  /// Throws ENOENT if the kernel has yet to drop the name of a record that has left.
  void require_still_here(const Caller& caller, std::string_view name);
  /// Whether the caller's own save has just taken the record out. Tools look at a file once it is saved.
  bool just_saved(const Caller& caller, const RecordId& id);
  /// Whether the caller has just been told EEXIST. mv then examines the name, and needs to find it.
  bool just_found_taken(const Caller& caller, const RecordId& id);
  bool has_visited(const Caller& caller, const RecordId& id);
  [[nodiscard]] HoldKey key_of(const RecordId& id) const;
  void require_seen(const Caller& caller, const Place& from, const Place& to) override;
  [[noreturn]] void refuse_hidden(const Caller& caller, std::string_view name) const;

  /// Throws if the caller seems to take the record for a copy, or has not chosen the view.
  void require_meant_removal(const Caller& caller, const RecordId& id, std::string_view name);

  View view_;
  std::shared_ptr<Visits> visits_;
  Children children_;
  ViewNames names_;
  RecentIds<pid_t> visitors_;
  RecentIds<Attempt> found_taken_;
};

/// All that rmdir does in a view's path. A step that lacks an argument is never empty.
void require_empty_view(const Caller& caller, Node& directory);

}  // namespace storhfs
