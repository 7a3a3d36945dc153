#pragma once

#include <exception>

#include "engine/collection/presentation.h"
#include "engine/os/caller.h"
#include "engine/util/hash.h"
#include "fusefs/holds/hold_table.h"

namespace storhfs {

/// A caller, as much of one as can be kept beyond its request.
struct CallerId {
  pid_t thread = 0;
  uid_t user = 0;

  static CallerId of(const Caller& caller) { return {caller.thread(), caller.uid()}; }
};

/// Under which keys a file's holds are.
struct HoldKeys {
  HoldKey record{};
  /// The same, but for a field's file, whose text is no version of the record.
  HoldKey file{};
  /// For the text that an editor says it has loaded. The editor names only the id.
  HoldKey loaded{};

  /// `collection` is the queue for a job, so that a hold follows the job from state to state.
  static HoldKeys of(std::string_view collection, const RecordId& id, const Presentation& presentation = {}) {
    const std::uint64_t record = strong_hash(id.bytes(), strong_hash(collection));
    return {HoldKey{record},
            HoldKey{presentation.is_field() ? strong_hash(presentation.field(), record) : record},
            HoldKey{id.fingerprint()}};
  }
  static HoldKeys of_description(std::string_view directory) { return of(directory, RecordId()); }
};

/// A version, and the file that it is of.
struct FileVersion {
  HoldKey key{};
  HeldVersion version;
  /// Set for a field's file.
  std::optional<HoldKey> record;

  static FileVersion of(const HoldKeys& keys, HeldVersion version) {
    return {keys.file, std::move(version),
            keys.file != keys.record ? std::optional(keys.record) : std::nullopt};
  }
};

/// A session's id; with a user if its leader cannot be seen.
using SessionId = std::pair<pid_t, uid_t>;

struct SessionHolder {
  SessionHolder(SessionId session, WallTime began) : id(std::move(session)), holds(began) {}

  const SessionId id;
  HoldTable<SessionHold> holds;
};

/// What a mount knows of one process. Holdings guards it.
struct ProcessHolder {
  struct RefusedAttempt {
    HoldKey key;
    std::uint64_t hash;
    std::exception_ptr reason;
  };

  ProcessHolder(ProcessFacts process, std::shared_ptr<SessionHolder> its_session, WallTime began)
      : facts(std::move(process)), session(std::move(its_session)), holds(began) {}

  /// All callers of one user that have no pid. They hold no version, since they cannot be told apart.
  [[nodiscard]] bool is_anonymous() const { return facts.id.pid == 0; }

  const ProcessFacts facts;
  const std::shared_ptr<SessionHolder> session;
  HoldTable<ProcessHold> holds;
  /// Found at its first write, since they may have ended by the time of the rename.
  std::optional<std::vector<ProcessId>> ancestors;
  /// Of its last open. The version is not kept for this.
  HoldKey last_key{};
  std::weak_ptr<OpenVersion> last_text;
  std::string last_state;
  std::optional<RefusedAttempt> refused_attempt;
  /// With the rights that it had when it last said what it has loaded.
  std::shared_ptr<const Caller> loader;
  /// Whether it is one of our commands, whose changes come by no save.
  bool is_command = false;
};
using ProcessPtr = std::shared_ptr<ProcessHolder>;

}  // namespace storhfs
