#include <fcntl.h>

#include <csignal>
#include <thread>

#include "tests/support/editing.h"
#include "tests/support/race.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Saving : public EditingTest {};

TEST_F(Saving, SavesAreStorhWrites) {
  mount();
  const std::string commented = "// why\r\n" + good + "/* done */";
  const FileStat before = stat_path(shown(nth_id(0)));
  ASSERT_EQ(save(shown(nth_id(0)), commented), 0);
  EXPECT_EQ(stored(0), commented);
  EXPECT_EQ(stat_path(shown(nth_id(0))).inode, before.inode);
  EXPECT_EQ(stat_path(shown(nth_id(0))).size, commented.size());
  EXPECT_THAT(list_names(root / "pages/.storh/writers"), testing::IsEmpty());

  std::set<std::string> seconds;
  for (std::uint64_t variant = 2; variant < 5; ++variant) {
    ASSERT_EQ(save(shown(nth_id(0)), page_text(0, variant)), 0);
    seconds.insert(output_of("stat -c %Y " + pages.path_of(nth_id(0)).string(), root));
  }
  EXPECT_EQ(seconds.size(), 3) << "storh's cache would miss a save";

  const FileStat saved = stat_path(pages.path_of(nth_id(0)));
  ASSERT_EQ(save(shown(nth_id(0)), page_text(0, 4)), 0);
  EXPECT_TRUE(stat_path(pages.path_of(nth_id(0))).same_version(saved));
  unmount();
  EXPECT_THAT(list_names(root / "pages/.storh/writers"), testing::IsEmpty());
  EXPECT_THAT(list_names(root / ".storhfs/journal"), testing::IsEmpty());
}

TEST_F(Saving, AppendTruncateAndTouch) {
  mount().expect_warning("refused");
  do_in_pages("echo '// note' >> $R");
  EXPECT_EQ(stored(0), page_text(0) + "// note\n");
  EXPECT_THAT(in_pages("echo garbage >> $R").output, HasSubstr("Bad message"));
  do_in_pages("truncate -s -8 $R");
  expect_refused("truncate -s 0 $R", EBADMSG, "the file holds no JSON");
  EXPECT_EQ(errno_of([&] { fs::resize_file(shown(nth_id(0)), 5); }), EBADMSG);
  fs::resize_file(shown(nth_id(0)), page_text(0).size() - 1);
  do_in_pages(": > $R; touch $NEW; touch -d @1000 $R");
  EXPECT_EQ(stored(0) + '\n', page_text(0));
  EXPECT_EQ(stat_path(pages.path_of(nth_id(0))).mtime, WallTime(std::chrono::seconds(1000)));
  EXPECT_TRUE(eventually([&] {
    return errors().find(nth_id(9).file_name() + ":1:1: the file holds no JSON") != std::string::npos;
  }));
  EXPECT_FALSE(fs::exists(shown(nth_id(9))));
}

