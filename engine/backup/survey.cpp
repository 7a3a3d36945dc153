#include "engine/backup/survey.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "engine/backup/limits.h"
#include "engine/backup/store_id.h"
#include "engine/durable/kept_rights.h"
#include "engine/format/document_paths.h"
#include "engine/format/record_parser.h"
#include "engine/json/json_error.h"
#include "engine/ledger/kept_times.h"
#include "engine/os/thread.h"
#include "engine/util/hash.h"
#include "engine/util/random.h"

namespace storhfs {
namespace {

/// Of a record that is gone.
constexpr std::uint64_t kNoFingerprint = 0;

std::uint64_t hash_of_numbers(std::initializer_list<std::uint64_t> numbers) {
  return strong_hash(std::as_bytes(std::span(numbers)));
}

std::uint64_t ticks(WallTime time) { return static_cast<std::uint64_t>(time.time_since_epoch().count()); }

/// It sorts by time.
std::string text_of_second(WallTime time) {
  return fmt::format("{:%FT%T}Z", fmt::gmtime(to_timespec(time).tv_sec));
}

/// Of what a copy keeps of the stat.
std::uint64_t copied_attributes(const FileStat& stat) {
  return hash_of_numbers({stat.size, ticks(stat.mtime), stat.mode, stat.uid, stat.gid});
}

std::uint64_t document_stamp(const FileStat& stat) {
  return hash_of_numbers({copied_attributes(stat), stat.inode, ticks(stat.ctime)});
}

std::uint64_t fingerprint_of(std::string_view bytes, const FileStat& stat, const Acl& acl) {
  return strong_hash(
      bytes, acl.empty() ? copied_attributes(stat) : strong_hash(acl.attribute(), copied_attributes(stat)));
}

bool is_sound_record(std::string_view bytes, const RecordId& id) {
  return unless_it_fails([&] {
    parse_record(bytes, id, Dialect::kStored, {});
    return true;
  });
}

Inventory::Record read_document(const Directory& root, const std::string& path, const RecordId& id) {
  const WallTime began = root.os().wall_time();
  try {
    const File file = root.open_file(path, O_RDONLY);
    const FileStat stat = file.stat();
    const bool fits = stat.size <= backup_limits::kLargestCopy;
    const std::string bytes = fits ? file.read_start(stat.size) : "";
    const Acl acl = file.acl();
    return {id, !acl.empty(), !is_sound_record(bytes, id), stat.is_young(began) ? 0 : document_stamp(stat),
            fingerprint_of(bytes, stat, acl)};
  } catch (const Error&) {
    return {.id = id, .fingerprint = random_bits()};  // Whoever copies it is told why.
  }
}

class Surveyor : Pinned {
 public:
  Surveyor(const Caller& caller, Store& snapshot, SnapshotSurvey::Depth depth,
           const SnapshotSurvey::Earlier* earlier, std::string_view copied_at)
      : caller_(caller),
        snapshot_(snapshot),
        root_(snapshot.root()),
        depth_(depth),
        earlier_(earlier),
        copied_at_(copied_at) {}

  SnapshotSurvey run(const std::string& top) && {
    Manifest& manifest = survey_.manifest;
    manifest.run = survey_.inventory.run = random_token();
    manifest.taken = text_of_second(Snapshots::time_of(root_));
    for (std::string above = top; !above.empty();) {
      above.resize(parent_path(above).size());
      manifest.directories[above].access = Ownership::of(root_.open_directory(above));
    }
    for (const auto& [path, site] : outline_of(root_, top)) {
      caller_.stop_if_interrupted();
      try {
        // What is inside a directory that the caller may not list is not theirs to know.
        if (path.empty() || !closed_.contains(std::string(parent_path(path)))) {
          add_directory(path, site);
          continue;
        }
      } catch (const Error& error) {
        if (error.code() == EINTR) throw;
        survey_.problems.push_back(fmt::format("{}: {}", shown_path(path), error.what()));
        if (error.code() != EACCES) continue;
      }
      closed_.insert(path);
    }
    std::ranges::sort(manifest.corrupt);
    manifest.is_finished = survey_.problems.empty() && snapshot_.omissions().empty();
    survey_.has_backdated = has_backdated_;
    survey_.manifest_rights = for_listers(listers_);
    return std::move(survey_);
  }

 private:
  static Ownership for_listers(const Ownership& directory) {
    const mode_t readers =
        directory.acl.empty() ? directory.mode & directory.mode << 2U & (S_IRGRP | S_IROTH) : 0;
    return {directory.uid, directory.gid, S_IRUSR | S_IWUSR | readers};
  }

