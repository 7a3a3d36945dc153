#include "tests/support/timeline_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <limits>

namespace storhfs::test::concurrent {
namespace {

constexpr Tick kAfterSync = std::numeric_limits<Tick>::max();

template <typename... Acts>
bool is(const Event& event, Acts... acts) {
  return ((event.act == acts) || ...);
}

bool is_draft(const Event& event) {
  return is(event, Act::kSave, Act::kSyncedSave, Act::kBrokenSave, Act::kAppend);
}
bool is_whole_write(const Event& event) {
  return is(event, Act::kSave, Act::kSyncedSave, Act::kRenameOnto, Act::kPut);
}
/// A move that fails with EBUSY has still written its target.
bool is_move_into(const Event& event, std::size_t collection) {
  return event.act == Act::kMoveAcross && event.collection != collection &&
         (event.error == 0 || event.error == EBUSY);
}
bool is_move_out_of(const Event& event, std::size_t collection) {
  return is_move_into(event, 1 - collection) ||
         (event.act == Act::kMoveAside && event.collection == collection && event.error == 0);
}
bool empties(const Event& event, std::size_t collection) {
  return is(event, Act::kUnlink, Act::kDelete, Act::kMoveAcross, Act::kMoveAside) &&
         event.collection == collection && event.error == 0;
}
bool overlap_on_one_mount(const Event& left, const Event& right) {
  return &left != &right && left.actor == right.actor && left.start < right.end && right.start < left.end;
}
bool happens_while_open(const Event& event, const Event& draft) {
  return event.actor == draft.actor && event.error == 0 && draft.opened < event.start &&
         event.end < draft.commit;
}
bool holds(const std::optional<std::string>& file, const Event& write) {
  return file && file->find(write.bytes) != std::string::npos;
}
template <typename Files>
bool any_holds(const Files& files, const Event& write) {
  return std::ranges::any_of(files, [&](const auto& file) { return holds(file, write); });
}

/// A record's file, as the application found it or as it was in the end.
struct Sighting {
  std::size_t collection;
  Tick time;
  std::string bytes;
};

/// A whole write and then its appends.
using Parts = std::vector<const Event*>;

class Judge {
 public:
  explicit Judge(const Timeline& timeline) : timeline_(timeline) {
    for (const Event& event : timeline.events) {
      if (event.found) sightings_.push_back({event.collection, event.start, *event.found});
    }
    for (std::size_t collection = 0; collection < kCollections.size(); ++collection) {
      if (const auto& bytes = timeline.stored.at(collection))
        sightings_.push_back({collection, kAfterSync, *bytes});
    }
  }

  Names verdict() {
    for (const Sighting& sighting : sightings_) check_sighting(sighting);
    for (const Event& event : timeline_.events) {
      if (event.error != 0 && !has_cause(event)) object("no cause", event);
      if (event.error == 0 && !event.bytes.empty()) check_acknowledged(event);
      if (is_draft(event)) check_draft(event);
    }
    return violations_;
  }

 private:
  template <typename Test>
  bool any(const Test& test) const {
    return std::ranges::any_of(timeline_.events, test);
  }
  void object(std::string_view kind, const Event& event) {
    violations_.push_back(fmt::format("{}: {}", kind, describe(event)));
  }

  // What an event may have done.

  bool is_batched(const Event& event) const {
    return event.actor != kApplication && timeline_.batches.at(event.actor);
  }
  /// An fsync also reports that another save of its batch failed.
  bool may_have_saved(const Event& event) const {
    return event.error == 0 || (event.act == Act::kSyncedSave && is_batched(event) && event.handed_over);
  }
  /// Whether someone else may have got to the record before a batched save landed.
  bool may_be_overtaken(const Event& save) const {
    return is_batched(save) && any([&](const Event& other) {
             return other.actor != save.actor && other.end > save.commit &&
                    (may_have_saved(other) || other.error == EBUSY);
           });
  }
  bool may_follow_move(const Event& draft) const {
    return is_draft(draft) && any([&](const Event& move) {
             return is_move_out_of(move, draft.collection) && overlap_on_one_mount(move, draft);
           });
  }
  bool may_carry(const Event& move, const Event& write, std::size_t collection) const {
    if (!is_move_into(move, collection) || move.end < write.start) return false;
    return collection != write.collection || any([&](const Event& away) {
             return is_move_into(away, move.collection) && away.end > write.start && away.start < move.end;
           });
  }

  // No acknowledged write is lost.

  /// Moving a version away does not count, since it must then be where it went. Nor do the application's
  /// writes, which say what they replaced.
  bool may_destroy(const Event& event, std::size_t collection) const {
    if (event.actor == kApplication || is(event, Act::kAppend, Act::kMoveAside)) return false;
    if (event.act == Act::kMoveAcross) return is_move_into(event, collection);
    // Even broken bytes replace a scratch file.
    if (may_follow_move(event) && (may_have_saved(event) || event.act == Act::kBrokenSave)) return true;
    return event.collection == collection && may_have_saved(event);
  }

