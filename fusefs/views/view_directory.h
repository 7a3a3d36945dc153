#pragma once

#include "fusefs/views/view.h"
#include "fusefs/views/visits.h"

namespace storhfs {

/// What a view selected when it was opened or last rewound.
class ViewListing final : public Listing {
 public:
  ViewListing(View view, const Caller& caller, std::shared_ptr<Visits> visits);

 private:
  [[nodiscard]] std::size_t own_ids() const override { return answer_->ids.size(); }
  std::vector<Name> other_names() override { return {}; }
  std::vector<RecordId> ids_after(const std::optional<RecordId>& after, std::size_t most) override;
  std::optional<RecordId> find_by_fingerprint(std::uint64_t fingerprint) override;
  std::optional<Entry> record_entry(const RecordId& id, bool with_node) override;
  void append_record_name(const RecordId& id, std::string& name) const override {
    name += view_.presentation().file_name(id);
  }
  void at_start(bool rewound) override;

  View view_;
  Caller opener_;
  std::shared_ptr<const FieldCache::Answer> answer_;
  std::shared_ptr<Visits> visits_;
  ProcessId visitor_;
  std::shared_ptr<void> life_ = std::make_shared<char>();
};

/// The records that a view selects. They and the scratch files here are the collection's own, so every change
/// goes the same way as there. The kernel keeps none of their names, since any write may end a membership.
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
  bool hides(std::string_view name) override;
  Created create(const Caller& caller, std::string_view name, NewMode mode, int flags) override;
  Entry make_directory(const Caller& caller, std::string_view name, mode_t mode) override;
  void remove_file(const Caller& caller, std::string_view name) override;
  void remove_directory(const Caller& caller, std::string_view name) override;
  /// For rmdir. The records that have taken the place of those that the caller removed under a limit do not
  /// count: a failure would invite another `rm -r`.
  [[nodiscard]] bool is_empty_for(const Caller& caller);

 private:
  /// Whether the caller's own save has just taken the record out. Tools look at a file once it is saved.
  bool just_saved(const Caller& caller, const RecordId& id);
  bool has_visited(const Caller& caller, const RecordId& id);
  [[nodiscard]] HoldKey key_of(const RecordId& id) const;
  void require_seen(const Caller& caller, const Place& from, const Place& to) override;
  [[noreturn]] void refuse_hidden(const Caller& caller, std::string_view name) const;

  /// Throws if the caller seems to take the record for a copy, or has not chosen the view.
  void require_meant_removal(const Caller& caller, const RecordId& id, std::string_view name);

  View view_;
  std::shared_ptr<Visits> visits_;
  Children children_;
  RecentIds<pid_t> visitors_;
};

/// All that rmdir does in a view's path. A step that lacks an argument is never empty.
void require_empty_view(const Caller& caller, Node& directory);

}  // namespace storhfs
