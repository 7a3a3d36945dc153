#include "engine/ledger/ledger_writer.h"

#include <fmt/format.h>

#include <unistd.h>
#include <map>

#include "engine/durable/collection_users.h"
#include "engine/durable/staging.h"
#include "engine/durable/storh_leftovers.h"
#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/format/queue_format.h"
#include "engine/format/record_data.h"
#include "engine/ledger/ledger_upkeep.h"
#include "engine/os/access.h"
#include "engine/util/text.h"

namespace storhfs {

namespace {

/// The reverse of record_line().
std::string_view data_in_record_line(std::string_view line) {
  constexpr std::size_t kAfterData = std::string_view("}\n").size();
  return line.substr(kRecordLineBesidesData - kAfterData, line.size() - kRecordLineBesidesData);
}

}  // namespace

LedgerWriter::LedgerWriter(DurableTree& tree, History* history, const Site& site,
                           std::shared_ptr<Ledger> ledger)
    : CollectionWriter(tree, history, site),
      state_(site.state_number()),
      ledger_(std::move(ledger)),
      lock_(tree, site) {}

std::string LedgerWriter::backing_path(const std::optional<RecordId>& id) const {
  return ledger_->file_of(id);
}

std::optional<FileStat> LedgerWriter::stat(const std::optional<RecordId>& id) {
  if (!id)
    return tree().root().stat_of(backing_path(id)) ? std::optional(ledger_->description_stat())
                                                   : std::nullopt;
  const auto found = state_ ? ledger_->find(*state_, *id) : std::nullopt;
  return found ? std::optional(found->stat) : std::nullopt;
}

std::optional<RecordImage> LedgerWriter::known_image(const RecordId& id,
                                                     FunctionRef<Ownership(const std::string&)> owner_of) {
  const auto found = ledger_->find(id);
  const ContentPtr content = found ? ledger_->open(found->state, id) : nullptr;
  if (!found || !content) return std::nullopt;
  const auto states = site().layout().states;
  RecordImage image{content->read_all(), {}, owner_of(found->path), found->stat.mtime};
  if (states.empty()) return image;
  image.state = states[found->state];
  image.turns = ledger_->record_of(id).value_or(LedgerRecord()).turns;
  return image;
}

std::optional<RecordImage> LedgerWriter::image(const RecordId& id) {
  ledger_->catch_up();
  return known_image(
      id, [&](const std::string& path) { return Ownership::of(tree().root().open_file(path, O_PATH)); });
}

void LedgerWriter::require_write(const Caller& caller, const std::optional<RecordId>& id) {
  if (needs_no_check(caller)) return;
  if (id) {
    require_access(caller, tree().root(), ledger_->format().files()->back().path, W_OK);
  } else {
    require_write_in(caller, tree().root(), site().collection);
  }
}

/// A line is written anew, so it must be able to hold the whole record wherever that comes from.
std::optional<std::string> LedgerWriter::stored_form(const RecordId& id, std::string_view bytes,
                                                     Dialect /*dialect*/) const {
  if (!state_) throw ContentError({}, "a job goes in pending/, processing/ or done/, not beside them");
  return record_line(id, compact_record_data(bytes, id, Dialect::kNew));
}

std::vector<UniqueClaim> LedgerWriter::check(const RecordId& id, std::string_view bytes) {
  check_format(id, bytes);
  require_sound();
  return {};
}

void LedgerWriter::append_locked(const Ownership& owner, const Ledger::Tail& tail, std::string lines) {
  const File file = tree().file(tail.path, O_RDWR, owner);
  // Whoever named this file in the manifest may have failed before they synced that.
  if (!directories_synced_) tree().directory(site().collection, owner).sync();
  directories_synced_ = true;
  std::uint64_t end = tail.good_size;
  if (file.stat().size > end) {
    // Synced on its own, or a crash could leave what is torn in the midst of what is new.
    const std::string line = filler();
    cut_tail(file, end, line);
    end += line.size();
  }
  if (tail.lacks_newline) lines.insert(lines.begin(), '\n');
  try {
    file.write_at(end, lines);
    file.sync();  // Also with no lines: those that are there may have come from a writer that failed.
  } catch (const Error& failure) {
    try {
      file.truncate(end);
    } catch (const Error&) {
      throw failure;
    }
    throw;
  }
  try {
    if (!lines.empty() && end + lines.size() >= full_size()) start_new_file(owner);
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

/// Gathers the lines of each mutation, and appends them together.
class LedgerWriter::Appending final : public Transaction {
 public:
  Appending(LedgerWriter& writer, const Caller& caller, Ownership owner)
      : writer_(writer),
        caller_(caller),
        ledger_(*writer.ledger_),
        owner_(std::move(owner)),
        tail_(ledger_.require_sound(true)) {}

  ContentPtr read(const RecordId& id) override {
    const auto found = ledger_.find(id);
    return found && found->state == writer_.state_ ? ledger_.open(found->state, id) : nullptr;
  }

  std::optional<RecordImage> image(const RecordId& id) override {
    return writer_.known_image(id, [&](const std::string& path) { return owner_of(path); });
  }

  RecordImage put(const RecordId& id, const Put& change, std::string_view bytes) override {
    const auto found = ledger_.find(id);
    const ContentPtr alike =
        found && found->stat.size == bytes.size() ? ledger_.open(found->state, id) : nullptr;
    const Stored stored{found ? found->state : kGone, has_bytes(alike, bytes) && !change.goes_last};
    changes_.push_back({id, writer_.lines_to_put(id, data_in_record_line(bytes), change.job_rule, stored),
                        stored.state == writer_.state_ && !stored.same_data && !change.goes_last});
    return image_in(writer_.site().state, id, std::string(bytes));
  }

  void keep(const RecordId& /*id*/, const AttributeChange& /*attributes*/) override {}  // Lines have none.
  void remove(const RecordId& id) override { changes_.push_back({id, writer_.lines_to_remove(id)}); }
  RecordImage move(const RecordId& id, const std::string& state) override {
    const ContentPtr moved = read(id);
    RecordImage after = image_in(state, id, moved ? moved->read_all() : "");
    changes_.push_back({id, writer_.lines_to_move(id, state)});
    return after;
  }

  void prepare() override { writer_.arrange(caller_, changes_); }

  /// One file's worth at a time.
  void finish() override {
    for (auto next = changes_.begin();; tail_ = ledger_.require_sound(true)) {
      std::string piece;
      while (next != changes_.end() &&
             (piece.empty() || tail_.good_size + piece.size() < writer_.full_size()))
        piece += (next++)->lines;
      writer_.append_locked(owner_, tail_, std::move(piece));
      if (next == changes_.end()) break;
    }
    ledger_.catch_up();
  }

  std::optional<Version> written(const RecordId& id, std::string_view bytes) override {
    const auto found = ledger_.find(id);
    if (!found) return std::nullopt;
    return found->state == kDatalessState ? Version::of(found->stat, record_line(id, kEmptyData))
                                          : Version::of(found->stat, bytes);
  }

 private:
  const Ownership& owner_of(const std::string& path) {
    auto known = file_owners_.find(path);
    if (known == file_owners_.end()) {
      // The last file is made with the first line.
      const auto file = writer_.tree().root().find_file(path, O_PATH);
      known = file_owners_.emplace(path, file ? Ownership::of(*file) : owner_.for_file()).first;
    }
    return known->second;
  }

  RecordImage image_in(const std::string& state, const RecordId& id, std::string bytes) {
    const auto number = Site{writer_.site().engine, {}, state}.state_number();
    RecordImage image{number == kDatalessState ? record_line(id, kEmptyData) : std::move(bytes), state,
                      owner_of(tail_.path)};
    if (state.empty()) return image;
    // An edit in processing/ enqueues the job and claims it again.
    const LedgerRecord job = ledger_.record_of(id).value_or(LedgerRecord());
    image.turns = job.turns + (number == kProcessing || (number == kDone && job.state != kDone) ? 1 : 0);
    return image;
  }

  LedgerWriter& writer_;
  const Caller& caller_;
  Ledger& ledger_;
  Ownership owner_;
  Ledger::Tail tail_;
  std::vector<Change> changes_;
  std::map<std::string, Ownership> file_owners_;
};

void LedgerWriter::transact(const Caller& caller, std::size_t /*size*/, Transaction* /*ahead*/,
                            FunctionRef<void(Transaction&)> work) {
  require_sound();  // The application need not wait while the files are first read.
  lock_.with_journal(caller, [&](const Ownership& owner, const Journal& /*journal*/) {
    Appending transaction(*this, caller, owner);
    work(transaction);
  });
}

AttributeChange LedgerWriter::rights_changed_by(const AttributeChange& change) const {
  const File defining = tree().root().open_file(backing_path(std::nullopt), O_PATH);
  AttributeChange rights{.mode = change.mode, .uid = change.uid, .gid = change.gid, .acl = change.acl};
  if (rights.acl && rights.acl == defining.acl()) rights.acl.reset();
  AttributeChange needed = rights.changing(defining.stat());
  if (!needed.mode) needed.mode = rights.changing(ledger_->description_stat()).mode;
  return needed;
}

std::vector<std::string> LedgerWriter::all_files() const {
  const std::string defining = backing_path(std::nullopt);
  std::vector<std::string> paths;
  const LedgerFiles files = ledger_->format().files();
  for (const LedgerFile& each : *files) {
    if (each.path != defining && tree().root().stat_of(each.path).value_or(FileStat()).is_regular())
      paths.push_back(each.path);
  }
  paths.push_back(defining);  // Last, so that a change that was cut short can be made again.
  return paths;
}

void LedgerWriter::require_change(const Caller& caller, const std::optional<RecordId>& id,
                                  const AttributeChange& change) {
  if (id || needs_no_check(caller)) return;
  const AttributeChange rights = rights_changed_by(change);
  if (rights.empty()) return;
  for (const std::string& path : all_files()) storhfs::require_change(caller, tree().root(), path, rights);
}

void LedgerWriter::require_read(const Caller& caller, const std::optional<RecordId>& id) {
  require_access(caller, tree().root(), id ? backing_path(id) : ledger_->format().files()->back().path, R_OK);
}

/// A record has no attributes of its own. The description's owner, mode and ACL are those of all the files.
void LedgerWriter::set_attributes(const Caller& caller, const std::optional<RecordId>& id,
                                  const AttributeChange& change) {
  if (id || rights_changed_by(change).empty()) return;
  lock_.with_journal(caller, [&](const Ownership& owner, const Journal& /*journal*/) {
    const AttributeChange rights = rights_changed_by(change);
    for (const std::string& path : all_files()) {
      Staging staging(tree(), owner, 1);
      staging.change_attributes(tree().root().open_file(path, O_PATH), rights);
      staging.carry_out();
    }
  });
}

Restart LedgerWriter::describe(const Caller& caller, const Description& /*description*/) {
  // Before the lock, whose .storh/ would make the directory a document collection for a moment.
  create_files(collection_ownership(tree().root(), site().collection));
  lock_.without_journal(caller, [](const Ownership& /*owner*/) {});
  return Restart::kNeedless;
}

void LedgerWriter::dissolve(const Caller& caller) {
  require_sound();
  lock_.without_journal(caller, [&](const Ownership& /*owner*/) {
    ledger_->require_sound(true);
    for (StateNumber state = 0; state < kMostStates; ++state) {
      if (const std::size_t records = ledger_->ids(state).size(); records > 0)
        throw Error(ENOTEMPTY, "the collection still has " + counted(records, "record"));
    }
    for (const std::string_view name : site().layout().own_names) {
      if (!name.empty()) require_remove_tree(caller, tree().root(), join_path(site().collection, name));
    }
    require_remove_tree(caller, tree().root(), join_path(site().collection, layout::kPrivate));
    require_unused(tree().root(), site());
    const Directory collection = tree().root().open_directory(site().collection, O_RDONLY);
    // A log's segments/ goes whole, and a collection may be named like it.
    if (site().layout().owns(layout::kSegments) &&
        collection.has_entry(std::string(layout::kSegments),
                             [](std::string_view, EntryType type) { return type == EntryType::kDirectory; }))
      throw Error(ENOTEMPTY, "segments/ has a directory that is not the log's");
    // Documents may share the directory, and then .storh/ is theirs.
    if (!Occupants::of(tree().root(), site().collection).own(layout::kData))
      collection.remove_tree(std::string(layout::kPrivate));
    // The defining file is the first, and must be gone for good before what it names.
    for (const std::string_view name : site().layout().own_names) {
      if (!name.empty()) collection.remove_tree(std::string(name));
      collection.sync();
    }
    lock_.discard_journal();
  });
}

void LedgerWriter::recover(const Caller& caller) {
  append(caller, [] { return std::string(); });  // A running storh would append to a torn tail.
  lock_.without_journal(caller, [&](const Ownership& /*owner*/) {
    sweep_temporary_files(tree().root(), site().collection, Depth::kTopOnly);
    sweep_temporary_files(tree().root(), ledger_->format().files_directory(), Depth::kTopOnly);
    lock_.discard_journal();
  });
}

Repairs LedgerWriter::repair(const Caller& caller) {
  Repairs done;
  lock_.with_journal(caller, [&](const Ownership& owner, const Journal& /*journal*/) {
    done = cut_bad_lines(caller, tree(), ledger_->format(), owner, filler());
    for (const std::string& directory : {site().collection, ledger_->format().files_directory()})
      done.swept += sweep_storhs_leftovers(tree().root(), directory, Depth::kTopOnly);

    if (!done.cuts.empty()) after_cutting(owner, done.cuts);
  });
  return done;
}

}  // namespace storhfs
