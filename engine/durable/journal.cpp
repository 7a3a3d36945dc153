#include "engine/durable/journal.h"

#include <fmt/format.h>

#include <cerrno>
#include <climits>

#include "engine/durable/limits.h"
#include "engine/format/layout.h"
#include "engine/format/ledger_format.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

constexpr std::string_view kJournals = "journal";

std::string journal_tag() { return fmt::format("storhfs-journal {} ", StateDirectory::kFormat); }

/// A path may hold a line break, which a framed line may not, but no NUL.
std::string swap_breaks_and_nuls(std::string text) {
  for (char& byte : text) {
    if (byte == '\n' || byte == '\0') byte = byte == '\n' ? '\0' : '\n';
  }
  return text;
}

}  // namespace

Journal::Journal(const StateDirectory& state, const std::string& collection, const Ownership& owner)
    : header_(frame_line(journal_tag() + swap_breaks_and_nuls(collection))),
      file_(state.file(join_path(kJournals, StateDirectory::key_for(collection)), owner, header_)) {
  if (const std::uint64_t size = file_.stat().size; size != header_.size()) {
    unfinished_ = parse(file_.read_start(size), file_.path()).intent;
    if (!unfinished_) finish();
  }
}

void Journal::begin(std::string_view intent) const {
  file_.write_at(header_.size(), frame_line(intent));
  file_.sync();
}

void Journal::finish() const { file_.truncate(header_.size()); }

Journal::Contents Journal::parse(std::string_view text, const std::string& path) {
  const auto next_line = [&]() -> std::optional<std::string_view> {
    const auto end = text.find('\n');
    if (end == std::string_view::npos) return std::nullopt;
    return unframe_line(std::exchange(text, text.substr(end + 1)).substr(0, end));
  };
  const auto header = next_line();
  if (!header || !header->starts_with(journal_tag())) {
    throw Error(EIO, path + " is damaged or from a later release; remove it and run storhfs reindex");
  }
  Contents contents{swap_breaks_and_nuls(std::string(header->substr(journal_tag().size()))), {}};
  if (const auto intent = next_line()) contents.intent = *intent;
  return contents;
}

bool Journal::exists(const Directory& root, const std::string& collection) {
  return root.stat_of(StateDirectory::path_of(join_path(kJournals, StateDirectory::key_for(collection))))
      .has_value();
}

void Journal::discard(const Directory& root, const std::string& collection) {
  if (const auto journals = root.find_directory(StateDirectory::path_of(kJournals))) {
    journals->remove_file(StateDirectory::key_for(collection));
  }
}

std::vector<std::string> Journal::collections(const Directory& root,
                                              FunctionRef<void(const Error&)> damaged) {
  std::vector<std::string> found;
  const std::string directory = StateDirectory::path_of(kJournals);
  for (const std::string& name : root.names(directory)) {
    try {
      const auto file = is_temporary_name(name) ? std::nullopt : root.find_file(join_path(directory, name));
      if (file) found.push_back(parse(file->read_start(std::size_t{2} * PATH_MAX), file->path()).collection);
    } catch (const Error& error) {
      damaged(error);
    }
  }
  return found;
}

JournaledLock::~JournaledLock() {
  try {
    if (!has_journal_ || !tree_.root().stat_of(site_.lock_path())) return;
    // If the lock is busy the journal stays, and the next start looks for leftovers in vain.
    const Caller self;
    with_journal(CallerWithPatience(self, durable_limits::kPatienceAtExit),
                 [&](const Ownership&, const Journal& journal) {
                   if (!journal.unfinished()) discard_journal();
                 });
  } catch (const std::exception&) {
    return;
  }
}

void JournaledLock::without_journal(const Caller& caller, FunctionRef<void(const Ownership&)> work) {
  const LockPtr lock = lock_collection(caller, tree_, site_);
  const Ownership owner = collection_ownership(tree_.root(), site_.collection);
  const Lock memory(mutex_);
  // Without this directory the application sweeps too.
  if (const std::string writers = join_path(site_.collection, layout::kWriters);
      site_.layout().has_writer_markers && !tree_.root().stat_of_checked_path(writers))
    tree_.directory(writers, owner);
  work(owner);
}

void JournaledLock::with_journal(const Caller& caller,
                                 FunctionRef<void(const Ownership&, const Journal&)> work) {
  without_journal(caller, [&](const Ownership& owner) {
    const Journal journal(StateDirectory(tree_), site_.collection, owner);
    has_journal_ = true;
    work(owner, journal);
  });
}

void JournaledLock::discard_journal() {
  Journal::discard(tree_.root(), site_.collection);
  has_journal_ = false;
}

}  // namespace storhfs
