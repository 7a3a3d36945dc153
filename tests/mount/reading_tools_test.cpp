#include <nlohmann/json.hpp>

#include "tests/support/mount.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class ReadingTools : public MountTest {};

TEST_F(ReadingTools, ListReadAndCopyEveryRecord) {
  pages.fill(1500);
  pages.put(id_from("019B76DA-A800-7ABC-8DEF-AB12CD34EF56"));
  pages.put(nth_id(1), "{ corrupt");
  write_file(pages.path_of(nth_id(0)).replace_filename(".99999999.0badc0de.1.tmp"), "");
  const std::string fingerprint = "find . -printf '%p %s %T@ %C@\\n' | sort | md5sum";
  const std::string untouched = output_of(fingerprint, root);
  mount();
  EXPECT_EQ(split_lines(output_of("ls -f pages | tail -n +3", mnt)), pages.expected_listing());

  const std::string digest =
      "find . -name '*-*.jsonc' -printf '%f %s %m %U %Ts\\n' | sort | md5sum;"
      "find . -name '*-*.jsonc' -exec cat {} + | tr '}' '\\n' | tr '{' '\\n' | sort | md5sum";
  output_of("rsync -a mnt/ rsynced/; mkdir tarred; tar -C mnt -c . | tar -C tarred -x", work.path());
  for (const char* copy : {"mnt", "rsynced", "tarred"})
    EXPECT_EQ(output_of(digest, work / copy), output_of(digest, root));
  EXPECT_EQ(output_of("diff -r mnt rsynced; diff -r mnt tarred; rsync -ai mnt/ rsynced/", work.path()), "");
  unmount();
  EXPECT_EQ(output_of(fingerprint, root), untouched);
}

TEST_F(ReadingTools, TheRootMayBeOneCollection) {
  pages.fill(3);
  OutsideWriter(root / "pages/drafts").fill(1);
  const Mount mounted(root / "pages", mnt);
  Names expected = pages.expected_listing();
  expected.emplace_back("drafts");
  EXPECT_EQ(list_names(mnt), expected);
  EXPECT_FALSE(fs::exists(mnt / "data") || fs::exists(mnt / ".storh"));
  EXPECT_EQ(read_file(mnt / ".collection.json"), "{\"engine\":\"doc\",\"indexes\":[]}\n");
}

TEST_F(ReadingTools, UnrelatedFilesAndSymlinksAreNotShown) {
  pages.fill(1);
  write_file(root / "mirror.sqlite", "");
  write_file(work / "secret", "secret");
  fs::create_directory_symlink(work.path(), root / "out");
  fs::create_directories(pages.path_of(nth_id(1)).parent_path());
  fs::create_symlink(work / "secret", pages.path_of(nth_id(1)));
  write_file(work / "bucket" / nth_id(2).file_name(), "secret");
  fs::create_directory_symlink(work / "bucket", pages.path_of(nth_id(2)).parent_path());
  Mount& mounted = mount();
  mounted.expect_warning("is not shown");
  EXPECT_EQ(output_of("find . >/dev/null; find . -type f", mnt),
            "./pages/.collection.json\n./pages/" + nth_id(0).file_name() + "\n");
  for (const fs::path& path : {mnt / "out", mnt / "mirror.sqlite", shown(nth_id(1)), shown(nth_id(2))}) {
    EXPECT_FALSE(fs::exists(fs::symlink_status(path))) << path;
  }
  EXPECT_THAT(split_lines(mounted.daemon().output()),
              testing::Contains(HasSubstr("no part of a collection")).Times(1));
}

