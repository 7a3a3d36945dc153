#pragma once

#include <set>

#include "engine/collection/collection_writer.h"
#include "engine/format/catalog.h"
#include "engine/query/record_source.h"
#include "engine/store/store.h"
#include "engine/store/workspace.h"
#include "engine/util/path.h"
#include "fusefs/cli/arguments.h"

namespace storhfs {

/// Throws UsageError if --engine names none.
std::optional<Engine> engine_asked_for(const Arguments& arguments);
bool is_path_in_mount(const std::string& path);

/// What a command that opens the store itself is to work on: ROOT and COLLECTION, or one PATH in a mount.
class StoreOperands : Pinned {
 public:
  enum class Use : std::uint8_t {
    kSurveys,  ///< ROOT needs no COLLECTION.
    kReads,
    kRepairs,
    kAdds,  ///< A FILE may follow. Not for a PATH, which is the daemon's work.
  };

  StoreOperands(const Arguments& arguments, Use use);

  [[nodiscard]] const std::string& root_path() const { return root_path_; }
  [[nodiscard]] const Directory& root() const { return root_; }
  [[nodiscard]] Workspace& workspace() { return workspace_; }
  /// The operand after those; "-" if there is none.
  [[nodiscard]] const std::string& file() const { return target_.file; }
  [[nodiscard]] std::string path() const { return target_.path.value_or(""); }
  [[nodiscard]] std::string name() const { return std::string(shown_path(target_.path.value_or(""))); }

  /// What the named directory itself is.
  [[nodiscard]] std::optional<Site> own_site() const;

  /// Whether it is a PATH, which means all collections at or below it.
  [[nodiscard]] bool is_in_mount() const { return target_.is_in_mount; }
  /// Set for a record or a view, both of which are in one directory.
  [[nodiscard]] const std::optional<std::vector<RecordId>>& ids() const { return target_.ids; }
  /// The records of a site that the mount shows as removed, although the store still has them.
  [[nodiscard]] std::vector<RecordId> removed_from(const Site& site) const;

  /// The collection, or the state of a queue, that is named, and then its partitions. With --engine, those of
  /// that kind, even one that another hides. Throws ENOENT if there is none.
  [[nodiscard]] std::vector<Site> sites() const;
  /// Their collections, or all if none is named. For a record or a view, only the site that has it.
  [[nodiscard]] Catalog catalog(const Caller& caller) const;

 private:
  struct Target {
    std::string root;
    std::optional<std::string> path;
    std::string file = "-";
    bool is_in_mount = false;
    std::optional<std::vector<RecordId>> ids;
    std::vector<std::string> removed;
  };

  static Target target_of(const Arguments& arguments, Use use);
  static Target target_in_mount(const Arguments& arguments, Use use);

  Target target_;
  std::optional<Engine> engine_;
  std::string root_path_;
  Os os_;
  Directory root_;
  Workspace workspace_{root_};
};

/// Reads the records of a command's operands, as a mount would show them.
class StoreReader : Pinned {
 public:
  explicit StoreReader(const StoreOperands& operands);

  /// A record that cannot be read becomes a problem, with `remark` after the reason.
  [[nodiscard]] RecordSource source_of(const Site& site, std::string_view remark = {});
  /// Those of the source that the operands name.
  [[nodiscard]] std::vector<RecordId> ids_in(const RecordSource& source) const;

  /// Thread-safe.
  void add_problem(std::string text);
  /// Each text once.
  [[nodiscard]] std::set<std::string> take_problems();

 private:
  const StoreOperands& operands_;
  Mutex mutex_;
  std::set<std::string> problems_ GUARDED_BY(mutex_);
  Log log_;
  Store store_;
};

/// One site for each state of a queue, and otherwise the collection itself.
std::vector<Site> states_of(const Site& collection);

}  // namespace storhfs
