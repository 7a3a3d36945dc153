#include "engine/collection/collection_writer.h"

#include "engine/collection/commit.h"
#include "engine/durable/collection_lock.h"
#include "engine/format/layout.h"

namespace storhfs {

LockPtr CollectionWriter::lock(const Caller& caller) {
  require_sound();  // The application need not wait while a log is first read.
  return lock_collection(caller, tree_, site_);
}

std::shared_ptr<const Schema> CollectionWriter::schema() {
  return site_.state == layout::kJobStates.back() ? nullptr : schema_guard_.current();
}

void CollectionWriter::check_schema(std::string_view record, FunctionRef<ContentPtr()> stored) {
  if (const auto current = schema()) schema_guard_.require_no_new_violation(*current, record, stored());
}

std::vector<Outcome> CollectionWriter::commit(const Caller& caller, std::span<const Mutation> mutations,
                                              AfterRefusal after_refusal, Transaction* ahead) {
  return Commit(*this, mutations, after_refusal).run(caller, ahead);
}

std::unique_ptr<Transaction> CollectionWriter::prestage(const Caller& caller,
                                                        std::span<const Mutation> mutations,
                                                        AfterRefusal after_refusal) {
  return Commit(*this, mutations, after_refusal).prestage(caller);
}

void commit_all(CollectionWriter& writer, const Caller& caller, std::span<const Mutation> mutations) {
  for (const Outcome& outcome : writer.commit(caller, mutations)) require_success(outcome);
}

void commit_one(CollectionWriter& writer, const Caller& caller, const Mutation& mutation) {
  commit_all(writer, caller, std::span(&mutation, 1));
}

}  // namespace storhfs
