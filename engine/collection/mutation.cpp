#include "engine/collection/mutation.h"

#include <fmt/format.h>

#include "engine/util/error.h"

namespace storhfs {

ContentError payload_of_done_job() { return {{}, "a job that is done keeps no payload"}; }

ContentError job_left_while_open(std::string_view state) {
  return {{}, fmt::format("the job left {}/ while it was open; saving it could make it run twice", state)};
}

bool was_merged(const Outcome& outcome) {
  const auto* applied = std::get_if<Applied>(&outcome);
  const auto* unchanged = std::get_if<Unchanged>(&outcome);
  return (applied != nullptr && applied->was_merged) || (unchanged != nullptr && unchanged->was_merged);
}

std::string warning_of(const Outcome& outcome) {
  const auto* applied = std::get_if<Applied>(&outcome);
  return applied != nullptr ? applied->warning : "";
}

std::optional<Version> require_success(const Outcome& outcome) {
  if (const auto* applied = std::get_if<Applied>(&outcome)) return applied->after;
  if (const auto* unchanged = std::get_if<Unchanged>(&outcome)) return unchanged->stored;
  if (const auto* refused = std::get_if<Refused>(&outcome)) std::rethrow_exception(refused->reason);
  if (const auto* doubt = std::get_if<InDoubt>(&outcome)) std::rethrow_exception(doubt->reason);
  throw Error(EBUSY, "someone else has changed the record meanwhile");
}

}  // namespace storhfs