TEST_F(ReadingTools, TheDescriptionFollowsTheManifest) {
  mount().expect_warning("manifest is damaged");
  const fs::path manifest = root / "pages/.storh/indexes/manifest.jsonc";
  write_file(manifest,
             R"({"fields":[{"field":"z","range":true}, /* by hand */ {"field":"a","unique":true},]})");
  EXPECT_EQ(read_file(mnt / "pages/.collection.json"),
            R"({"engine":"doc","indexes":[{"field":"a","unique":true,"range":false},)"
            R"({"field":"z","unique":false,"range":true}]})"
            "\n");
  write_file(manifest, "{");
  EXPECT_EQ(run("ls -la pages", mnt).status, 0);
  EXPECT_EQ(errno_of([&] { read_file(mnt / "pages/.collection.json"); }), EIO);
}

TEST_F(ReadingTools, ARepeatedLongListingCostsNextToNoRequests) {
  pages.fill(3000);
  std::uint64_t listing_requests = 0;
  std::uint64_t reads = 0;
  // The kernel may drop pages at any time. Each try mounts anew, so that it always measures the same repeat.
  const bool was_cheap = eventually([&] {
    const Mount& mounted = mount();
    output_of("ls -l pages; cat pages/*", mnt);
    output_of("ls -l pages", mnt);
    EXPECT_TRUE(eventually([&] { return mounted.counter("/handles") == 0; }));
    const std::uint64_t requests_before = mounted.counter("/requests");
    output_of("ls -l pages", mnt);
    listing_requests = mounted.counter("/requests") - requests_before;
    const std::uint64_t reads_before = mounted.counter("/requests/read");
    output_of("cat pages/*", mnt);
    reads = mounted.counter("/requests/read") - reads_before;
    return listing_requests < 30 && reads < 5;
  });
  EXPECT_TRUE(was_cheap) << listing_requests << " requests for the listing, and " << reads << " reads";
}

TEST_F(ReadingTools, NodesAndWatchesAreFreedWhenTheKernelForgets) {
  pages.fill(1000);
  const Mount& mounted = mount("-o cache_shards=4,cache_size=64K,cache_policy=lru");
  output_of("ls -l pages", mnt);
  EXPECT_GT(mounted.counter("/nodes"), 1000);
  EXPECT_LE(mounted.counter("/cache/bytes"), 65536);
  EXPECT_EQ(mounted.counter("/cache/entries") + mounted.counter("/cache/evictions"), 1000);
  EXPECT_GT(mounted.counter("/cache/shards/3/entries"), 0);
  fs::rename(root / "pages", work / "moved");
  EXPECT_TRUE(
      eventually([&] { return mounted.counter("/nodes") < 5 && mounted.counter("/watch/watched") < 5; }));
}

TEST_F(ReadingTools, AStoreThatIsDeletedDoesNotLookEmpty) {
  mount().expect_warning("is gone");
  list_names(mnt);
  fs::remove_all(root);
  EXPECT_EQ(errno_of([&] { list_names(mnt); }), EIO);
  OutsideWriter(root / "again").fill(1);
  EXPECT_TRUE(eventually([&] { return list_names(mnt) == Names{"again"}; }));
}

TEST_F(ReadingTools, OtherUsersGainNoRightThroughTheMount) {
  REQUIRE_ROOT();
  pages.fill(2);
  fs::permissions(pages.path_of(nth_id(1)), fs::perms(0600));
  mount("-o allow_other").expect_warning("denies user 1234");
  const auto reads = [&](std::uint64_t number) {
    return run(as_user(1234, "77") + "cat " + word(shown(nth_id(number)))).status == 0;
  };
  output_of("cat pages/*", mnt);
  EXPECT_TRUE(reads(0));
  EXPECT_FALSE(reads(1));
  output_of("chmod 750 pages/data", root);
  EXPECT_FALSE(reads(0));
  EXPECT_NE(run(as_user(1234) + "ls pages", mnt).status, 0);
  output_of("chgrp 77 pages/data", root);
  EXPECT_TRUE(reads(0));
  if (run("setfacl -m u:1234:- " + word(pages.path_of(nth_id(0)))).status == 0) {
    EXPECT_FALSE(reads(0));
  }
}

}  // namespace
}  // namespace storhfs::test
