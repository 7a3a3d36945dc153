#pragma once

#include "engine/query/query.h"
#include "engine/query/record_source.h"

namespace storhfs {

/// Records as storh's JSONL, a piece at a time. Not thread-safe.
class Export {
 public:
  /// A record that has changed since it was selected, and fails the query's filters now, is left out.
  Export(RecordSource source, std::vector<RecordId> ids, Query query)
      : source_(std::move(source)),
        ids_(std::move(ids)),
        query_(std::move(query)),
        began_(source_.os->wall_time()) {}

  /// Whole lines, of about a megabyte; empty at the end.
  std::string next();

  /// How many of the ids it has dealt with.
  [[nodiscard]] std::size_t done() const { return done_; }
  [[nodiscard]] std::size_t total() const { return ids_.size(); }

 private:
  RecordSource source_;
  std::vector<RecordId> ids_;
  Query query_;
  WallTime began_;
  std::size_t done_ = 0;
};

}  // namespace storhfs