  bool may_be_replaced(const Event& write) const {
    const std::size_t elsewhere = 1 - write.collection;
    return any([&](const Event& later) {
      if (holds(later.found, write)) return true;
      if (&later == &write || later.end < write.commit) return false;
      if (may_destroy(later, write.collection)) return true;
      return may_destroy(later, elsewhere) && any([&](const Event& move) {
               return &move != &later && may_carry(move, write, elsewhere) && move.start < later.end;
             });
    });
  }

  void check_acknowledged(const Event& write) {
    if (!any_holds(timeline_.stored, write) && !any_holds(timeline_.scratch, write) &&
        !any_holds(timeline_.rejected, write) && !may_be_replaced(write))
      object("lost", write);
    // A rejected append has the version that it was added to before it.
    const auto is_its_own = [&](const std::string& file) { return file == write.bytes; };
    if (std::ranges::any_of(timeline_.rejected, is_its_own) && !may_be_overtaken(write) &&
        !(is_batched(write) && may_be_replaced(write)))
      object("no cause", write);
  }

  // The store has only whole, saved and current versions.

  /// Empty for a mix.
  Parts parts_of(std::string_view bytes) const {
    Parts parts;
    while (!bytes.empty()) {
      const auto part = std::ranges::find_if(timeline_.events, [&](const Event& event) {
        return (parts.empty() ? is_whole_write(event) : event.act == Act::kAppend) &&
               bytes.starts_with(event.bytes) && std::ranges::count(parts, &event) == 0;
      });
      if (part == timeline_.events.end()) return {};
      parts.push_back(&*part);
      bytes.remove_prefix(part->bytes.size());
    }
    return parts;
  }

  /// The last moment at which a version can have been written to a collection, batches aside.
  std::optional<Tick> last_arrival(const Parts& parts, std::size_t collection) const {
    const Event& write = *parts.front();
    std::optional<Tick> last;
    if (write.collection == collection) last = write.end;
    for (const Event& move : timeline_.events) {
      if (may_carry(move, write, collection)) last = std::max({last.value_or(0), write.end, move.end});
    }
    if (!last) return last;
    // An append that finds the record gone may bring back the version that it opened.
    for (const Event* part : parts) {
      const auto removed = [&](const Event& event) {
        return empties(event, part->collection) && event.start < part->end;
      };
      if (any(removed)) last = std::max(*last, part->end);
    }
    return last;
  }

  bool may_find_nothing(const Event& save, std::size_t collection) const {
    const bool was_put = any([&](const Event& put) {
      return put.act == Act::kPut && put.collection == collection && put.end < save.start;
    });
    return !was_put ||
           any([&](const Event& event) { return empties(event, collection) && event.start < save.end; });
  }

  /// A batched save of an absent record cannot know of a write that was deleted again.
  bool may_see_no_change(const Event& save, std::size_t collection) const {
    return is_batched(save) && may_find_nothing(save, collection) &&
           any([&](const Event& event) { return empties(event, collection) && event.end > save.commit; });
  }

  /// Making the name again cancels a removal, and the other mount's batch may overtake it. Or the version
  /// that it saw was a batched save, and the store had a later one.
  bool may_be_dropped(const Event& removal) const {
    return any([&](const Event& other) {
      if (other.actor != removal.actor) return is_batched(other) && !other.bytes.empty();
      if (!other.bytes.empty() && may_be_overtaken(other)) return true;
      if (&other == &removal || is(other, Act::kUnlink, Act::kMoveAside, Act::kAppend)) return false;
      return (other.act == Act::kBrokenSave ? other.end : other.opened) > removal.start;
    });
  }

  /// Whether the version that was there before `event` is certainly gone by the time of `sighting`.
  bool surely_replaces(const Event& event, const Sighting& sighting) const {
    if (event.error != 0 || event.end > sighting.time) return false;
    if (is_move_into(event, sighting.collection)) {
      // Its source may have been no more than a draft.
      return !any([&](const Event& draft) { return is_draft(draft) && overlap_on_one_mount(draft, event); });
    }
    if (event.collection != sighting.collection) return false;
    if (event.actor == kApplication) return true;
    if (is_whole_write(event)) return !may_follow_move(event) && !may_be_overtaken(event);
    return empties(event, sighting.collection) && sighting.time == kAfterSync && !may_be_dropped(event);
  }

