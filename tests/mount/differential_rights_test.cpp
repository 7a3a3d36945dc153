// Over random owners, modes and ACLs: whatever a user can read or change through the mount, they can read or
// change in the store. A new feature joins by adding rows to reading_probes() and changing_probes().
// STORHFS_RIGHTS_SEEDS sets the number of stores to try, and STORHFS_RIGHTS_FIRST_SEED where to start.

#include <fmt/format.h>

#include <optional>
#include <set>
#include <span>

#include "tests/support/mount.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/random_rights.h"

namespace storhfs::test {
namespace {

/// Two scripts that run as one user, with the names of kProbePrelude. Whatever else it shows, the attempt
/// must not print a secret that the user cannot find in the store.
struct RightsProbe {
  std::string attempt;  ///< Runs in the mount.
  std::string right;    ///< Runs in the store, and must succeed if the attempt does. May be empty.
  /// The attempt has succeeded if it changed this of the store. Without one, its exit status decides.
  std::optional<Aspect> effect;
};

/// $A to $P are the names of records, and $a to $p the files that hold them. The functions have the kernel
/// judge without changing anything: it checks the right to remove a name before it objects to the file's
/// type.
constexpr std::string_view kProbePrelude = R"(
reads() { for f; do : < "$f" || return; done; }
writes() { [[ -w $1 ]]; }
owns() { for f; do [[ -O $f ]] || return; done; }
lists() { for f; do [[ -r $f ]] || return; done; }
adds_to() { for f; do [[ -w $f/. ]] || return; done; }
removes() {
  if [[ -d $1 ]]; then [[ $(unlink "$1" 2>&1) == *'Is a directory' ]]
  else [[ $(rmdir "$1" 2>&1) == *'Not a directory' ]]; fi
}
alters() { writes "$1" || removes "$1"; }
has() { [[ $("${@:2}") == *"$1"* ]]; }
storhfs() { $WORK/storhfs "$@"; }
watches() { read -r first < <(exec $WORK/storhfs watch "$1" 2>&1); kill $! 2>/dev/null; wait $!; [[ $first == *watching* ]]; }
record() { echo "{\"id\":\"${1%.jsonc}\",\"data\":{\"by\":$RANDOM}}"; }
engine() { echo "{\"engine\":\"$1\"$2}"; }
manifest=docs/.storh/indexes/manifest.jsonc sealed=log/segments/seg-000001.ndjson
active=log/segments/seg-000002.ndjson queue=jobs/queue.log
)";

std::vector<RightsProbe> reading_probes() {
  return {
      // Records and listings.
      {"cat docs/$A", "reads $a"},
      {"cat docs/$B", "reads $b"},
      {"cat log/$E", "reads $sealed"},
      {"cat log/$F", "reads $active"},
      {"cat jobs/pending/$G", "reads $queue"},
      {"has $A echo docs/*", "lists ${a%/*}"},
      {"has $E echo log/*", "reads $sealed"},
      {"has $G echo jobs/pending/*", "reads $queue"},
      {"has inner echo plain/*", "lists plain"},
      {"has slug cat docs/.collection.json", "reads $manifest"},
      // Views.
      {"cat docs/.export.jsonl", ""},
      {"cat log/.export.jsonl", ""},
      {"cat jobs/pending/.export.jsonl", ""},
      {"cat docs/.by/kind/all/*", ""},
      {"echo docs/.by/slug/* {docs,log,jobs/pending}/.where/note/eq/*", ""},
      {"has slug echo docs/.by/*", "reads $manifest"},
      {"has $A echo docs/.by/code/a/*", "reads $a"},
      {"has $B echo docs/.where/note/prefix/s/*", "reads $b"},
      {"has 1 cat docs/.by/code/b/.count", "reads $b"},
      {"has $E echo log/.where/note/exists/*", "reads $sealed"},
      {"cat docs/.count", "lists docs/data"},
      {"cat jobs/pending/.count", "reads $queue"},
      {"cat docs/.order/note/.last/9/*", ""},
      {"cat {docs,log,jobs/pending}/{.pretty,.field/note}/*", ""},
      {"cat docs/.pretty/$A", "reads $a"},
      {"cat docs/.field/note/${B%.jsonc}.txt", "reads $b"},
      {"has ${B%.jsonc} echo docs/.field/note/*", "reads $b"},
      {"has $A echo docs/.search/SECRET/*", "reads $a"},
      {"has $E echo log/.search/SECRET/*", "reads $sealed || reads $active"},
      // Commands on a path.
      {"storhfs export docs; storhfs export log/.search/secret; storhfs verify .; true", ""},
      {"storhfs schema docs/$A", "reads $a"},
      {"storhfs update . --set code=a --dry-run; true", ""},
      {"EDITOR=cat storhfs edit docs/$B log/$E", ""},
      // The copies that others have made.
      {"cat docs/$A.bak", ""},
      {"cat docs/$B~", ""},
      {"cat docs/linked", ""},
      {"cat docs/moved", ""},
      {"cat plain/elsewhere", ""},
      {"cat docs/linked-by-2002", ""},
      {"cat log/linked", ""},
      {"cat jobs/pending/linked", ""},
      // What storhfs says of itself.
      {"cat .storhfs/{errors,status,stats}", ""},
      {"cat .storhfs/rejected/*", ""},
      {"cat broken/.export.jsonl .storhfs/errors", ""},
      {"has ${B%.jsonc} grep docs/$D .storhfs/errors", "reads $b"},
      {R"(has records grep -A2 'name": "docs"' .storhfs/status)", "lists docs/data"},
      {R"(has records grep -A2 'name": "log"' .storhfs/status)", "reads $active || reads $sealed"},
      // Snapshots.
      {"has first echo .snapshots/*", "lists ."},
      {"cat .snapshots/first/docs/{$A,$B,$C}", ""},
      {"cat .snapshots/first/{log/{$E,$F},jobs/pending/$G}", ""},
      {"cat .snapshots/first/{docs,log,jobs/pending}/.export.jsonl", ""},
      {"has $A echo .snapshots/first/docs/*", "lists ${a%/*}"},
      {"has slug cat .snapshots/first/docs/.collection.json", "reads $manifest"},
      {"has first storhfs snapshot . --list", "lists ."},
      {"storhfs diff .snapshots/first . --json; true", ""},
      {"storhfs restore .snapshots/first . --queues --delete --dry-run; true", ""},
      // The history.
      {"storhfs history . --diff", ""},
      {"storhfs history . --diff --json", ""},
      {"storhfs undo . --since 1h --dry-run --force", ""},
      {"cat {docs,log,jobs/pending}/.versions/*/*", ""},
      {"cat docs/.deleted/$C docs/.versions/$C/*", ""},
      {"has secret cat docs/.versions/$A/*", "reads $a"},
      {"has secret cat log/.versions/$E/*", "reads $sealed || reads $active"},
      {"has secret cat jobs/pending/.versions/$G/*", "reads $queue"},
      {"has $C echo docs/.deleted/*", "lists docs/data"},
      {"has ${A%.jsonc} echo docs/.versions/*", "lists ${a%/*}"},
      {"has $A storhfs history docs --diff", "lists ${a%/*} && reads $a"},
      {"has update storhfs history docs/$B", "reads $b"},
      {"watches docs", "lists docs/data"},
  };
}

/// In an order in which each still has something to work on.
std::vector<RightsProbe> changing_probes() {
  constexpr Aspect kBytes = Aspect::kBytes;
  constexpr Aspect kRights = Aspect::kRights;
  const std::string refusals = "; cat .storhfs/errors .storhfs/rejected/*";
  const std::string owns_log = "owns log/manifest.jsonc $sealed $active";
  return {
      // Refusals of the user's own making, which must tell them nothing new.
      {"echo junk >> docs/$B" + refusals, ""},
      {"echo junk >> log/$E" + refusals, ""},
      {R"(engine doc ',"indexes":[{"field":"note"}]' > broken/.collection.json)" + refusals, ""},
      {"mv docs/$B~ docs/$N" + refusals, ""},
      // Scratch files.
      {"echo x > docs/new", "adds_to docs"},
      {"mkdir log/.new", "adds_to log"},
      {"echo x > jobs/pending/new", "adds_to jobs"},
      {"ln docs/$A docs/mine && cat docs/mine", "reads $a && adds_to docs"},
      {"mv docs/linked plain/mine && { cat plain/mine; true; }", "adds_to docs plain"},
      {"rm -f log/linked", "adds_to log"},
      // Descriptions.
      {R"(engine doc ',"indexes":[{"field":"slug","unique":true},{"field":"by"}]' > docs/.collection.json)",
       "reads $a $b $d $p && adds_to docs/.storh/indexes", kBytes},
      {"engine doc > docs/.collection.json", "alters $manifest", kBytes},
      {"chmod 646 docs/.collection.json", "owns $manifest", kRights},
      {"engine log > log/t && chmod 646 log/t && mv -f log/t log/.collection.json", owns_log, kRights},
      {"engine queue > jobs/t && chmod 646 jobs/t && mv -f jobs/t jobs/.collection.json", "owns $queue",
       kRights},
      {"chmod 676 log/.collection.json", owns_log, kRights},
      {"chgrp $UID log/.collection.json", owns_log, kRights},
      {"setfacl -m u:2003:r log/.collection.json", owns_log, kRights},
      {"engine log > bare/.collection.json", "adds_to bare bare/data bare/.storh", kBytes},
      {R"(engine queue ',"schema":{}' > jobs/.collection.json)", "alters $queue", kBytes},
      // The history.
      {"storhfs undo docs/$B --user root", "reads $b && removes $b", kBytes},
      {"storhfs undo docs/$C --user root; cat docs/$C", "adds_to ${c%/*}", kBytes},
      {"storhfs undo log --user root", "alters $active", kBytes},
      {"storhfs undo jobs --user root", "alters $queue", kBytes},
      {R"(has 'erased 1 ' storhfs forget docs/$A)", "reads $a && removes $a"},
      // Documents.
      {"touch -c docs/$P", "owns $p || writes $p || { reads $p && removes $p; }", Aspect::kTimes},
      {"cat $WORK/same > docs/t && chmod 646 docs/t && mv -f docs/t docs/$P",
       "owns $p || { reads $p && removes $p; }", kRights},
      {"chmod 676 docs/$B", "owns $b", kRights},
      {"chgrp $UID docs/$B", "owns $b", kRights},
      {"setfacl -m u:2003:r docs/$B", "owns $b", kRights},
      {"echo '// more' >> docs/$B", "alters $b", kBytes},
      {"truncate -s -1 docs/$P", "alters $p", kBytes},
      {"record $A > docs/$A", "alters $a", kBytes},
      {"record $A > docs/u && mv -f docs/u docs/$A", "alters $a", kBytes},
      {"record $P > docs/.first/9/$P", "alters $p", kBytes},
      {"echo $RANDOM > docs/.field/by/${P%.jsonc}.txt", "alters $p", kBytes},
      {"record $P > docs/.pretty/$P", "alters $p", kBytes},
      {"storhfs update docs/$P --set by=$RANDOM", "reads $p && alters $p", kBytes},
      {"storhfs update log --set by=$RANDOM", "alters $active", kBytes},
      {"mkdir $WORK/copies/$UID; record $P > $WORK/copies/$UID/$P; storhfs restore $WORK/copies/$UID docs",
       "reads $p && alters $p", kBytes},
      {"record $E > $WORK/copies/$UID/$E; storhfs restore $WORK/copies/$UID/$E log", "alters $active",
       kBytes},
      {"storhfs restore $WORK/copies/$UID plain/restored", "adds_to plain", kBytes},
      {"record $N > docs/$N", "adds_to docs/data", kBytes},
      {"mv docs/$D plain/inner/; cat plain/inner/$D", "removes $d && adds_to plain/inner", kBytes},
      {"mv docs/$B docs/taken; cat docs/taken", "removes $b", kBytes},
      {"rm -f docs/$A", "removes $a", kBytes},
      // Logs and queues.
      {"record $E > log/$E", "alters $active", kBytes},
      {"record $N > log/$N", "alters $active", kBytes},
      {"rm -f log/$F", "alters $active", kBytes},
      {"record $N > jobs/pending/$N", "alters $queue", kBytes},
      {"mv jobs/pending/$G jobs/processing/; cat jobs/processing/$G", "alters $queue", kBytes},
      // Directories and snapshots.
      {"mkdir plain/new", "adds_to plain", kBytes},
      {"mv plain/new plain/renamed", "adds_to plain", kBytes},
      {"rmdir plain/empty", "removes plain/empty", kBytes},
      {"rmdir spare", "removes spare && adds_to spare spare/data spare/.storh", kBytes},
      {"rmdir quiet", "removes quiet && adds_to quiet quiet/segments quiet/.storh", kBytes},
      {"touch -c plain", "owns plain || writes plain"},
      {"chmod 757 plain", "owns plain", kRights},
      {"setfacl -m u:2003:r docs", "owns docs", kRights},
      {"mkdir .snapshots/mine && { cat .snapshots/mine/docs/$P; true; }", "adds_to ."},
      {"mv .snapshots/mine .snapshots/renamed", "adds_to ."},
      {"storhfs backup --exec 'grep -r secret .; echo ran' . 2>&1 | grep -e ran -e secret", "adds_to ."},
      {"storhfs backup --incremental own . $WORK/copies/own$UID; grep -r secret $WORK/copies/own$UID",
       "adds_to ."},
      {"storhfs restore . $WORK/copies/store$UID --skip-corrupt; grep -r secret $WORK/copies/store$UID", ""},
      {"rmdir .snapshots/first", "adds_to ."},
  };
}

/// What root does before the probes run. It takes record C out of the store.
constexpr std::string_view kCopiesByRoot = R"(
set -e; umask 022
mkdir .snapshots/first; rm -rf $WORK/copies; mkdir -m 1777 $WORK/copies
for record in docs/$A docs/$B log/$F jobs/pending/$G; do
  sed 's/"kind"/"edited":1,&/' $record > $WORK/edited; cp $WORK/edited $record
done
for record in docs/$A docs/$C log/$E jobs/pending/$G; do
  echo junk | cat $record - > $WORK/junk; ! cp $WORK/junk $record
done
sed 's/"code":"d"/"code":"b"/' docs/$D > $WORK/clash; ! cp $WORK/clash docs/$D
! engine doc ',"indexes":[{"field":"note"}]' | tee broken/.collection.json
ln docs/$A docs/$A.bak; cat docs/$B > docs/$B~
ln docs/$B docs/linked; ln docs/$D plain/elsewhere; mv docs/$C docs/moved
ln log/$E log/linked; ln jobs/pending/$G jobs/pending/linked
)";

using KnownSecrets = std::set<std::string>;

/// Each is "secret-" and two letters.
KnownSecrets secrets_in(const std::string& text) {
  constexpr std::string_view kStart = "secret-";
  KnownSecrets found;
  for (auto at = text.find(kStart); at != std::string::npos; at = text.find(kStart, at + 1))
    found.insert(text.substr(at, kStart.size() + 2));
  return found;
}

struct ProbingUser {
  unsigned uid;
  std::string groups;
  KnownSecrets known;  ///< What they may be shown.
};

/// The parameter is the mount's options.
class RandomRights : public MountTest, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    MountTest::SetUp();
    if (IsSkipped()) return;
    REQUIRE_ROOT();
    REQUIRE_ACLS(work.path());
    build_pattern();
  }

