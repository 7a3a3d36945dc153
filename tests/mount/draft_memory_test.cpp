#include <fmt/format.h>

#include <list>

#include "tests/support/editing.h"
#include "tests/support/open_file.h"
#include "tests/support/process_state.h"

namespace storhfs::test {
namespace {

class DraftMemory : public EditingTest {
 protected:
  static constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

  [[nodiscard]] bool has_spill_file() {
    const fs::path descriptors = fmt::format("/proc/{}/fd", mounted().daemon().pid());
    return std::ranges::any_of(list_names(descriptors), [&](const std::string& name) {
      std::error_code closed;
      const std::string target = fs::read_symlink(descriptors / name, closed);
      return target.starts_with((root / ".storhfs/").string()) && target.ends_with(" (deleted)");
    });
  }

  /// A mebibyte in which no two pages are alike, nor like those of another record.
  static std::string large_record(std::uint64_t number) {
    std::string text = record_text(nth_id(number));
    while (text.size() < kMebibyte)
      text += fmt::format("// {} {} ", number, text.size()) + std::string(4000, '.') + '\n';
    text.resize(kMebibyte);
    return text;
  }
};

TEST_F(DraftMemory, IsBoundedHoweverManyAreLarge) {
  const bool sanitized = rounds(4) < 4;
  mount();
  std::list<OpenFile> drafts;
  while (drafts.size() < rounds(30) && !HasFailure()) {
    const OpenFile& draft = drafts.emplace_back(shown(nth_id(0)), O_RDWR);
    EXPECT_EQ(draft.truncate(64 * kMebibyte), 0);
    EXPECT_EQ(draft.stat().size, 64 * kMebibyte);
    if (sanitized) continue;
    EXPECT_LT(status_number(mounted().daemon(), "VmRSS"), 300'000)
        << "kB, with " << drafts.size() << " drafts";
  }
  for (OpenFile& draft : drafts) {
    EXPECT_EQ(draft.truncate(page_text(0).size()), 0);
    EXPECT_EQ(draft.read(), page_text(0));
    EXPECT_EQ(draft.close(), 0);
  }
  EXPECT_EQ(stored(0), page_text(0));
}

TEST_F(DraftMemory, GoesBackToTheSystemWhicheverThreadsUsedIt) {
  if (is_sanitized()) GTEST_SKIP() << "a sanitizer has its own allocator";
  const OutsideWriter large(root / "large");
  std::string names;
  for (std::uint64_t number = 0; number < 8; ++number) {
    write_file(work / nth_id(number).file_name(),
               record_text(nth_id(number)) + "//" + std::string(8 * kMebibyte, '.'));
    names += ' ' + nth_id(number).file_name();
  }
  mount();
  const auto kilobytes = [&] { return status_number(mounted().daemon(), "RssAnon"); };
  const auto before = kilobytes();
  for (int round = 0; round < 3; ++round)
    output_of("printf '%s\\n'" + names + " | xargs -P 8 -n 1 cp -t mnt/large", work.path());
  // Gaps between what is still in use stay. Heaps that keep their peak would hold about 300 MB.
  EXPECT_TRUE(eventually([&] { return kilobytes() < before + 128'000; }))
      << before << ", then " << kilobytes();
}

TEST_F(DraftMemory, ADraftThatSpilledReadsBackAndIsSaved) {
  constexpr std::uint64_t kDrafts = 72;
  constexpr std::size_t kChunk = 65536;
  constexpr std::size_t kPatched = (5 * 4096) - 2;
  const OutsideWriter large(root / "large");
  mount();
  Names texts;
  std::list<OpenFile> drafts;
  for (std::uint64_t number = 0; number < kDrafts; ++number) {
    std::string& text = texts.emplace_back(large_record(number));
    const OpenFile& draft = drafts.emplace_back(mnt / "large" / nth_id(number).file_name(), O_RDWR | O_CREAT);
    for (std::size_t at = 0; at < text.size(); at += kChunk)
      ASSERT_EQ(draft.write(text.substr(at, kChunk)), 0);
    ASSERT_EQ(::pwrite(draft.fd(), "patch", 5, kPatched), 5);
    text.replace(kPatched, 5, "patch");
  }
  EXPECT_TRUE(has_spill_file());
  for (std::uint64_t number = 0; number < kDrafts; ++number, drafts.pop_front()) {
    std::string& text = texts[number];
    EXPECT_TRUE(drafts.front().read() == text) << number;
    // Only the oldest and the newest stay large, since checking them all would be slow.
    if (number > 0 && number < kDrafts - 1) text.resize(1000);
    ASSERT_EQ(drafts.front().truncate(text.size()), 0);
    ASSERT_EQ(drafts.front().close(), 0);
    EXPECT_TRUE(read_file(large.path_of(nth_id(number))) == text) << number;
  }
}

}  // namespace
}  // namespace storhfs::test
