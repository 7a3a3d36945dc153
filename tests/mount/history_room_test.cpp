#include <fmt/format.h>

#include "tests/support/editing.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class HistoryOnASmallDisk : public EditingTest {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    REQUIRE_ROOT();
    if (run("unshare -m mount -t tmpfs none root", work.path()).status != 0)
      GTEST_SKIP() << "cannot mount a tmpfs";
  }

  /// Runs a script with the store on a disk of 8 MiB, mounted on `m`. The mount namespace takes both along.
  std::string on_small_disk(const std::string& options, const std::string& script) {
    write_file(work / "script", fmt::format(R"sh(set -e; PATH=$(dirname {}):$PATH
      mkdir small m; mount -t tmpfs -o size=8M none small; cp -a root small/
      storhfs small/root m {}; trap 'storhfs unmount m' EXIT
      remount() {{ storhfs unmount m; storhfs small/root m "$@"; }}
      percent_used() {{ df --output=pcent small | tr -dc 0-9; }}
      {})sh",
                                            program(), options, script));
    return output_of(prelude() + "unshare -m bash script 2>&1", work.path());
  }
};

TEST_F(HistoryOnASmallDisk, RmIsRefusedBeforeTheHistoryFillsIt) {
  const std::string said = on_small_disk("-o history=0", R"sh(
    mkdir m/log; echo '{"engine":"log"}' > m/log/.collection.json
    for n in {1..230}; do printf '{"n":"%020000d"}\n' $n; done | storhfs import small/root log >/dev/null
    remount
    rm m/log/* 2> refused || true
    sync m; (($(percent_used) <= 91))
    left=$(cat m/log/.count)
    ((left > 0 && left < 200 && left == $(grep -c 'No space left' refused)))
    (($(ls m/log/.deleted | wc -l) == 230 - left))
    cat m/.storhfs/errors
    storhfs undo "m/log/$(ls m/log/.deleted | head -n 1)")sh");
  EXPECT_THAT(said, HasSubstr("history=0"));
}

constexpr const char* kSaveUntilRefused = R"sh(
    for n in {1..100}; do
      printf '{"id":"%s","data":{"n":"%0100000d"}}' ${NEW%.jsonc} $n > next
      cp next m/pages/$NEW || break
      mv next last
    done
    sync m; ((n > 20 && $(percent_used) <= 93)); cmp last m/pages/$NEW)sh";

TEST_F(HistoryOnASmallDisk, SavesAreRefusedBeforeTheHistoryFillsIt) {
  EXPECT_THAT(on_small_disk("", kSaveUntilRefused), HasSubstr("No space left"));
}

TEST_F(HistoryOnASmallDisk, BatchedSavesAreRefusedBeforeTheyAreAcknowledged) {
  EXPECT_THAT(on_small_disk("-o commit=batch", kSaveUntilRefused), HasSubstr("No space left"));
}

TEST_F(HistoryOnASmallDisk, RestoreRemovesNothingThatCannotBeBroughtBack) {
  on_small_disk("", R"sh(
    mkdir m/plain; cp $GOOD m/plain/$R; cp -r m/plain backup
    printf '{"id":"%s","data":{"n":"%0100000d"}}' ${NEW%.jsonc} 1 > m/plain/$NEW
    cat /dev/zero > small/filler || true; truncate -s -32K small/filler
    if storhfs restore backup m/plain --delete; then exit 1; fi
    test -e m/plain/$NEW)sh");
}

TEST_F(HistoryOnASmallDisk, NoCollectionIsRemovedThatCannotBeBroughtBack) {
  const std::string said = on_small_disk("", R"sh(
    storhfs backup m backup; mkdir m/new
    printf '{"engine":"doc","schema":{"title":"%050000d"}}' 1 > m/new/.collection.json
    cat /dev/zero > small/filler || true; truncate -s -8K small/filler
    if storhfs restore backup m --delete || rmdir m/new; then exit 1; fi
    grep -q title m/new/.collection.json; cat m/.storhfs/errors)sh");
  EXPECT_THAT(said, HasSubstr("the history cannot be written"));
}

TEST_F(HistoryOnASmallDisk, WhenItIsFullTheRefusalSaysHowToMakeRoom) {
  const std::string said = on_small_disk("", R"sh(
    mkdir m/plain; printf '{"id":"%s","data":{"n":"%0100000d"}}' ${R%.jsonc} 1 > m/plain/$R
    cat /dev/zero > small/filler || true
    if rm m/plain/$R; then exit 1; fi
    cat m/.storhfs/errors
    storhfs forget m/plain
    remount -o history=0; rm m/plain/$R; sync m; test ! -e m/plain/$R)sh");
  EXPECT_THAT(said, HasSubstr("storhfs forget"));
  EXPECT_THAT(said, HasSubstr("history=0"));
}

}  // namespace
}  // namespace storhfs::test
