#include "engine/ledger/ledger_writer.h"

#include <fmt/core.h>
#include <unistd.h>
#include "engine/durable/storh_leftovers.h"
#include "engine/format/layout.h"
#include "engine/format/record_data.h"
#include "engine/ledger/ledger_repair.h"
#include "engine/os/access.h"
#include "engine/util/text.h"

namespace storhfs {

LedgerWriter::LedgerWriter(DurableTree& tree, const Site& site, std::shared_ptr<Ledger> ledger)
    : CollectionWriter(site),
      tree_(tree),
      state_(site.state_number()),
      ledger_(std::move(ledger)),
      lock_(tree, site) {}

std::string LedgerWriter::backing_path(const std::optional<RecordId>& id) const {
  if (!id) return ledger_->format().defining_file();
  const auto found = ledger_->find(*id);
  return found ? found->path : ledger_->format().files()->back().path;
}

std::optional<FileStat> LedgerWriter::stat(const std::optional<RecordId>& id) {
  if (!id) return tree_.root().stat_of(backing_path(id));
  const auto found = state_ ? ledger_->find(*state_, *id) : std::nullopt;
  return found ? std::optional(found->stat) : std::nullopt;
}

void LedgerWriter::require_write(const Caller& caller, const std::optional<RecordId>& id) {
  if (needs_no_check(caller)) return;
  if (id) {
    require_access(caller, tree_.root(), ledger_->format().files()->back().path, W_OK);
  } else {
    require_write_in(caller, tree_.root(), site().collection);
  }
}

std::string LedgerWriter::data_of(const RecordId& id, std::string_view bytes) const {
  if (!state_) throw ContentError({}, "a job goes in pending/, processing/ or done/, not beside them");
  return compact_record_data(bytes, id, Dialect::kNew);
}

std::vector<UniqueClaim> LedgerWriter::check(const RecordId& id, std::string_view bytes) {
  std::ignore = data_of(id, bytes);
  require_sound();
  return {};
}

std::string LedgerWriter::lines_for(const Mutation& mutation, const std::optional<std::string>& data) {
  const auto found = ledger_->find(mutation.id);
  const bool here = found && found->state == state_;
  if (!here && (!data || mutation.only_if)) return {};
  if (here && mutation.only_if && !mutation.only_if(found->stat)) return {};
  Stored stored{found ? found->state : kGone};
  if (found && data && found->stat.size == kRecordLineBesidesData + data->size()) {
    const ContentPtr content = ledger_->open(found->state, mutation.id);
    stored.same_data = content && content->read_all() == record_line(mutation.id, *data);
  }
  return here && stored.same_data ? std::string() : lines_for(mutation, data, stored);
}

void LedgerWriter::append_locked(const Ownership& owner, const Ledger::Tail& tail, std::string lines) {
  const File file = tree_.file(tail.path, O_RDWR, owner);
  // Whoever named this file in the manifest may have failed before they synced that.
  if (!directories_synced_) tree_.directory(site().collection, owner).sync();
  directories_synced_ = true;
  if (file.stat().size > tail.good_size) {
    file.truncate(tail.good_size);
    file.sync();  // Or a crash could leave what is torn in the midst of what is new.
  }
  if (tail.lacks_newline) lines.insert(lines.begin(), '\n');
  try {
    file.write_at(tail.good_size, lines);
    file.sync();  // Also with no lines: those that are there may have come from a writer that failed.
  } catch (const Error& failure) {
    try {
      file.truncate(tail.good_size);
    } catch (const Error&) {
      throw failure;
    }
    throw;
  }
  try {
    if (!lines.empty() && tail.good_size + lines.size() >= full_size()) start_new_file(owner);
  } catch (const Error&) {
    directories_synced_ = false;  // The lines are safe, and the next append tries again.
  }
}

void LedgerWriter::append(const Caller& caller, FunctionRef<std::string()> lines) {
  require_sound();  // The application need not wait while the files are first read.
  lock_.with_journal(caller, [&](const Ownership& owner, const Journal& /*journal*/) {
    const Ledger::Tail tail = ledger_->require_sound(true);
    append_locked(owner, tail, lines());
  });
  ledger_->catch_up();
}

std::vector<std::exception_ptr> LedgerWriter::commit(const Caller& caller,
                                                     std::span<const Mutation> mutations) {
  std::vector<std::exception_ptr> refusals(mutations.size());
  std::vector<std::optional<std::string>> data(mutations.size());
  const auto attempt = [&](std::size_t number, FunctionRef<void(const Mutation&)> effect) {
    try {
      if (!refusals[number]) effect(mutations[number]);
    } catch (const Error&) {
      std::ranges::fill(
          std::span(refusals).subspan(number, mutations[number].stops_the_rest ? std::dynamic_extent : 1),
          std::current_exception());
    }
  };
  for (std::size_t number = 0; number < mutations.size(); ++number) {
    attempt(number, [&](const Mutation& mutation) {
      if (mutation.bytes) data[number] = data_of(mutation.id, *mutation.bytes);
    });
  }
  // One file's worth at a time.
  for (std::size_t next = 0; next < mutations.size();) {
    const std::size_t first = next;
    try {
      append(caller, [&] {
        const std::uint64_t size = ledger_->require_sound(true).good_size;
        std::string lines;
        for (; next < mutations.size() && (lines.empty() || size + lines.size() < full_size()); ++next)
          attempt(next, [&](const Mutation& mutation) { lines += lines_for(mutation, data[next]); });
        return lines;
      });
    } catch (const Error& error) {
      // What is done already is passed over when an interrupted batch is tried again.
      if (first == 0 || error.code() == EINTR) throw;
      std::ranges::fill(std::span(refusals).subspan(first), std::current_exception());
      break;
    }
  }
  return refusals;
}

/// A record has no attributes of its own. The description's owner and mode are those of all the files.
void LedgerWriter::set_attributes(const Caller& /*caller*/, const std::optional<RecordId>& id,
                                  const AttributeChange& change) {
  if (id) return;
  const File defining = tree_.root().open_file(backing_path(id), O_PATH);
  const auto needed = AttributeChange{change.mode, change.uid, change.gid}.changing(defining.stat());
  if (needed.empty()) return;
  const LedgerFiles files = ledger_->format().files();
  for (const LedgerFile& each : *files) {
    const auto file = tree_.root().find_file(each.path, O_PATH);
    if (file && file->stat().is_regular()) file->apply(needed);
  }
  defining.apply(needed);
}

void LedgerWriter::describe(const Caller& caller, const Description& /*description*/) {
  // Before the lock, whose marker would make the directory a document collection for a moment.
  Ownership owner = Ownership::of(tree_.root().open_directory(site().collection).stat());
  owner.mode |= S_IRWXU;
  create_files(owner);
  wait_for_lock(caller);
}

void LedgerWriter::dissolve(const Caller& caller) {
  require_sound();
  lock_.without_journal(caller, [&](const Ownership& /*owner*/) {
    ledger_->require_sound(true);
    for (StateNumber state = 0; state < kMostStates; ++state) {
      if (const std::size_t records = ledger_->ids(state).size(); records > 0)
        throw Error(ENOTEMPTY, "the collection still has " + counted(records, "record"));
    }
    const Directory collection = tree_.root().open_directory(site().collection, O_RDONLY);
    collection.remove_tree(std::string(layout::kPrivate));
    // The defining file is the first, and must be gone for good before what it names.
    for (const std::string_view name : layout_of(site().engine).own_names) {
      if (!name.empty()) collection.remove_tree(std::string(name));
      collection.sync();
    }
    lock_.discard_journal();
  });
}

void LedgerWriter::wait_for_lock(const Caller& caller) {
  lock_.without_journal(caller, [](const Ownership& /*owner*/) {});
}

void LedgerWriter::recover(const Caller& caller) {
  append(caller, [] { return std::string(); });  // A running storh would append to a torn tail.
  lock_.without_journal(caller, [&](const Ownership& /*owner*/) {
    sweep_temporary_files(tree_.root(), site().collection, Depth::kTopOnly);
    sweep_temporary_files(tree_.root(), ledger_->format().files_directory(), Depth::kTopOnly);
    lock_.discard_journal();
  });
}

Repairs LedgerWriter::repair(const Caller& caller) {
  Repairs done;
  lock_.with_journal(caller, [&](const Ownership& owner, const Journal& /*journal*/) {
    for (const std::string& directory : {site().collection, ledger_->format().files_directory()})
      done.swept += sweep_storhs_leftovers(tree_.root(), directory, Depth::kTopOnly);
    done.cuts = cut_bad_lines(caller, tree_, ledger_->format(), owner);
    if (!done.cuts.empty()) after_cutting(owner, done.cuts);
  });
  return done;
}

}  // namespace storhfs
