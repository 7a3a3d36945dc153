#include "engine/collection/collection_writer.h"

#include "engine/durable/collection_lock.h"

#include <algorithm>

namespace storhfs {

LockPtr CollectionWriter::lock(const Caller& caller) {
  require_sound();  // The application need not wait while a log is first read.
  return lock_collection(caller, tree_, site_);
}

/// The outcome still lacks the version that a put leaves.
Outcome CollectionWriter::stage(Transaction& transaction, const Mutation& mutation, std::string_view bytes) {
  const ContentPtr stored = transaction.read(mutation.id);
  const auto before = Version::of(stored);
  if (!mutation.expected.admits(before)) return Conflict{before};

  if (const auto* put = std::get_if<Put>(&mutation.action)) {
    const bool same = stored && stored->stat().size == bytes.size() && stored->read_all() == bytes;
    // Another mount may be about to remove or replace the stored version. Only a new version stops it.
    if (same && !notice_.posted_by_others()) {
      transaction.keep(mutation.id, put->attributes);
      return Unchanged{};
    }
    transaction.put(mutation.id, *put, bytes);
  } else if (!stored) {
    return Unchanged{};
  } else if (const auto* move = std::get_if<MoveToState>(&mutation.action)) {
    transaction.move(mutation.id, move->state);
  } else {
    transaction.remove(mutation.id);
  }
  return Applied{before, std::nullopt};
}

std::vector<Outcome> CollectionWriter::commit(const Caller& caller, std::span<const Mutation> mutations,
                                              AfterRefusal after_refusal) {
  std::vector<Outcome> outcomes(mutations.size());
  const auto is_refused = [](const Outcome& outcome) { return std::holds_alternative<Refused>(outcome); };
  const auto for_each_unrefused = [&](FunctionRef<void(std::size_t)> work) {
    for (std::size_t number = 0; number < mutations.size(); ++number) {
      try {
        if (!is_refused(outcomes[number])) work(number);
      } catch (const Error&) {
        const std::size_t count = after_refusal == AfterRefusal::kGoOn ? 1 : std::dynamic_extent;
        std::ranges::fill(std::span(outcomes).subspan(number, count), Refused{std::current_exception()});
      }
    }
  };

  // Before the lock, so that a broken record waits for nobody and keeps nobody waiting.
  std::vector<std::optional<std::string>> forms(mutations.size());
  std::vector<std::string_view> bytes(mutations.size());
  for_each_unrefused([&](std::size_t number) {
    const auto* put = std::get_if<Put>(&mutations[number].action);
    if (put == nullptr) return;
    const auto& form = forms[number] = stored_form(mutations[number].id, put->bytes);
    bytes[number] = form ? *form : put->bytes;
  });
  if (std::ranges::all_of(outcomes, is_refused)) return outcomes;

  transact(caller, mutations.size(), [&](Transaction& transaction) {
    for_each_unrefused(
        [&](std::size_t number) { outcomes[number] = stage(transaction, mutations[number], bytes[number]); });
    transaction.finish();
    for (std::size_t number = 0; number < mutations.size(); ++number) {
      if (!std::holds_alternative<Put>(mutations[number].action)) continue;
      const auto written = [&] { return transaction.written(mutations[number].id, bytes[number]); };
      if (auto* applied = std::get_if<Applied>(&outcomes[number])) applied->after = written();
      if (auto* unchanged = std::get_if<Unchanged>(&outcomes[number])) unchanged->stored = written();
    }
  });
  return outcomes;
}

void commit_all(CollectionWriter& writer, const Caller& caller, std::span<const Mutation> mutations) {
  for (const Outcome& outcome : writer.commit(caller, mutations)) require_success(outcome);
}

void commit_one(CollectionWriter& writer, const Caller& caller, const Mutation& mutation) {
  commit_all(writer, caller, std::span(&mutation, 1));
}

}  // namespace storhfs
