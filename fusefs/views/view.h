#pragma once

#include "engine/query/export.h"
#include "engine/query/selection.h"
#include "fusefs/tree/directory_node.h"

namespace storhfs {

class AskedSizes;
class ListedViews;

/// What the views of a mount share.
struct ViewServices {
  /// Of the live store, for corrupt records.
  Findings& findings;
  /// Apart from those, so that a mistyped path cannot push damage out of sight.
  Findings& mistakes;
  UserBudget& budget;
  AskedSizes& asked_sizes;
  ListedViews& listed_views;
  /// With `zero_open`, a file must have its content from its lookup on.
  bool has_no_opens;
  /// With `allow_other`. The kernel shows a name that it has cached to every user.
  bool has_other_users;
};

/// A collection, and the path of steps that was taken under it.
class View {
 public:
  View(const ViewServices& services, std::shared_ptr<DirectoryNode> directory)
      : services_(&services),
        directory_(std::move(directory)),
        identity_(directory_->identity()),
        parent_identity_(identity_) {}

  /// One name further down, with the same query.
  [[nodiscard]] View below(std::string_view name) const;
  [[nodiscard]] Query& query() { return query_; }
  [[nodiscard]] const Query& query() const { return query_; }
  [[nodiscard]] const Presentation& presentation() const {
    return chosen_ ? *chosen_ : volume().presentation;
  }
  /// Whether a step has chosen it. No step that selects may follow then.
  [[nodiscard]] bool has_own_presentation() const { return chosen_.has_value(); }
  void present(Presentation presentation) { chosen_ = std::move(presentation); }
  [[nodiscard]] DirectoryNode& directory() const { return *directory_; }
  [[nodiscard]] const Volume& volume() const { return directory_->volume(); }
  [[nodiscard]] const ViewServices& services() const { return *services_; }
  [[nodiscard]] Identity identity() const { return identity_; }
  [[nodiscard]] Identity parent_identity() const { return parent_identity_; }
  [[nodiscard]] std::size_t depth() const;
  [[nodiscard]] std::string path_in_mount() const { return join_path(directory_->path_in_mount(), path_); }
  /// The collection's, and not to be kept.
  [[nodiscard]] Attributes attributes() const {
    return {identity_.applied_to(directory_->attributes().stat)};
  }

  // These throw unless the caller may list the collection.
  [[nodiscard]] RecordSource source(const Caller& caller) const;
  [[nodiscard]] Selection selection(const Caller& caller) const;
  [[nodiscard]] std::shared_ptr<const FieldCache::Answer> select(const Caller& caller) const;
  [[nodiscard]] Export start_export(const Caller& caller) const;

  /// A record that a limit has only just dropped still counts, so that what was listed can be opened.
  [[nodiscard]] bool contains(const Caller& caller, const RecordId& id) const {
    return last_selected(caller, id).has_value();
  }
  /// The time at which the view was last known to have the record. Empty unless it contains the record.
  [[nodiscard]] std::optional<Instant> last_selected(const Caller& caller, const RecordId& id) const;
  /// Whether the kernel may keep any of the names here.
  [[nodiscard]] bool lends_names() const;
  /// For how long it may keep the name of a record that was here at `selected`, unless the record changes.
  [[nodiscard]] Duration name_ttl(const RecordId& id, const FileStat& stat, Instant selected) const;
  /// Tells `.storhfs/errors` why this path leads nowhere.
  void report_mistake(const Caller& caller, const Error& mistake) const;
  /// The same, and throws it.
  [[noreturn]] void refuse(const Caller& caller, const Error& mistake) const {
    report_mistake(caller, mistake);
    throw Error(mistake);
  }

 private:
  [[nodiscard]] bool passes_filters(const Caller& caller, const RecordId& id) const;

  const ViewServices* services_;
  std::shared_ptr<DirectoryNode> directory_;
  Query query_;
  std::optional<Presentation> chosen_;
  std::string path_;
  Identity identity_;
  Identity parent_identity_;
};

}  // namespace storhfs
