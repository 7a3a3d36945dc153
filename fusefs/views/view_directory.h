#pragma once

#include "fusefs/views/view.h"

namespace storhfs {

/// The records that a view selects. They and the scratch files here are the collection's own, so every change
/// goes the same way as there. The kernel keeps none of their names, since any write may end a membership.
class ViewDirectory final : public WritableDirectory {
 public:
  explicit ViewDirectory(View view) : WritableDirectory(view.volume()), view_(std::move(view)) {}

  [[nodiscard]] const View& view() const { return view_; }
  Attributes attributes() override { return view_.attributes(); }
  /// Takes only times, which `rsync -a` sets. Rights would change for the whole collection.
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  Acl acl(AclKind kind) override { return view_.directory().acl(kind); }
  void sync(const Caller& caller) override { view_.directory().sync(caller); }
  Place place_of(std::string_view name) override;

  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller) override;
  bool hides(std::string_view name) override;
  Created create(const Caller& caller, std::string_view name, mode_t mode, int flags) override;
  Entry make_directory(const Caller& caller, std::string_view name, mode_t mode) override;

 private:
  /// Whether the caller's own save has just taken the record out. Tools look at a file once it is saved.
  bool just_saved(const Caller& caller, const RecordId& id);
  bool is_held_by(const Caller& caller, const RecordId& id);

  View view_;
  Children children_;
  RecentIds<pid_t> visitors_;
};

}  // namespace storhfs
