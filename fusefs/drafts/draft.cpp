#include "fusefs/drafts/draft.h"

#include <fcntl.h>

#include "engine/bulk/bulk_target.h"
#include "engine/json/json_error.h"
#include "fusefs/drafts/limits.h"
#include "fusefs/holds/save_plan.h"
#include "fusefs/holds/write_options.h"

namespace storhfs {
namespace {

bool is_unfinished(const Error& error) {
  const auto* content = dynamic_cast<const ContentError*>(&error);
  return content != nullptr && content->unfinished();
}

}  // namespace

Draft::Draft(const DraftServices& services, NameLocks::Key key, std::shared_ptr<DraftTarget> target,
             ContentPtr base, const FileStat& stat, Presentation presentation)
    : services_(services),
      key_(std::move(key)),
      presentation_(std::move(presentation)),
      target_(std::move(target)),

      stat_(stat) {
  if (base) start_from(std::move(base));
}

void Draft::start_from(ContentPtr base) {
  stat_.set_size(base_size_ = base->stat().size);
  opened_ = std::move(base);
  start_ = Start::kRecord;
  bytes_.reset();
  growth_ = Growth::kAppended;
  state_ = State::kClean;
  age_ = Age::kSettled;
}

Draft::State Draft::state() const {
  const Lock lock(mutex_);
  return state_;
}

FileStat Draft::stat() const {
  const Lock lock(mutex_);
  return stat_;
}

std::optional<Acl> Draft::chosen_acl() const {
  const Lock lock(mutex_);
  return chosen_.acl;
}

bool Draft::is_unsaved_file() const {
  const Lock lock(mutex_);
  return handles_ > 0 && age_ == Age::kUnsettled && !orphaned_because_;
}

DraftBytes& Draft::bytes() {
  if (bytes_) return *bytes_;
  DraftBytes& copy = bytes_.emplace(services_.budget);
  if (opened_) {
    require_record_size(base_size_, services_.max_record_size);
    copy.assign(*opened_);
  }
  return copy;
}

pid_t Draft::opener() const {
  const Lock lock(mutex_);
  return opener_.thread;
}

void Draft::open(CallerId opener, int flags) {
  const Lock lock(mutex_);
  if (handles_++ == 0) opener_ = opener;
  operation_ = nullptr;
  if ((flags & O_EXCL) != 0) {
    is_made_anew_ = true;
    is_exclusive_ = start_ == Start::kNewFile && presentation_.is_whole();
  }
  if ((flags & O_TRUNC) == 0) return;
  empty_out();
  state_ = State::kEmptied;
}

void Draft::close() {
  const Lock lock(mutex_);
  if (--handles_ > 0 || state_ == State::kClean || state_ == State::kRefused || state_ == State::kSpoiled)
    return;
  if (orphaned_because_ && state_ != State::kEdited && state_ != State::kStrayed)
    return;  // Nothing was written.
  try {
    try {
      if (is_spoiled()) std::rethrow_exception(spoiled_by_);
      if (orphaned_because_) throw Error(ESTALE, *orphaned_because_);
      check();
      if (state_ == State::kEdited) throw Error(EIO, "still open for writing when the mount ended");
    } catch (const Error& error) {
      refuse(error);
    }
  } catch (const std::exception& error) {
    services_.log.warn(error.what());
  }
}

std::string Draft::read(CallerId reader, std::uint64_t offset, std::uint64_t size) {
  const Lock lock(mutex_);
  if (bytes_ || !opened_) return bytes().read(offset, size);
  if (std::exchange(read_, opened_) != opened_) target_->was_read(reader, presentation_, opened_);
  return opened_->read(offset, size);
}

void Draft::changed() {
  state_ = is_spoiled() ? State::kStrayed : State::kEdited;
  overruled_by_ = nullptr;
  chosen_.mtime.reset();
  stat_.set_size(bytes().size());
  stat_.mtime = stat_.ctime = services_.os.wall_time();
}

bool Draft::Progress::add(std::uint64_t at, std::string_view bytes) {
  if (at == 0) *this = {};
  if (at != offset) return false;
  offset += bytes.size();
  bool closes = false;
  for (const char byte : bytes) {
    if (!scanner.is_code(byte)) continue;
    if (byte == '{' || byte == '[') ++depth;
    if ((byte == '}' || byte == ']') && --depth == 0) closes = true;
  }
  return closes;
}

void Draft::write(CallerId writer, std::optional<std::uint64_t> offset_unless_appending,
                  std::string_view bytes) {
  const Lock lock(mutex_);
  writer_ = writer;
  writing_process_ = target_->writer(writer);
  const bool was_spoiled = is_spoiled();
  try {
    DraftBytes& text = this->bytes();
    const std::uint64_t offset = offset_unless_appending.value_or(text.size());
    if (offset_unless_appending)
      growth_ = std::max(growth_, offset == text.size() ? Growth::kInOrder : Growth::kOverwritten);
    require_record_size(offset + bytes.size(), services_.max_record_size);
    text.write(offset, bytes);
    if (offset == 0) operation_ = nullptr;
    changed();
    const bool completes = presentation_.shows_its_end() && progress_.add(offset, bytes);
    if (!was_spoiled && !orphaned_because_) {
      if (growth_ != Growth::kOverwritten) check_early(bytes, completes);
      if (growth_ == Growth::kOverwritten && completes) check_written_over();
    }
  } catch (const Error& error) {
    if (!was_spoiled) spoil(error);
  }
  if (was_spoiled) std::rethrow_exception(spoiled_by_);
}

void Draft::check(std::uint64_t size) {
  DraftTarget& target = *target_;
  Submission checked = submission();
  bytes().with_all([&](std::string_view all) {
    checked.bytes = all.substr(0, size);
    target.check(checked);
  });
}

/// The writer has put a whole text over the old one, and may yet cut off the rest or mend a mistake. But
/// nothing mends a conflict.
void Draft::check_written_over() {
  try {
    check(progress_.offset);
  } catch (const SaveRefused&) {
    bytes().resize(progress_.offset);
    throw;
  } catch (const Error&) {
    return;
  }
}

void Draft::check_early(std::string_view written, bool completes) {
  // After a full buffer more is coming, and a writer that is stopped now would not hand it over.
  if (!completes && written.size() % 4096 == 0) return;
  const bool may_be_last = written.ends_with("}\n") || written.ends_with('}');
  if (!completes && bytes_checked_ > draft_limits::kCheckedFreely + ((may_be_last ? 4 : 1) * bytes().size()))
    return;
  bytes_checked_ += bytes().size();
  try {
    check();
  } catch (const ContentError& error) {
    if (!error.unfinished()) throw;
  }
}

/// What follows is another save, so an earlier refusal stands.
void Draft::empty_out() {
  bytes_.emplace(services_.budget);
  if (start_ == Start::kRecord) start_ = Start::kEmptiedRecord;
  growth_ = Growth::kInOrder;
  bytes_checked_ = 0;
  refusal_.clear();
  state_ = State::kEdited;
  changed();
}

void Draft::truncate(std::uint64_t size) {
  const Lock lock(mutex_);
  if (size == 0) {
    empty_out();
    return;
  }
  try {
    require_record_size(size, services_.max_record_size);
    if (size == bytes().size()) return;
    growth_ = std::max(growth_, size < bytes().size() ? Growth::kInOrder : Growth::kOverwritten);
    bytes().resize(size);
  } catch (const Error& error) {
    spoil(error);
  }
  changed();
}

void Draft::set_attributes(const Caller& caller, AttributeChange change) {
  const NameLocks::Held name(services_.names, key_);
  const Lock lock(mutex_);
  // Tools that copy a file chown it to whoever they think owns it already.
  if (change.uid == stat_.uid) change.uid.reset();
  if (change.gid == stat_.gid) change.gid.reset();
  if (state_ != State::kClean) {
    chosen_.add(change);
  } else if (!orphaned_because_) {
    target_->set_attributes(caller, change);
  }
  stat_ = change.applied_to(stat_);
}

void Draft::choose_mode(mode_t mode) {
  const Lock lock(mutex_);
  chosen_.mode = mode;
}

/// Without the bytes.
Submission Draft::submission() const {
  return {.attributes = chosen_,
          .kind = start_ == Start::kNewFile ? Submission::Kind::kNewFile : Submission::Kind::kEdit,
          .appended_from = growth_ == Growth::kAppended && state_ != State::kNew ? std::optional(base_size_)
                                                                                 : std::nullopt,
          .submitter = writer_.value_or(opener_),
          .authorship = {writing_process_},
          .is_exclusive = is_exclusive_,
          .is_made_anew = is_made_anew_,
          .read = read_,
          .opened = start_ == Start::kRecord ? opened_ : nullptr,
          .presentation = presentation_,
          .continues = operation_};
}

void Draft::refuse(const Error& error) {
  DraftTarget& target = *target_;
  Submission refused = submission();
  std::string refusal;
  if (!bytes_) bytes_.emplace(services_.budget);
  bytes().with_all([&](std::string_view all) {
    refused.bytes = all;
    refusal = target.refuse(refused, error);
  });
  if (const std::string earlier = std::exchange(refusal_, refusal); !earlier.empty())
    target.withdraw(earlier);
  state_ = is_spoiled() ? State::kSpoiled : State::kRefused;
  age_ = Age::kSettled;
}

/// Only inside the catch block of `error`.
void Draft::spoil(const Error& error) {
  state_ = State::kSpoiled;
  spoiled_by_ = std::current_exception();
  refuse(error);
  throw;
}

void Draft::save(const Caller& caller, IsFinal is_final) {
  if (state_ == State::kClean) return;
  Saved saved;
  try {
    if (is_spoiled()) std::rethrow_exception(spoiled_by_);
    if (overruled_by_) std::rethrow_exception(overruled_by_);
    if (orphaned_because_) throw Error(ESTALE, *orphaned_because_);
    DraftTarget& target = *target_;
    Submission submitted = submission();
    bytes().with_all([&](std::string_view all) {
      submitted.bytes = all;
      saved = target.save(caller, submitted);
    });
  } catch (const Error& error) {
    if (!is_spoiled() && is_unfinished(error) && !is_final()) return;
    const bool is_newly_overruled =
        !is_spoiled() && !overruled_by_ && dynamic_cast<const SaveRefused*>(&error) != nullptr;
    if (is_newly_overruled) overruled_by_ = std::current_exception();
    if (is_newly_overruled || (state_ != State::kRefused && state_ != State::kSpoiled)) refuse(error);
    throw;
  }
  take_saved(saved);
}

void Draft::take_saved(const Saved& saved) {
  if (!refusal_.empty()) target_->withdraw(std::exchange(refusal_, {}));
  chosen_ = {};
  operation_ = saved.operation;
  age_ = Age::kSettled;
  state_ = State::kClean;
  growth_ = Growth::kAppended;
  base_size_ = bytes().size();
  opened_ = nullptr;
  is_exclusive_ = is_made_anew_ = false;
  start_ = Start::kRecord;
  if (saved.bytes) {
    bytes().assign(Content({}, *saved.bytes));
    stat_.set_size(base_size_ = saved.bytes->size());
  }
  if (read_) read_ = std::make_shared<Content>(FileStat(), bytes().read(0, bytes().size()));
  // Programs compare the open file's mtime with the name's, to learn whether someone else has saved since.
  stat_.mtime = saved.stat.mtime;
  stat_.ctime = saved.stat.ctime;
  if (on_new_stat_) on_new_stat_();
}

void Draft::save_written(const Caller& caller, IsFinal is_final) {
  const auto is_unwritten = [](State state) {
    return state == State::kClean || state == State::kNew || state == State::kEmptied;
  };
  if (is_unwritten(state())) return;
  const NameLocks::Held name(services_.names, key_);
  const Lock lock(mutex_);
  if (!is_unwritten(state_)) save(caller, is_final);
}

void Draft::sync_if_whole(const Caller& caller) {
  Lock lock(mutex_);
  const bool is_open = progress_.offset == bytes().size() && progress_.depth != 0;
  if (state_ == State::kEdited && (is_open || !presentation_.shows_its_end())) return;
  try {
    if (state_ == State::kEdited) check();
  } catch (const ContentError&) {
    return;  // The writer may go on.
  } catch (const Error& error) {
    spoil(error);
  }
  lock.unlock();
  sync(caller);
}

void Draft::sync(const Caller& caller) {
  std::shared_ptr<DraftTarget> target;
  {
    const NameLocks::Held name(services_.names, key_);
    const Lock lock(mutex_);
    save(caller, [] { return true; });
    target = target_;
  }
  target->sync(caller);
}

void Draft::renew(const Caller& caller) {
  const NameLocks::Held name(services_.names, key_);
  const Lock lock(mutex_);
  ContentPtr current = state_ == State::kClean || state_ == State::kNew
                           ? presentation_.content_of(target_->current(caller))
                           : nullptr;
  if (!current) return;
  stat_.mtime = current->stat().mtime;
  stat_.ctime = current->stat().ctime;
  start_from(std::move(current));
  if (std::exchange(orphaned_because_, std::nullopt)) target_->enrol(shared_from_this());
  if (on_new_stat_) on_new_stat_();
}

void Draft::follow(std::shared_ptr<DraftTarget> target) {
  const Lock lock(mutex_);
  target_ = std::move(target);
  is_exclusive_ = false;
  target_->enrol(shared_from_this());
}

void Draft::orphan(std::string reason) {
  const Lock lock(mutex_);
  orphaned_because_ = std::move(reason);
}

}  // namespace storhfs