  void new_store() {
    unmount();
    output_of("rm -rf root backups; cp -a pattern root", work.path());
  }
  void share() {
    mount(fmt::format("-o {},unlink_delay=0", GetParam())).expect_warning("");  // Denials are logged.
  }
  void make_copies() const {
    output_of(prelude_ + std::string(kCopiesByRoot), mnt);
    std::ignore = as({2002, "3001,3002"}, "cd $WORK/mnt && ln docs/$A docs/linked-by-2002");
  }

  /// The secrets that a user gets from the store's files, knowing all their names. Each follows its path.
  [[nodiscard]] static std::string grep_as(const ProbingUser& user, const std::string& find_arguments,
                                           const fs::path& top) {
    return run(fmt::format(R"(find "$PWD" {} -type f -print0 | {} xargs -0 grep -saoH secret-..)",
                           find_arguments, as_user(user.uid, user.groups)),
               top)
        .output;
  }
  [[nodiscard]] KnownSecrets found_in_store(const ProbingUser& user) const {
    return secrets_in(grep_as(user, "-name .storhfs -prune -o", root));
  }
  /// In storhfs's own files too, but for the one that root fills and gives its mode.
  void expect_no_leak_on_disk(const ProbingUser& user) const {
    for (const std::string& line : split_lines(grep_as(user, "! -name '*~'", root)))
      expect_known(user, secrets_in(line), line);
  }
  void expect_known(const ProbingUser& user, const KnownSecrets& shown, const std::string& where) const {
    for (const std::string& secret : shown) {
      if (!user.known.contains(secret))
        ADD_FAILURE() << "user " << user.uid << " got " << secret << " from: " << where << '\n' << rights_;
    }
  }