  void note_rights(const Ownership& owner) {
    survey_.manifest.has_acls = survey_.manifest.has_acls || !owner.acl.empty();
    if (depends_on_group(owner)) survey_.groups.insert(owner.gid);
  }

  [[nodiscard]] bool is_backdated(const FileStat& stat) const {
    if (copied_at_.empty()) return false;
    if (stat.mtime > began_) return true;
    return stat.mtime < stat.shown_ctime() && text_of_second(stat.shown_ctime()) >= copied_at_ &&
           text_of_second(stat.mtime) <= copied_at_;
  }

  [[nodiscard]] const Inventory::Listed* earlier_at(const Site& site) const {
    if (earlier_ == nullptr) return nullptr;
    const auto found = earlier_->inventory.directories.find(site.path());
    return found != earlier_->inventory.directories.end() && found->second.site == site ? &found->second
                                                                                        : nullptr;
  }

  void add_directory(const std::string& path, const std::optional<Site>& site) {
    const std::string& backing_path = site ? site->collection : path;
    snapshot_.source().require_access(caller_, backing_path, R_OK | X_OK);
    const Directory directory = root_.open_directory(backing_path);
    HiddenRights hidden = site ? hidden_rights_of(root_, *site) : HiddenRights();
    const Ownership rights = hidden.empty() ? Ownership::of(directory) : rights_for_copy(hidden);
    note_rights(rights);
    // A snapshot has no index files.
    if (site)
      hidden.merge(unless_it_fails_with(
          {EACCES}, [&] { return index_rights_of(snapshot_.source().live_root(), *site); }));
    if (!directory.acl(AclKind::kDefault).empty()) survey_.manifest.has_acls = true;
    listers_ = narrowed(listers_, rights);

    Inventory::Listed listed = site ? list_site(*site) : Inventory::Listed();
    for (const Inventory::Record& record : listed.records) {
      if (record.has_acl) survey_.manifest.has_acls = true;
      if (record.is_corrupt) survey_.manifest.corrupt.push_back(join_path(path, record.id.file_name()));
    }
    survey_.manifest.directories[path] = {site ? std::optional(site->engine) : std::nullopt,
                                          listed.records.size(),
                                          listed.order,
                                          false,
                                          hidden,
                                          rights};
    survey_.inventory.directories[path] = std::move(listed);
  }

  Inventory::Listed list_site(const Site& site) {
    // A queue's states share one replay, for as long as someone holds it.
    const auto collection = snapshot_.open_unwatched(site);
    open_ = collection;
    collection->require_listing(caller_);
    const auto file = root_.find_file(collection->backing_path(std::nullopt), O_PATH);
    if (file) note_rights(Ownership::of(*file));
    Inventory::Listed listed{site};
    if (site.state_number())
      listed = site.layout().is_ledger ? list_ledger(site, *collection) : list_documents(site, *collection);
    if (!listed.has_description()) return listed;
    // If it cannot be read, whoever copies it is told why.
    const ContentPtr text = unless_it_fails([&] { return collection->description(); });
    listed.description =
        text ? fingerprint_of(text->read_all(), text->stat(), file ? file->acl() : Acl()) : random_bits();
    return listed;
  }

  /// In id order, each as it was last time, if it was there. Some may be gone.
  std::vector<Inventory::Record> candidates(const Site& site, Collection& collection) const {
    const Inventory::Listed* earlier = earlier_at(site);
    std::span<const Inventory::Record> known;
    if (earlier != nullptr) known = earlier->records;
    // Taking the snapshot has listed the buckets already.
    const bool is_renewed = earlier != nullptr && earlier_->added.contains(site.collection);
    std::vector<RecordId> ids = is_renewed ? earlier_->added.at(site.collection) : collection.all_ids();
    if (is_renewed) sort_unique(ids);
    std::vector<Inventory::Record> records;
    records.reserve(known.size() + ids.size());
    for (const RecordId& id : ids) {
      for (; !known.empty() && known.front().id <= id; known = known.subspan(1))
        records.push_back(known.front());
      if (records.empty() || records.back().id != id) records.push_back({id});
    }
    records.insert(records.end(), known.begin(), known.end());
    return records;
  }

