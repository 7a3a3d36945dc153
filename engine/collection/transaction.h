#pragma once

#include "engine/collection/mutation.h"
#include "engine/history/history_entry.h"
#include "engine/util/error.h"

namespace storhfs {

/// An engine's share of one commit. It exists only under the collection's lock, unless it is from
/// CollectionWriter::prestage().
class Transaction : Pinned {
 public:
  Transaction() = default;
  virtual ~Transaction() = default;

  /// Frees the unique values that the record has and `bytes` lack, ahead of its own mutation. `bytes` is
  /// empty for a removal.
  virtual void give_up_unique_values(const RecordId& /*id*/, std::string_view /*bytes*/) {}

  /// From now on a unique value that a mutation gives up stays taken for the later ones.
  virtual void keep_unique_values_taken() {}

  /// The stored record, or null. Each of the next five acts on the record that was read last. If one of them
  /// throws an Error, that mutation is left out and the others go on.
  virtual ContentPtr read(const RecordId& id) = 0;
  /// As the store has it. Unlike read(), it also finds a job in another state.
  virtual std::optional<RecordImage> image(const RecordId& id) = 0;
  /// `bytes` is the put's record as the engine will store it. Like move(), it returns what the record will
  /// be.
  virtual RecordImage put(const RecordId& id, const Put& change, std::string_view bytes) = 0;
  /// For a put whose bytes are there already.
  virtual void keep(const RecordId& id, const AttributeChange& attributes) = 0;
  virtual void remove(const RecordId& id) = 0;
  virtual RecordImage move(const RecordId& /*id*/, const std::string& state) {
    throw Error(EPERM, "this collection has no state named " + state);
  }

  /// Does what can be done before any change shows.
  virtual void prepare() {}
  /// For one that was prestaged: whether so much of it would have to be written again that this is better
  /// done without the lock.
  [[nodiscard]] virtual bool is_stale() const { return false; }
  /// Makes all changes, durably.
  virtual void finish() = 0;
  /// The version that put() or keep() left, once finish() has returned.
  virtual std::optional<Version> written(const RecordId& id, std::string_view bytes) = 0;
};

}  // namespace storhfs
