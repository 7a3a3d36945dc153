#include "engine/format/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/format/log_manifest.h"
#include "engine/format/record_id.h"
#include "engine/format/symlinks.h"
#include "engine/format/temporary_name.h"
#include "engine/format/usage.h"
#include "engine/util/error.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

class CatalogWalk {
 public:
  CatalogWalk(const Caller& caller, const Directory& root, const std::set<std::string>& whole)
      : caller_(&caller), root_(&root), whole_(&whole) {}

  Catalog run(const std::string& path) && {
    enter({.path = path, .shown_in = path});
    if (path.empty()) note_hidden_scratch_files();
    for (const auto& [collection, strays] : strays_) {
      catalog_.omissions.push_back({collection, strays.shown_in,
                                    fmt::format("it has {} outside the right bucket, such as {}",
                                                counted(strays.count, "record"), strays.first)});
    }
    return std::move(catalog_);
  }

 private:
  /// A directory on the way.
  struct Stop {
    std::string path;
    std::string shown_in;
    std::string hidden_because;  ///< Empty if it shows.
    /// The document collection whose scans come through here, and the nearest shown directory to that.
    std::optional<std::pair<std::string, std::string>> scanned_by;
    /// Whether it would show if it were a collection.
    bool has_place = true;
  };
  struct Strays {
    std::string shown_in;
    std::string first;
    std::uint64_t count = 0;
  };

  void omit(const Stop& stop, const std::string& path, const std::string& reason) {
    catalog_.omissions.push_back({path, stop.shown_in, reason});
  }

  void note_engines(const Stop& stop, const Occupants& occupants) {
    for (const Engine engine : occupants.engines) {
      const Site site{engine, stop.path};
      if (stop.hidden_because.empty() && engine == occupants.shown()) {
        catalog_.collections.push_back(site);
      } else if (has_records(*root_, site)) {
        omit(stop, stop.path,
             !stop.hidden_because.empty()
                 ? stop.hidden_because
                 : fmt::format("it has records as a {} collection too, and shows only as a {} collection",
                               layout_of(engine).name, layout_of(occupants.engines.front()).name));
      }
    }
  }

  /// storh would write a new manifest, and then read the first segment.
  void note_log_without_manifest(const Stop& stop) {
    const auto first =
        root_->stat_of(join_path(join_path(stop.path, layout::kSegments), LogManifest::segment_name(1)));
    if (first && first->size > 0 && !root_->stat_of(join_path(stop.path, layout::kManifest)))
      omit(stop, stop.path, "it has a log's segments, but no manifest.jsonc");
  }

  void note_file(const Stop& stop, std::string_view name) {
    const auto id = stop.scanned_by ? RecordId::from_file_name(name) : std::nullopt;
    if (!id || !stop.scanned_by) return;
    const auto& [collection, shown_in] = *stop.scanned_by;
    if (base_name(stop.path) == id->bucket().name() && parent_path(parent_path(stop.path)) == collection)
      return;
    ++strays_.try_emplace(collection, Strays{shown_in, join_path(stop.path, name)}).first->second.count;
  }

  /// They were made before the mount needed their names.
  void note_hidden_scratch_files() {
    const std::string top = ".storhfs/scratch";
    const auto names_in = [&](const std::string& path) {
      return unless_it_fails_with({EACCES}, [&] {
        return holds(*root_, path, S_IFDIR) ? root_->names(path) : std::vector<std::string>();
      });
    };
    for (const std::string& key : names_in(top)) {
      for (const std::string& name : names_in(join_path(top, key))) {
        // That name is needed only at the top.
        if (name == ".snapshots" || is_temporary_name(name) || !is_name_of_the_mount(name)) continue;
        omit({}, join_path(join_path(top, key), name),
             fmt::format("it is a scratch file, and the mount needs the name {}; rename it there", name));
      }
    }
  }

  /// Whether it is storh's or ours, and so holds no collection. Our snapshots look like collections.
  [[nodiscard]] bool is_bookkeeping(const std::string& path) const {
    const std::string_view name = base_name(path);
    if (base_name(parent_path(path)) == layout::kPrivate)
      return name == "indexes" || name == "writers" || name == "corrupt";
    if (base_name(parent_path(path)) == ".storhfs" && (name == "snapshots" || name == "scratch"))
      return holds(*root_, join_path(parent_path(path), "format"), S_IFREG);
    return is_temporary_name(name);
  }

