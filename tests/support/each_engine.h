#pragma once

#include <optional>

#include "tests/support/editing.h"
#include "tests/support/outside_ledger.h"

namespace storhfs::test {

/// An engine, and the arguments to mount it with.
struct Setting {
  std::string name;
  Engine engine;
  std::string arguments;
};

std::ostream& operator<<(std::ostream& out, const Setting& setting);
/// Documents, a log and a queue, and then `more`.
std::vector<Setting> each_engine(const std::vector<Setting>& more = {});
Setting batched_documents();

/// A record as all engines show it, with `value` as its one field.
std::string note_text(std::uint64_t number, std::uint64_t value = 0);
/// Has one save refused, so that a race may or may not add more.
void excuse_refusals(Mount& mount);

/// The collection `notes` in the parameter's engine, with notes 0 to 2, and the empty `archive` of documents.
class EachEngineTest : public EditingTest, public testing::WithParamInterface<Setting> {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Where the notes are, below a mount. In a queue they are pending.
  static fs::path notes();
  static fs::path note_name(std::uint64_t number) { return notes() / nth_id(number).file_name(); }
  [[nodiscard]] fs::path note(std::uint64_t number) const { return mnt / note_name(number); }
  [[nodiscard]] UniqueFd lock_notes() const;

  // These three write as the application does, but take no lock.
  void put_note_data(std::uint64_t number, const std::string& data) const;
  void put_note(std::uint64_t number, std::uint64_t value) const;
  void delete_note(std::uint64_t number) const;
  /// What the store has, from `storhfs export`.
  [[nodiscard]] std::string stored_notes() const;
  /// Empty if the store does not have it.
  [[nodiscard]] std::string stored_note(std::uint64_t number) const;

  OutsideWriter archive{root / "archive"};

 private:
  std::optional<OutsideLog> log_;
};

}  // namespace storhfs::test
