#include "tests/support/each_engine.h"

#include <fmt/format.h>

#include "tests/support/open_file.h"

namespace storhfs::test {

std::ostream& operator<<(std::ostream& out, const Setting& setting) { return out << setting.name; }

std::vector<Setting> each_engine(const std::vector<Setting>& more) {
  std::vector<Setting> settings = {
      {"documents", Engine::kDocuments, ""}, {"log", Engine::kLog, ""}, {"queue", Engine::kQueue, ""}};
  settings.insert(settings.end(), more.begin(), more.end());
  return settings;
}

Setting batched_documents() { return {"batch", Engine::kDocuments, "-o commit=batch"}; }

std::string note_text(std::uint64_t number, std::uint64_t value) {
  return record_text(nth_id(number), fmt::format(R"({{"n":{}}})", value));
}

void excuse_refusals(Mount& mount) {
  mount.expect_warning("refused");
  EXPECT_EQ(OpenFile(mount / "pages" / nth_id(99).file_name(), O_WRONLY | O_CREAT).write("x"), EBADMSG);
}

void EachEngineTest::SetUp() {
  EditingTest::SetUp();
  if (GetParam().engine == Engine::kLog) log_.emplace(root / "notes");
  for (std::uint64_t number = 0; number < 3; ++number) put_note(number, 0);
}

void EachEngineTest::TearDown() {
  EditingTest::TearDown();
  EXPECT_THAT(store_problems(root, "notes", false), testing::IsEmpty());
}

fs::path EachEngineTest::notes() { return GetParam().engine == Engine::kQueue ? "notes/pending" : "notes"; }

UniqueFd EachEngineTest::lock_notes() const {
  if (GetParam().engine == Engine::kDocuments) return hold_lock("notes/.storh/write.lock");
  return hold_lock(log_ ? "notes/collection.lock" : "notes/queue.lock");
}

void EachEngineTest::put_note(std::uint64_t number, std::uint64_t value) const {
  put_note_data(number, fmt::format(R"({{"n":{}}})", value));
}

void EachEngineTest::put_note_data(std::uint64_t number, const std::string& data) const {
  if (log_) {
    log_->put(nth_id(number), data);
  } else if (GetParam().engine == Engine::kQueue) {
    queue_event(root / "notes", "enqueue", nth_id(number), R"(,"payload":)" + data);
  } else {
    OutsideWriter(root / "notes").put(nth_id(number), record_text(nth_id(number), data));
  }
}

void EachEngineTest::delete_note(std::uint64_t number) const {
  if (log_) {
    log_->remove(nth_id(number));
  } else if (GetParam().engine == Engine::kQueue) {
    queue_event(root / "notes", "claim", nth_id(number));
    queue_event(root / "notes", "complete", nth_id(number), R"(,"done":false)");
  } else {
    OutsideWriter(root / "notes").remove(nth_id(number));
  }
}

std::string EachEngineTest::stored_notes() const {
  return output_of(fmt::format("{} export {} {}", program(), word(root), word(notes())));
}

std::string EachEngineTest::stored_note(std::uint64_t number) const {
  for (const std::string& line : split_lines(stored_notes())) {
    if (line.find(nth_id(number).text()) != std::string::npos) return line + '\n';
  }
  return "";
}

}  // namespace storhfs::test