TEST_F(Saving, AnUnfinishedRecordIsRefusedAtFsyncAndAgainAtClose) {
  mount().expect_warning("the file ends");
  const int fd = ::open(shown(nth_id(0)).c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
  ASSERT_EQ(::write(fd, good.data(), 20), 20);
  EXPECT_EQ(::fsync(fd) != 0 ? errno : 0, EBADMSG);
  EXPECT_EQ(::close(fd) != 0 ? errno : 0, EBADMSG);
  EXPECT_THAT(split_lines(errors()), testing::SizeIs(1));
  do_in_pages(
      "exec 3>$R; head -c 20 $GOOD >&3; echo -n \"$(tail -c +21 $GOOD | head -c 9)\" >&3; tail -c +30 $GOOD "
      ">&3");
  EXPECT_EQ(stored(0), good);
  EXPECT_THAT(split_lines(errors()), testing::SizeIs(1));
}

TEST_F(Saving, NobodySeesADraft) {
  mount();
  const UniqueFd edit(::open(shown(nth_id(0)).c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  const UniqueFd fresh(::open(shown(nth_id(9)).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  ASSERT_GT(::write(edit.get(), good.data(), good.size()), 0);
  ASSERT_GT(::write(fresh.get(), page_text(9).data(), 20), 0);
  EXPECT_EQ(read_file(shown(nth_id(0))), page_text(0));
  EXPECT_EQ(list_names(mnt / "pages"), pages.expected_listing());
  EXPECT_THAT(in_pages("cat $NEW").output, HasSubstr("No such file"));
  const std::string rest = page_text(9).substr(20);
  ASSERT_GT(::write(fresh.get(), rest.data(), rest.size()), 0);
  ASSERT_EQ(::fsync(fresh.get()), 0);
  EXPECT_EQ(do_in_pages("cat $NEW"), page_text(9));
}

TEST_F(Saving, ReadersStayWholeWhileOthersSaveThroughTheMount) {
  const RecordId id = nth_id(9);
  pages.put(id, versioned_record(id, 0));
  mount();
  const std::jthread writer([&](const std::stop_token& stop) {
    for (std::uint64_t version = 1; !stop.stop_requested(); ++version) {
      const fs::path target = version % 2 == 0 ? shown(id) : mnt / "pages/tmp";
      EXPECT_EQ(save(target, versioned_record(id, version)), 0);
      if (version % 2 == 1) fs::rename(target, shown(id));
    }
  });
  EXPECT_THAT(racing_reads(mnt / "pages", {id}, rounds(5000)), testing::IsEmpty());
}

TEST_F(Saving, AFileRenamedWhileOpenGoesOnAsTheRecord) {
  mount();
  const int fd = ::open((mnt / "pages/.goutputstream-X").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  ASSERT_GT(::write(fd, good.data(), good.size()), 0);
  fs::rename(mnt / "pages/.goutputstream-X", shown(nth_id(0)));
  EXPECT_EQ(stored(0), good);
  ASSERT_EQ(::write(fd, "// more", 7), 7);
  ASSERT_EQ(::close(fd), 0);
  EXPECT_EQ(stored(0), good + "// more");
  EXPECT_EQ(stat_path(pages.path_of(nth_id(0))).permissions(),
            stat_path(pages.path_of(nth_id(1))).permissions());
}

TEST_F(Saving, MarksAreDroppedAndLimitsHold) {
  mount("-o max_record_size=100K").expect_warning("max_record_size");
  do_in_pages("iconv -t UTF-16 $GOOD > $R");
  EXPECT_EQ(stored(0), good);
  EXPECT_EQ(save(shown(nth_id(0)), page_text(0) + std::string(200'000, ' ')), EFBIG);
  EXPECT_THAT(in_pages("truncate -s 1T $R").output, HasSubstr("File too large"));
  EXPECT_THAT(in_pages("truncate -s 10G huge && mv huge $R").output, HasSubstr("File too large"));
  EXPECT_EQ(stored(0), good);
}

TEST_F(Saving, AUniqueClashStopsEvenEcho) {
  mount().expect_warning("must be unique");
  expect_refused(R"x(echo "$(sed s/page-0/page-1/ $GOOD)" > $R)x", EBADMSG, "must be unique");
  EXPECT_THAT(errors(), HasSubstr("\"slug\" must be unique, and record " + nth_id(1).text() +
                                  " already has \"page-1\""));
}

TEST_F(Saving, ABackupThatIsMovedBackAfterAGoodSaveIsRestored) {
  mount("-o unlink_delay=20").expect_warning("refused");
  do_in_pages("cp $R $WORK/old; mv $R backup; ! cp $BAD $R; cp $GOOD $R; mv backup $R; cmp $R $WORK/old");
  do_in_pages("cp $R backup; cp $GOOD $R; mv backup $R; cmp $R $WORK/old");
  do_in_pages("sed -i.bak s/k0/k7/ $R; ! cmp $R $WORK/old; mv $R.bak $R; cmp $R $WORK/old");
}

TEST_F(Saving, RefusalsAreBoundedEscapedAndLast) {
  fs::create_directory(root / "a\nb\x1b");
  mount().expect_warning("refused");
  for (int round = 0; round < 510; ++round) ASSERT_EQ(save(shown(nth_id(0)), "x"), EBADMSG);
  EXPECT_EQ(save(mnt / "a\nb\x1b" / nth_id(0).file_name(), R"({"id":"\n\u001b"})"), EBADMSG);
  mount();
  const Names lines = split_lines(errors());
  EXPECT_EQ(lines.size(), 500);
  EXPECT_THAT(lines.back(), testing::AllOf(HasSubstr("a\\nb\\x1b/"), testing::Not(HasSubstr("\x1b"))));
  EXPECT_EQ(list_names(root / ".storhfs/rejected").size(), 500);
  output_of("rm .storhfs/rejected/*", mnt);
  EXPECT_EQ(errors(), "");
}

TEST_F(Saving, AWaitForTheLockHoldsUpNobodyAndCanBeInterrupted) {
  OutsideWriter(root / "other").fill(1);
  Mount& mounted = mount();
  mounted.expect_warning("interrupted");
  const auto waits = [&] {
    return read_file("/proc/locks")
               .find("-> FLOCK  ADVISORY  WRITE " + std::to_string(mounted.daemon().pid())) !=
           std::string::npos;
  };
  for (const std::string saver : {"exec cp $GOOD $R", "cp $GOOD tmp; exec mv tmp $R"}) {
    UniqueFd lock = hold_lock();
    for (const bool interrupted : {true, false}) {
      Process saving(prelude() + saver, mnt / "pages");
      ASSERT_TRUE(eventually(waits));
      EXPECT_EQ(do_in_pages("ls -l >/dev/null; cat $R $OTHER; echo '// x' >> ../other/$R"),
                page_text(0) + page_text(1));
      EXPECT_TRUE(saving.running());
      if (interrupted) {
        saving.signal(SIGTERM);
        EXPECT_EQ(saving.wait().status, 128 + SIGTERM);
        ASSERT_TRUE(eventually([&] { return !waits(); }));
      } else {
        lock.reset();
        EXPECT_EQ(saving.wait().status, 0);
      }
    }
    EXPECT_EQ(stored(0), good);
    ASSERT_EQ(save(shown(nth_id(0)), page_text(0)), 0);
  }
}

TEST_F(Saving, IsRefusedOnAReadOnlyMountAndByALaterFormat) {
  write_file(root / ".storhfs/format", "2\n");
  EXPECT_THAT(run("mkdir mnt; " + program() + " root mnt", work.path()).output, HasSubstr("format '2'"));
  mount("-o ro");
  EXPECT_EQ(save(shown(nth_id(0)), good), EROFS);
}

}  // namespace
}  // namespace storhfs::test
