#pragma once

#include <deque>
#include <list>
#include <unordered_map>
#include <vector>

#include "engine/os/process.h"
#include "fusefs/vfs/content_handle.h"

namespace storhfs {

/// Stands for one record of one directory.
enum class BaseKey : std::uint64_t {};

/// Tells versions apart once their bytes are gone.
std::uint64_t stamp_of(const FileStat& stat);

/// What one process has seen of one record since it last saved it.
struct Sightings {
  /// What the first of `versions` is.
  enum class Origin : std::uint8_t { kRead, kSaved, kSavedAndMerged };

  enum class Removal : std::uint8_t { kDeleted, kBackedUp };

  struct Seen {
    std::shared_ptr<OpenVersion> version;
    /// When it first read this one.
    Instant at;

    [[nodiscard]] ContentPtr content() const { return version->content(); }
  };

  BaseKey key{};
  /// Oldest first: what it read or submitted first, and the last few versions that it read after that.
  std::vector<Seen> versions;
  Origin origin = Origin::kRead;
  /// The command that made the save. Another that the process has become since knows nothing of it.
  std::string saved_by;
  /// The version that it took out of the directory, as editors do before they create the file anew.
  ContentPtr removed;
  Removal removal = Removal::kDeleted;
  std::optional<Instant> last_read;
  std::optional<Instant> refused_at;
  /// Whether its child, or another child of its parent, has saved the record since.
  bool changed_by_kin = false;
  /// As counted towards the limits.
  std::uint64_t cost = 0;
};

/// The sightings of one process, as many as fit. Bases guards it.
class ProcessBases : Pinned {
 public:
  explicit ProcessBases(ProcessFacts facts) : facts_(std::move(facts)) {}

  [[nodiscard]] const ProcessFacts& facts() const { return facts_; }
  void update(ProcessFacts facts) { facts_ = std::move(facts); }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_ + (dropped_.size() * sizeof(Dropped)); }
  [[nodiscard]] std::size_t records() const { return sightings_.size() + dropped_.size(); }

  /// Null if there are none.
  [[nodiscard]] Sightings* find(BaseKey key);
  /// Makes them if need be. They are then the last to be dropped.
  void change(BaseKey key, FunctionRef<void(Sightings&)> edit);
  /// Drops the oldest while they take more than `most` bytes, but not the newest.
  void shrink_to(std::uint64_t most);
  /// Frees something, whatever is left.
  void drop_oldest();
  /// The stamp of the version whose bytes were dropped; 0 if not even that is known. Empty if it had no base.
  [[nodiscard]] std::optional<std::uint64_t> dropped_stamp(BaseKey key) const;

 private:
  struct Dropped {
    BaseKey key;
    std::uint64_t stamp;
  };

  ProcessFacts facts_;
  std::list<Sightings> sightings_;  // Oldest first.
  std::unordered_map<BaseKey, std::list<Sightings>::iterator> places_;
  std::uint64_t bytes_ = 0;
  std::deque<Dropped> dropped_;
  bool has_lost_stamps_ = false;
};

}  // namespace storhfs