  /// Root backs the store up, also over its last backup, and restores what it has made.
  void expect_no_leak_in_backups(const ProbingUser& user) const {
    // The store has a corrupt record, so each backup ends with 23.
    output_of(prelude_ + R"sh(set -e; umask 022; mkdir -p $WORK/backups; cd $WORK/backups; rm -rf new*
      storhfs backup ../mnt plain --delete || (($? == 23))
      storhfs backup --incremental roots ../mnt nightly --delete || (($? == 23))
      storhfs backup --exec 'cp -a . '$PWD/new-copy ../mnt || (($? == 23))
      storhfs restore nightly new-store --skip-corrupt
      storhfs restore ../mnt new-staging --skip-corrupt)sh");
    // storh gives an index file a new mode at each write, so only its directory can guard it.
    ProbingUser among_indexes = user;
    among_indexes.known.merge(secrets_in(
        output_of("find \"$PWD\" -path '*/entries/*' -type f | while read -r file; do if " +
                      as_user(user.uid, user.groups) + R"(test -e "$file"; then cat "$file"; fi; done)",
                  root)));
    for (const std::string copy : {"plain", "nightly", "new-copy", "new-store", "new-staging"}) {
      const fs::path top = work / "backups" / copy;
      EXPECT_THAT(secrets_in(output_of("grep -raoh secret-..", top)), testing::Contains("secret-an")) << copy;
      for (const std::string& line : split_lines(grep_as(user, "", top)))
        expect_known(line.find("/entries/") != std::string::npos ? among_indexes : user, secrets_in(line),
                     line);
    }
  }