  void bring_up_to_date(const Site& site, std::span<Inventory::Record> records) {
    const Directory data = root_.open_directory(DocumentPaths(site.collection).data());
    std::string path;
    std::set<gid_t> groups;
    for (Inventory::Record& record : records) {
      (path = record.id.bucket().name()) += '/';
      record.id.append_file_name(path);
      const auto stat = data.stat_of_checked_path(path);
      if (stat && is_backdated(*stat)) has_backdated_ = true;
      if (!stat) {
        record.fingerprint = kNoFingerprint;
      } else if (record.stamp != document_stamp(*stat)) {
        record = read_document(data, path, record.id);
      }
      if (stat && (record.has_acl || depends_on_group(Ownership::of(*stat)))) groups.insert(stat->gid);
    }
    const Lock lock(mutex_);
    survey_.groups.merge(groups);
  }

  Inventory::Listed list_documents(const Site& site, Collection& collection) {
    constexpr std::size_t kPart = backup_limits::kRecordsAtOnce;
    Inventory::Listed listed{.site = site, .records = candidates(site, collection)};
    if (depth_ == SnapshotSurvey::Depth::kNames) return listed;

    const std::size_t parts = (listed.records.size() + kPart - 1) / kPart;
    in_parallel(threads_for(parts, root_.os().threads(), 2), parts,
                [&](std::size_t number, std::size_t thread) {
                  if (thread == 0) caller_.stop_if_interrupted();
                  const auto rest = std::span(listed.records).subspan(number * kPart);
                  bring_up_to_date(site, rest.first(std::min(kPart, rest.size())));
                });
    std::erase_if(listed.records,
                  [](const Inventory::Record& record) { return record.fingerprint == kNoFingerprint; });
    return listed;
  }

  /// Only the last file grows, and a file system's clock may be too coarse to show that.
  [[nodiscard]] std::uint64_t hash_of_bytes(const std::string& path, std::uint64_t hash) const {
    const auto file = root_.find_file(path);
    for (std::uint64_t at = 0, size = file ? file->stat().size : 0; file && at < size;
         at += backup_limits::kHashedPiece)
      hash = strong_hash(file->read_part(at, backup_limits::kHashedPiece), hash);
    return hash;
  }

  Inventory::Listed list_ledger(const Site& site, Collection& collection) {
    const auto ledger = snapshot_.workspace().ledgers().of(site);
    const LedgerFiles files = ledger->format().files();
    std::uint64_t stamp =
        hash_of_bytes(kept_times_path(ledger->format()), hash_of_bytes(files->back().path, 0));
    std::map<std::string, std::uint64_t> acls;
    for (const LedgerFile& each : *files) {
      const auto file = root_.find_file(each.path, O_PATH);
      if (!file) continue;
      const Ownership owner = Ownership::of(*file);
      note_rights(owner);
      acls[each.path] = strong_hash(owner.acl.attribute());
      stamp =
          strong_hash(each.path, hash_of_numbers({stamp, copied_attributes(file->stat()), acls[each.path]}));
      // Who may read the file may list its records.
      listers_ = narrowed(listers_, as_directory(owner));
    }
    if (const Inventory::Listed* earlier = earlier_at(site); earlier != nullptr && earlier->stamp == stamp)
      return *earlier;

    Inventory::Listed listed{site, stamp};
    for (const RecordId& id : collection.all_ids()) {
      // The inode number has the checksum of the data.
      if (const auto found = ledger->find(id))
        listed.records.push_back({.id = id,
                                  .fingerprint = hash_of_numbers({copied_attributes(found->stat),
                                                                  found->stat.inode, acls[found->path]})});
    }
    if (site.state_number() != kDatalessState) listed.order = RecordOrder::of(collection.ids_in_order());
    return listed;
  }

  const Caller& caller_;
  Store& snapshot_;
  const Directory& root_;
  SnapshotSurvey::Depth depth_;
  const SnapshotSurvey::Earlier* earlier_;
  std::string_view copied_at_;
  WallTime began_ = root_.os().wall_time();
  SnapshotSurvey survey_{};
  /// Of a directory that lets in only those who may list all that was met so far.
  Ownership listers_ = Ownership::of(root_);
  /// For the survey's groups, while threads are at work.
  Mutex mutex_;
  std::atomic<bool> has_backdated_ = false;
  std::set<std::string> closed_;
  std::shared_ptr<Collection> open_;
};

}  // namespace

SnapshotSurvey SnapshotSurvey::of(const Caller& caller, Store& snapshot, const std::string& top, Depth depth,
                                  const Earlier* earlier, std::string_view copied_at) {
  return Surveyor(caller, snapshot, depth, earlier, copied_at).run(top);
}

}  // namespace storhfs