  void check_sighting(const Sighting& sighting) {
    const Parts parts = parts_of(sighting.bytes);
    if (parts.empty()) {
      violations_.push_back("mixed: " + sighting.bytes);
      return;
    }
    for (const Event* part : parts) {
      if (!may_have_saved(*part)) object("unsaved", *part);
    }
    const auto arrival = last_arrival(parts, sighting.collection);
    if (!arrival) {
      object("misplaced", *parts.front());
      return;
    }
    for (const Event& later : timeline_.events) {
      const auto unaware = [&](const Event* part) {
        return part->actor != later.actor && may_see_no_change(*part, sighting.collection);
      };
      if (later.commit > *arrival && surely_replaces(later, sighting) &&
          std::ranges::none_of(parts, unaware)) {
        violations_.push_back(
            fmt::format("stale: {} outlived {}", describe(*parts.front()), describe(later)));
        return;
      }
    }
  }

  // A draft shares the fate of its name.

  bool is_orphan(const Event& draft) const {
    return any([&](const Event& event) {
      const bool takes_name =
          is_move_into(event, draft.collection) ||
          (is(event, Act::kUnlink, Act::kRenameOnto) && event.collection == draft.collection);
      return takes_name && happens_while_open(event, draft) && !any([&](const Event& move) {
               return is_move_out_of(move, draft.collection) && overlap_on_one_mount(move, draft) &&
                      move.start < event.end;
             });
    });
  }

  bool was_seen_in(const Event& write, std::size_t collection) const {
    return std::ranges::any_of(sightings_, [&](const Sighting& sighting) {
      return sighting.collection == collection && holds(sighting.bytes, write);
    });
  }

  void check_draft(const Event& draft) {
    const bool at_old_name = was_seen_in(draft, draft.collection);
    const bool orphan = is_orphan(draft);
    if (orphan && (draft.error == 0 || at_old_name)) object("orphan", draft);

    const bool moved = any([&](const Event& move) {
      return is_move_out_of(move, draft.collection) && happens_while_open(move, draft);
    });
    const bool came_back = any([&](const Event& move) { return may_carry(move, draft, draft.collection); });
    if (moved && at_old_name && !came_back) object("left behind", draft);

    const bool refused = draft.error != 0 && draft.handed_over && (orphan || !may_have_saved(draft));
    if (refused && !any_holds(timeline_.rejected, draft) && !any_holds(timeline_.scratch, draft))
      object("not kept", draft);
    if (draft.act == Act::kBrokenSave && draft.error == 0 && !may_follow_move(draft))
      object("unrefused", draft);
  }

  // Nothing fails without a cause.

  /// To move a record aside is to read it, since the text may come back edited.
  bool may_have_been_overtaken_aside(const Event& save) const {
    return any([&](const Event& move) {
      return move.act == Act::kMoveAside && move.actor == save.actor && move.start < save.end &&
             any([&](const Event& other) {
               return other.actor != save.actor && other.act != Act::kBrokenSave && other.start < save.end &&
                      (other.end > move.start || is_batched(other));
             });
    });
  }

  /// The writers on one mount are one process, which holds a record once it has created it or opened it
  /// without O_TRUNC. Its save is then refused if the record was changed in any other way than by one of its
  /// own saves.
  bool may_conflict(const Event& save) const {
    const auto is_own_save = [&](const Event& other) {
      return other.actor == save.actor && is(other, Act::kSave, Act::kSyncedSave, Act::kRenameOnto);
    };
    const auto is_earlier = [&](const Event& other) { return &other != &save && other.start < save.end; };
    if (!is_own_save(save)) return false;
    if (may_have_been_overtaken_aside(save)) return true;
    return (save.writes_over ||
            any([&](const Event& other) { return is_earlier(other) && is_own_save(other); })) &&
           any([&](const Event& other) {
             return is_earlier(other) && other.act != Act::kBrokenSave &&
                    (!is_own_save(other) || other.end > save.start);
           });
  }

  bool has_cause(const Event& event) const {
    if (event.act == Act::kSyncedSave && may_have_saved(event)) return true;
    if (event.error == EBADMSG) {
      return event.act == Act::kBrokenSave ||
             (event.act == Act::kAppend ? may_find_nothing(event, event.collection) : may_conflict(event));
    }
    if (event.error == EBUSY) return is(event, Act::kMoveAcross, Act::kMoveAside);
    if (event.error != ENOENT && event.error != ESTALE) return false;
    if (!event.handed_over || (event.act == Act::kAppend && may_find_nothing(event, event.collection)))
      return true;
    // Only its own mount can end an open draft.
    return any(
        [&](const Event& other) { return other.act != Act::kAppend && overlap_on_one_mount(other, event); });
  }

  const Timeline& timeline_;
  std::vector<Sighting> sightings_;
  Names violations_;
};

}  // namespace

Names violations(const Timeline& timeline) { return Judge(timeline).verdict(); }

}  // namespace storhfs::test::concurrent