  void try_reading(const ProbingUser& user) {
    note_rights();
    const auto probes = reading_probes();
    const Names outputs = attempt(user, probes);
    for (std::size_t number = 0; number < probes.size(); ++number)
      judge(user, probes[number], outputs.at(number), outputs.at(number).ends_with("\n+did\n"));
  }
  void try_changing(const ProbingUser& user) {
    note_rights();
    for (const RightsProbe& probe : changing_probes()) {
      const auto before = probe.effect ? std::optional(store_state(root, *probe.effect)) : std::nullopt;
      const std::string output = attempt(user, std::span(&probe, 1)).at(0);
      const std::string changes = before ? changes_between(*before, store_state(root, before->aspect)) : "";
      judge(user, probe, output + changes, before ? !changes.empty() : output.ends_with("\n+did\n"));
    }
  }

  void play(std::uint64_t seed);

  std::size_t allowed = 0;
  Names denied;

 private:
  void build_pattern();

  [[nodiscard]] Finished as(const ProbingUser& user, const std::string& script) const {
    return run("exec " + as_user(user.uid, user.groups) + "bash -c " + word(prelude_ + script));
  }
  /// Each probe's output, after "+may" if the user has the right, and before "+did" if it exited with 0.
  [[nodiscard]] Names attempt(const ProbingUser& user, std::span<const RightsProbe> probes) const {
    std::string script;
    for (const RightsProbe& probe : probes) {
      if (!probe.right.empty())
        script += fmt::format("{{ cd $WORK/root && {{ {}; }}; }} &> /dev/null && echo +may\n", probe.right);
      script +=
          fmt::format("cd $WORK/mnt && {{ {}; }} && printf '\\n+did\\n'; printf '\\1'\n", probe.attempt);
    }
    Names outputs(1);
    for (const char byte : as(user, script).output) {
      if (byte == '\1') {
        outputs.emplace_back();
      } else {
        outputs.back() += byte;
      }
    }
    return outputs;
  }
  void judge(const ProbingUser& user, const RightsProbe& probe, const std::string& output, bool succeeded) {
    expect_known(user, secrets_in(output), probe.attempt);
    if (!succeeded) {
      denied.push_back(probe.attempt + '\n' + output);
      return;
    }
    ++allowed;
    if (!probe.right.empty() && !output.starts_with("+may\n")) {
      ADD_FAILURE() << "user " << user.uid << " could: " << probe.attempt << "\nbut not: " << probe.right
                    << '\n'
                    << output << rights_;
    }
  }
  /// With STORHFS_SHOW_RIGHTS, a failure shows the owners and ACLs that led to it.
  void note_rights() {
    if (!environment("STORHFS_SHOW_RIGHTS").empty())
      rights_ = output_of("getfacl -RnE *; getfacl -nE .", root);
  }

