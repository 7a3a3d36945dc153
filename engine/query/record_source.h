#pragma once

#include <map>
#include "engine/collection/collection.h"
#include "engine/util/error.h"

namespace storhfs {

/// A collection's records as one query sees them.
struct RecordSource {
  std::shared_ptr<Collection> collection;
  const Os* os;
  /// Told, on any thread, of a record that is corrupt or may not be read.
  std::function<void(const RecordId&, const Error&)> skipped;
  /// What counts in place of the stored version; null for a removal.
  std::map<RecordId, ContentPtr> pending;

  /// Sorted. Throws rather than leave any out.
  [[nodiscard]] std::vector<RecordId> ids() const;
  [[nodiscard]] bool may_read(const Caller& caller, const RecordId& id) const;
  /// Empty if the record is gone.
  [[nodiscard]] std::optional<FileStat> stat(const RecordId& id) const;
  /// Hands each record that is still there to `use`, on several threads. A ContentError from `use` skips it.
  /// Stops after about `most_bytes`, and returns how many of `ids`, from the first, it has dealt with.
  std::size_t read_each(std::span<const RecordId> ids,
                        FunctionRef<void(std::size_t number, std::string_view text)> use,
                        std::size_t most_bytes = SIZE_MAX) const;
  /// The same for a `use` that keeps something for each thread. `thread` is below `threads`.
  std::size_t read_on_threads(
      std::span<const RecordId> ids, std::size_t threads,
      FunctionRef<void(std::size_t number, std::string_view text, std::size_t thread)> use,
      std::size_t most_bytes) const;
};

}  // namespace storhfs
