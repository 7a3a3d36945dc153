#include "engine/bulk/group_commit.h"

#include "engine/durable/limits.h"
#include "engine/durable/staging.h"
#include "engine/util/scope_exit.h"

namespace storhfs {
namespace {

/// A larger group would sync the whole filesystem, and so wait for what others have written there.
constexpr std::size_t kMostFollowers = durable_limits::kBulkFiles - 2;

bool is_small(const Mutation& mutation) {
  const auto* put = std::get_if<Put>(&mutation.action);
  return put == nullptr || put->bytes.size() <= bulk_limits::kLargestShared;
}

/// The reason why a shared commit failed may name a file of another's record.
void make_discreet(Outcome& outcome) {
  try {
    if (std::holds_alternative<InDoubt>(outcome)) require_success(outcome);
  } catch (const Error& error) {
    outcome = InDoubt{std::make_exception_ptr(Error(
        error.code(), "the commit that this save shared with others failed: " + errno_text(error.code())))};
  }
}

}  // namespace

Outcome GroupCommit::commit(const Caller& caller, const Mutation& mutation) {
  const Site site = writer_.last_site().value_or(Site::of_plain(writer_.path()));
  // A ledger could store a part of a group, and then fail all of it.
  if (site.layout().is_ledger || !is_small(mutation) || caller.lock_deadline() == kNever)
    return writer_.commit(caller, mutation);
  // Such a caller must not wait for a leader, who waits for that lock.
  const bool holds_lock = caller.held_lock(site.lock_path()) != nullptr;
  Member self{mutation};
  Lock lock(mutex_);
  const bool queues = committing_ > 0 && !holds_lock;
  if (queues) {
    wait_in_queue(lock, self);
  } else {
    ++committing_;
    self.stage = Member::Stage::kLeading;
  }
  const std::vector<Member*> followers =
      self.stage == Member::Stage::kLeading && !holds_lock ? gather(lock) : std::vector<Member*>();
  lock.unlock();
  switch (self.stage) {
    case Member::Stage::kLeading:
      if (!queues && followers.empty()) return lead(caller, mutation, followers);
      try {
        // Whoever has got in since the last commit is mostly done in a moment, and the group then stays
        // together.
        return lead(CallerWithPatience(caller, patience_), mutation, followers);
      } catch (const LockBusy&) {
        if (followers.empty()) throw;
        return writer_.commit(caller, mutation);  // A broken record is not to wait because the others must.
      } catch (const Error& error) {
        if (followers.empty() || error.code() == EINTR) throw;
        return writer_.commit(caller, mutation);  // The fault may be another's.
      }
    case Member::Stage::kServed:
      return std::move(self.outcome);
    default:
      return writer_.commit(caller, mutation);
  }
}

std::size_t GroupCommit::queued() {
  const Lock lock(mutex_);
  return queue_.size();
}

void GroupCommit::wait_in_queue(Lock& lock, Member& member) {
  queue_.push_back(&member);
  if (queue_.size() == expected_) all_came_.notify_one();
  const Instant deadline = std::chrono::steady_clock::now() + patience_;
  while (member.stage == Member::Stage::kQueued && lock.wait_until(member.moved, deadline)) {
  }
  if (member.stage == Member::Stage::kQueued) {
    std::erase(queue_, &member);
    member.stage = Member::Stage::kOnItsOwn;
  }
  while (member.stage == Member::Stage::kTaken) lock.wait(member.moved);
}

/// Without the wait, busy writers would settle into two groups that take turns, and need twice the syncs.
std::vector<GroupCommit::Member*> GroupCommit::gather(Lock& lock) {
  while (queue_.size() < expected_ && lock.wait_until(all_came_, expected_until_)) {
  }
  std::vector<Member*> followers;
  for (; !queue_.empty() && followers.size() < kMostFollowers; queue_.pop_front())
    followers.emplace_back(queue_.front())->stage = Member::Stage::kTaken;
  return followers;
}

Outcome GroupCommit::lead(const Caller& caller, const Mutation& own, const std::vector<Member*>& followers) {
  Member::Stage result = Member::Stage::kOnItsOwn;
  const ScopeExit end(
      [&, began = std::chrono::steady_clock::now()] { end_commit(began, followers, result); });
  std::vector<Mutation> mutations = {own};
  for (const Member* follower : followers) mutations.push_back(follower->mutation);
  std::vector<Outcome> outcomes = writer_.commit(caller, mutations, AfterRefusal::kGoOnApart);
  for (Outcome& outcome : outcomes) {
    if (!followers.empty()) make_discreet(outcome);
  }
  for (std::size_t number = 0; number < followers.size(); ++number)
    followers[number]->outcome = std::move(outcomes[number + 1]);
  result = Member::Stage::kServed;
  return std::move(outcomes.front());
}

void GroupCommit::end_commit(Instant began, const std::vector<Member*>& followers, Member::Stage result) {
  const auto move_to = [](Member* member, Member::Stage stage) {
    member->stage = stage;
    member->moved.notify_one();
  };
  const Instant now = std::chrono::steady_clock::now();
  const Lock lock(mutex_);
  expected_ =
      result == Member::Stage::kServed ? std::min(followers.size() + queue_.size(), kMostFollowers) : 0;
  expected_until_ = now + std::min<Duration>(now - began, bulk_limits::kLongestGathering);
  for (Member* follower : followers) move_to(follower, result);
  if (--committing_ > 0 || queue_.empty()) return;
  if (result == Member::Stage::kServed) {
    ++committing_;
    move_to(queue_.front(), Member::Stage::kLeading);
    queue_.pop_front();
  } else {
    // The lock is probably busy, and each is to wait for it without a worker.
    for (Member* member : std::exchange(queue_, {})) move_to(member, Member::Stage::kOnItsOwn);
  }
}

}  // namespace storhfs