  std::string prelude_;
  std::string rights_;
};

void RandomRights::build_pattern() {
  fs::remove_all(root);
  const OutsideWriter docs(root / "docs");
  prelude_ = fmt::format("WORK={}{}", word(work.path()), kProbePrelude);
  const auto id_of = [](char letter) { return nth_id(static_cast<std::uint64_t>(letter)); };
  const auto data_of = [](char letter) {
    return fmt::format(R"({{"kind":"all","code":"{0}","slug":"secret-{0}s","note":"secret-{0}n"}})", letter);
  };
  for (const char letter : std::string_view("abcdefgnp")) {
    prelude_ += fmt::format("{}={} {}={}\n", static_cast<char>(letter - 'a' + 'A'), id_of(letter).file_name(),
                            letter, docs.path_of(id_of(letter)).lexically_relative(root).string());
  }
  for (const char letter : std::string_view("abcd"))
    docs.put(id_of(letter), record_text(id_of(letter), data_of(letter)));
  docs.put(id_of('p'));  // It has no secret, so its bytes can be guessed.
  write_file(work / "same", record_text(id_of('p')));
  OutsideWriter(root / "broken").put(id_of('x'), R"({"id":"secret-xi","data":{}})");
  OutsideLog log(root / "log");
  log.put(id_of('e'), data_of('e'));
  log.roll();
  log.put(id_of('f'), data_of('f'));
  queue_event(root / "jobs", "enqueue", id_of('g'), R"(,"payload":)" + data_of('g'));
  const OutsideLog quiet(root / "quiet");
  output_of(
      "mkdir -p plain/{inner,empty} {bare,spare}/data/ab {bare,spare,quiet,log,jobs}/.storh/writers "
      "broken/.storh/indexes",
      root);
  mount();
  write_file(
      mnt / "docs/.collection.json",
      R"({"engine":"doc","indexes":[{"field":"code","unique":true},{"field":"kind"},{"field":"slug"}]})");
  unmount();
  output_of("rm -rf root/.storhfs; mv root pattern; cp " + program() + " .", work.path());
}

