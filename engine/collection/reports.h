#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/durable/collection_users.h"

namespace storhfs {

// What the maintenance commands learn of a collection.

struct CheckReport {
  std::uint64_t records = 0;
  std::vector<std::string> problems;
};

struct Statistics {
  std::vector<std::pair<std::string, std::uint64_t>> counts;
  /// Files in each, for an engine that has buckets.
  std::map<std::string, std::uint64_t> buckets;
  /// Why something is not counted.
  std::vector<std::string> unread;
};

struct Reindexed {
  std::uint64_t fields = 0;
  std::uint64_t records = 0;
  Restart restart = Restart::kNeedless;
};

/// What a repair has done.
struct Repairs {
  struct Cut {
    std::string file;
    std::uint64_t offset;
    std::uint64_t bytes;
    std::string copy;
  };

  std::vector<std::string> quarantined;  ///< Where they are now.
  std::vector<Cut> cuts;
  std::uint64_t swept = 0;
  std::uint64_t requeued = 0;
  Restart restart = Restart::kNeedless;
};

}  // namespace storhfs