  [[nodiscard]] Stop below(const Stop& stop, const Occupants& occupants, const std::string& name) const {
    Stop inner = stop;
    inner.path = join_path(stop.path, name);
    inner.has_place = stop.hidden_because.empty() && why_name_is_hidden(occupants, name).empty();
    if (inner.hidden_because.empty()) inner.hidden_because = why_hidden(*root_, occupants, inner.path);
    if (inner.hidden_because.empty()) inner.shown_in = inner.path;
    if (name == layout::kData &&
        (occupants.own(name) || holds(*root_, join_path(stop.path, layout::kPrivate), S_IFDIR)))
      inner.scanned_by = {stop.path, stop.shown_in};
    return inner;
  }

  std::vector<Stop> visit(const Stop& stop) {
    const Occupants occupants = Occupants::of(*root_, stop.path);
    if (stop.hidden_because.empty()) catalog_.directories.push_back(stop.path);
    note_engines(stop, occupants);

    std::map<std::string, EntryType> others;
    root_->list(stop.path, [&](std::string_view name, EntryType type) {
      if (type == EntryType::kRegular) note_file(stop, name);
      if (type == EntryType::kDirectory || type == EntryType::kSymlink) others.emplace(name, type);
    });
    std::vector<Stop> inner;
    for (const auto& [name, type] : others) {
      const std::string path = join_path(stop.path, name);
      if (type == EntryType::kDirectory) {
        if (!is_bookkeeping(path) && !whole_->contains(path)) inner.push_back(below(stop, occupants, name));
      } else if (leads_to_records(*root_, path, stop.scanned_by.has_value())) {
        omit(stop, path, "it is a symlink, and storhfs follows none");
      }
    }
    if (others.contains(std::string(layout::kSegments)) && !occupants.own(layout::kSegments))
      note_log_without_manifest(stop);
    return inner;
  }

  void enter(const Stop& stop) {
    caller_->stop_if_interrupted();
    std::vector<Stop> inner;
    try {
      inner = visit(stop);
    } catch (const Error& error) {
      if (error.code() != EACCES) throw;
      // What has no place was never in a backup, and an engine reports its own directories.
      if (stop.has_place) omit(stop, stop.path, error.what());
    }
    for (const Stop& next : inner) enter(next);
  }

  const Caller* caller_;
  const Directory* root_;
  const std::set<std::string>* whole_;
  Catalog catalog_;
  std::map<std::string, Strays> strays_;
};

}  // namespace

std::string Omission::text() const {
  return fmt::format("{} is left out of the mount and its backups: {}", shown_path(path), reason);
}

Catalog Catalog::of(const Caller& caller, const Directory& root, const std::string& path,
                    const std::set<std::string>& whole) {
  return CatalogWalk(caller, root, whole).run(path);
}

Outline outline_of(const Directory& root, const std::string& path) {
  const auto site = find_site(root, path);
  if (!site && !root.find_directory(path)) return {};
  Outline outline = {{path, site}};
  if (site && !site->state.empty()) return outline;
  if (site) {
    for (const std::string_view state : site->layout().states)
      outline.emplace(join_path(path, state), Site{site->engine, path, std::string(state)});
  }
  const Occupants occupants = Occupants::of(root, path);
  root.list(path, [&](std::string_view name, EntryType type) {
    if (const std::string inner = join_path(path, name);
        type == EntryType::kDirectory && why_hidden(root, occupants, inner).empty())
      outline.merge(outline_of(root, inner));
  });
  return outline;
}

bool is_unrelated_name(std::string_view name) {
  return !name.starts_with(layout::kPrivate) && !name.ends_with(".tmp") && !decides_engine(name);
}

std::vector<std::string> unrelated_entries(const Directory& root, const std::string& path) {
  const Occupants occupants = Occupants::of(root, path);
  std::vector<std::string> paths;
  root.list(path, [&](std::string_view name, EntryType type) {
    std::string inner = join_path(path, name);
    const bool shows = type == EntryType::kDirectory && why_hidden(root, occupants, inner).empty();
    if (!shows && is_unrelated_name(name)) paths.push_back(std::move(inner));
  });
  std::ranges::sort(paths);
  return paths;
}

}  // namespace storhfs
