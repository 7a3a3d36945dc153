#include <fmt/format.h>

#include "tests/support/open_file.h"
#include "tests/support/people.h"

namespace storhfs::test {
namespace {

using testing::SizeIs;

/// What one undo takes back.
class OneOperation : public PeopleTest {
 protected:
  /// Sets $V1 and $V2 to new versions of $A, and $W to one of $B.
  static std::string versions() {
    return fmt::format("V1={} V2={} W={}\n", word(person(0, "Bea")), word(person(0, "Cy")),
                       word(person(1, "Bea")));
  }
};
INSTANTIATE_TEST_SUITE_P(Engines, OneOperation, testing::ValuesIn(each_engine({batched_documents()})));

TEST_P(OneOperation, HasOnlyOneSaveOfARecord) {
  delete_note(0);
  mount(GetParam().arguments);
  EXPECT_EQ(do_in_notes(versions() + R"(printf %s "$V1" > $A; printf %s "$V2" > $A
                                        storhfs undo . >/dev/null; cat $A)"),
            person(0, "Bea"));
}

TEST_P(OneOperation, HasALoopOverManyRecords) {
  mount(GetParam().arguments);
  do_in_notes(versions() + R"(for v in "$V1" "$V2"; do printf %s "$v" > $A; printf %s "$W" > $B; done)");
  EXPECT_THAT(history(), SizeIs(2));
  EXPECT_THAT(history()[1]["changes"], SizeIs(2));
}

TEST_P(OneOperation, DoesNotHaveARemovalOfWhatItSaved) {
  mount(GetParam().arguments);
  ASSERT_EQ(save(note(0), person(0, "Bea")), 0);
  fs::remove(note(0));
  EXPECT_EQ(do_in_notes("storhfs undo . >/dev/null; cat $A"), person(0, "Bea"));
}

TEST_P(OneOperation, HasTheRemovalThatBeginsASave) {
  mount(GetParam().arguments + " -o unlink_delay=0");
  ASSERT_EQ(save(note(0), person(0, "Bea")), 0);
  fs::rename(note(0), mnt / notes() / "aside");
  ASSERT_EQ(save(note(0), person(0, "Cy")), 0);
  fs::remove(note(0));
  ASSERT_EQ(save(note(0), person(0, "Di")), 0);
  for (const char* name : {"Cy", "Bea", "Ann"})
    EXPECT_EQ(do_in_notes("storhfs undo . >/dev/null; cat $A"), person(0, name));
}

TEST_P(OneOperation, HasBothHalvesOfAMove) {
  mount(GetParam().arguments);
  ASSERT_EQ(save(note(0), person(0, "Bea")), 0);
  fs::rename(note(0), mnt / "archive" / nth_id(0).file_name());
  EXPECT_EQ(do_in_notes("storhfs undo $MNT >/dev/null; cat $A; ! test -e $MNT/archive/$A"), person(0, "Bea"));
}

class OneOperationOnPages : public EditingTest {
 protected:
  [[nodiscard]] std::string after_undo() const {
    return do_in_pages(program() + " undo . >/dev/null; cat $R");
  }
};

TEST_F(OneOperationOnPages, HasEachFlushOfOneText) {
  mount();
  do_in_pages("{ cat $GOOD; /bin/echo // one; echo // two; } > $R");
  EXPECT_EQ(after_undo(), page_text(0));
}

TEST_F(OneOperationOnPages, EndsWhenItsFileIsWrittenAnew) {
  mount();
  const UniqueFd file(::open(shown(nth_id(0)).c_str(), O_WRONLY | O_CLOEXEC));
  for (const std::string& text : {page_text(0, 1), page_text(0, 2)}) {
    ASSERT_EQ(::ftruncate(file.get(), 0), 0);
    ASSERT_EQ(::pwrite(file.get(), text.data(), text.size(), 0), text.size());
    ASSERT_EQ(::fsync(file.get()), 0);
  }
  EXPECT_EQ(after_undo(), page_text(0, 1));
}

}  // namespace
}  // namespace storhfs::test