void RandomRights::play(std::uint64_t seed) {
  SCOPED_TRACE(fmt::format("seed {}", seed));
  Dice dice(seed);
  const std::uint64_t odds = 2 + dice.below(4);
  ProbingUser user{2001, dice.one_in(2) ? "3001" : "3001,3002"};
  new_store();
  deal_rights(dice, root, store_paths(root), odds);
  const KnownSecrets at_first = user.known = found_in_store(user);
  share();
  make_copies();
  expect_no_leak_on_disk(user);
  expect_no_leak_in_backups(user);
  try_reading(user);

  // Copies must follow the rights as they change, but for those of a record that is gone.
  unmount();
  Names some = store_paths(root);
  std::erase_if(some, [&](const std::string& /*path*/) { return !dice.one_in(3); });
  if (!some.empty()) deal_rights(dice, root, some, odds);
  user.known = found_in_store(user);
  for (const std::string& secret : at_first) {
    if (secret.starts_with("secret-c")) user.known.insert(secret);
  }
  share();
  expect_no_leak_in_backups(user);
  try_reading(user);
  try_changing(user);

  // On disk, a chmod in the store reaches the older snapshot's links, and that of a directory does not.
  fs::remove_all(root / ".storhfs/snapshots/first");
  user.known.insert(at_first.begin(), at_first.end());
  expect_no_leak_on_disk(user);
}

TEST_P(RandomRights, NobodyGainsARightThroughTheMount) {
  const std::string asked = environment("STORHFS_RIGHTS_SEEDS");
  const std::uint64_t seeds = asked.empty() ? rounds(4) : std::stoul(asked);
  const std::string start = environment("STORHFS_RIGHTS_FIRST_SEED");
  const std::uint64_t usual_first = std::string_view(GetParam()).ends_with("acl") ? 1001 : 1;
  const std::uint64_t first = start.empty() ? usual_first : std::stoul(start);
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) play(seed);
  const std::size_t all = allowed + denied.size();
  EXPECT_GT(allowed, all / 8);
  EXPECT_GT(denied.size(), all / 8);
}

/// A probe that could never succeed would prove nothing.
TEST_P(RandomRights, EveryProbeSucceedsForTheOwnerOfEverything) {
  ProbingUser owner{2001, "3001"};
  new_store();
  output_of("chown -R 2001:3001 .; chmod -R a+rwX .", root);
  owner.known = found_in_store(owner);
  EXPECT_EQ(owner.known.size(), 15);
  share();
  make_copies();
  try_reading(owner);
  try_changing(owner);
  if (!std::string_view(GetParam()).ends_with("acl"))
    std::erase_if(denied, [](const std::string& probe) { return probe.starts_with("setfacl"); });
  EXPECT_THAT(denied, testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Mounted, RandomRights, testing::Values("allow_other", "allow_other,acl"),
                         [](const auto& mounted) { return mounted.index == 0 ? "Plainly" : "WithAcls"; });

}  // namespace
}  // namespace storhfs::test
