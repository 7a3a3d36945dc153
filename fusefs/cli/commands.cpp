#include "fusefs/cli/commands.h"

#include <fmt/format.h>

#include <algorithm>

#include "fusefs/cli/help.h"
#include "fusefs/cli/report.h"

namespace storhfs {
namespace {

int run_subcommand(const Command& command, std::span<const std::string> words) {
  const Arguments arguments(words, command.flags, command.own_operands);
  if (arguments.has("help")) {
    fmt::print("{}", command_help(command));
    return 0;
  }
  const std::size_t operands = arguments.operands().size();
  if (operands < command.least_operands || operands > command.most_operands) {
    throw UsageError(fmt::format("too {} arguments; usage: {}",
                                 operands < command.least_operands ? "few" : "many", synopsis(command)));
  }
  return command.run(arguments);
}

int dispatch_words(std::span<const std::string> words) {
  for (const Command& command : command_table()) {
    if (!words.empty() && words[0] == command.name) return run_subcommand(command, words.subspan(1));
  }
  if (words.size() == 1 && words[0] == "--completions") {
    fmt::print("{}", completions_text());
    return 0;
  }
  const Arguments arguments(words, mounting_flags());
  if (!arguments.has("help") && !arguments.has("version")) return run_mount(arguments);
  fmt::print("{}", arguments.has("help") ? main_help() : version_text());
  return 0;
}

}  // namespace

std::vector<Arguments::Flag> mounting_flags() {
  return {{'f', "foreground", false, "stay in the foreground, and log to the terminal"},
          {'d', "debug", false, "the same, and log every request"},
          {'s', "single-threaded", false, "answer one request at a time"},
          {'o', "options", true, "mount options", "option,..."},
          {'V', "version", false, "print the version"}};
}

std::vector<Command> command_table() {
  constexpr std::string_view kEngines = "doc log queue";
  const Arguments::Flag json{'\0', "json", false, "report as JSON"};
  const Arguments::Flag new_engine{
      '\0', "engine", true, "the kind of a new collection: doc, log or queue (doc)", "KIND", kEngines};
  const Arguments::Flag engine{
      '\0', "engine", true, "doc, log or queue, where one directory has records of two", "KIND", kEngines};
  const Arguments::Flag since{
      '\0', "since", true, "changes from this time on: 2026-01-02T10:30 in UTC, or 90m, 2h, 2d ago", "TIME"};
  const Arguments::Flag user{'\0', "user", true, "only this user's changes", "NAME", "@users"};
  const Arguments::Flag dry_run{'\0', "dry-run", false, "say what it would do, and change nothing"};
  const Arguments::Flag shell{'e', "rsh", true, "how rsync reaches a backup at host:path (ssh)", "COMMAND"};
  using enum Service::Who;
  constexpr auto kInAnyPart = Service::Reach::kOnlyBelowTop;
  const Service locate = Service::of<LocateRequest>(kReaders);
  // clang-format off
  return {
      {"status", "MOUNT",
       "Show a mount's collections, cache, locks, refused saves, scratch files and snapshots.",
       1, 1, {{'\0', "check", false, "print only what needs a person, a line for each cause"}, json},
       run_status, "the mount is dead, does not answer, or leaves records out; with --check, if anything needs a person"},
      {"unmount", "MOUNT", "Write what is pending and unmount, even if the daemon has died.",
       1, 1, {{'z', "lazy", false, "detach it now, even if it is busy"},
              {'\0', "if-dead", false, "do nothing unless it is a mount whose daemon has died"}},
       run_unmount, "the mount is busy, or a pending change was refused"},
      {"edit", "PATH...", "Open each record under PATH, or a refused save, in $VISUAL or $EDITOR, and save it.",
       1, SIZE_MAX, {{'\0', "new", false, "start a new record of the collection at PATH"}},
       run_edit, "you gave up on a text that was not saved",
       {locate, Service::of<ListRequest>(kWriters), Service::of<RefusalRequest>(kWriters), Service::of<SaveRequest>(kWriters)}},
      {"update", "PATH... [--set FIELD=VALUE]... [--unset FIELD]...",
       "Change these fields, and no other byte, in all records under PATH.",
       1, SIZE_MAX, {{'\0', "set", true, "FIELD=VALUE, which may not change a string to another type or back, or FIELD:=JSON", "F=V"},
                     {'\0', "unset", true, "remove this field", "FIELD"}, dry_run, json},
       run_update, "a record cannot be updated",
       {Service::of<UpdateRequest>(kReaders, kInAnyPart)}},
      {"schema", "PATH", "Print a JSON Schema that all records under PATH satisfy.",
       1, 1, {{'\0', "apply", false, "save it as the collection's schema instead"}, json},
       run_schema, "a record could not be read",
       {Service::of<SchemaRequest>(kReaders)}},
      {"history", "PATH",
       "Show the operations that changed the records under PATH through storhfs, newest first.",
       1, 1, {since, user, {'\0', "diff", false, "show each field's old and new value"}, json}, run_history, "",
       {Service::of<HistoryRequest>(kReaders, kInAnyPart)}},
      {"undo", "PATH [--op ID | --since TIME]",
       "Take back your last operation under PATH, or those chosen, field by field.",
       1, 1, {{'\0', "op", true, "this operation, which may be an undo", "ID"}, since, user,
              dry_run,
              {'\0', "force", false, "also where the same field has changed since, or the operation has partly expired"},
              json},
       run_undo, "a record was skipped, or there is nothing to undo",
       {Service::of<UndoRequest>(kReaders)}},
      {"forget", "PATH",
       "Erase the history of the records under PATH, and name the snapshots that still hold them.",
       1, 1, {json}, run_forget, "some of that history stays",
       {Service::of<ForgetRequest>(kWriters)}},
      {"watch", "PATH", "Print each change to the records under PATH as a line of JSON, the application's too.",
       1, 1, {}, run_watch, "the mount ends",
       {Service::of<WatchRequest>(kReaders, kInAnyPart)}},
      {"snapshot", "MOUNT [NAME]", "Take a snapshot, named by the time unless NAME is given, and print its name.",
       1, 2, {{'\0', "keep", true, "then drop all but the newest N of those that are named by the time"},
              {'\0', "list", false, "show each snapshot's time, records and space held instead"}, json},
       run_snapshot, "",
       {Service::of<SnapshotsRequest>(kReaders)}},
      {"backup", "{[--incremental NAME] MOUNT DEST [RSYNC-OPTION]... | --exec COMMAND MOUNT}",
       "Copy the store as it is at one instant to DEST, a directory or host:path. With --delete, DEST keeps no deleted records.",
       1, SIZE_MAX, {{'\0', "incremental", true, "keep the snapshot under NAME, and next time copy only what has changed", "NAME"},
                     {'\0', "exec", true, "run this shell command inside the snapshot, in place of rsync", "COMMAND"},
                     {'\0', "replace", false, "go ahead although DEST is a backup of another store, or the store is empty"}},
       run_backup, "it refuses DEST. It exits with 23 if records are corrupt or left out, and otherwise as rsync or COMMAND does",
       {Service::of<BackupLockRequest>(kWriters), Service::of<BackupRequest>(kWriters)}, 2},
      {"diff", "A B", "List the records that differ between two PATHs, snapshots or backups, with their fields.",
       2, 2, {json}, run_diff, "they differ; any error gives 2", {locate}},
      {"restore", "SOURCE PATH",
       "Make PATH, or a new ROOT, equal to a snapshot, a backup or a live mount, or to that part of one.",
       2, 2, {{'\0', "delete", false, "also remove the records that SOURCE lacks"}, dry_run,
              {'\0', "queues", false, "also restore queues that exist, although old jobs will run again"},
              {'\0', "field", true, "put back only this field, in the records that both have", "FIELD"},
              {'\0', "skip-corrupt", false, "restore the rest, and name the records that are left out"},
              {'\0', "force", false, "restore a backup that is unfinished, or lacks records"}, shell, json},
       run_restore, "SOURCE has a problem, or a record could not be written",
       {locate, Service::of<ManifestRequest>(kReaders), Service::of<RestoreFromRequest>(kWriters)}},
      {"demo", "DIR", "Make a small store to try the mount on.",
       1, 1, {{'\0', "records", true, "how many pages it has (200)"}}, run_demo},
      {"id", "", "Print a new UUIDv7, for a record's name.", 0, 0, {}, run_id},
      {"put", "{PATH | ROOT COLLECTION} [FILE]",
       "Store one JSON object or array, from FILE or standard input, as a new record, and print its id.",
       1, 3, {new_engine}, run_put, "the record is refused",
       {Service::of<PutRequest>(kWriters)}},
      {"import", "{PATH | ROOT COLLECTION} [FILE]",
       R"(Store JSONL or a JSON array from FILE or standard input: {"id":…,"data":…} rows, or objects that get new ids.)",
       1, 3, {new_engine, json}, run_import, "a row is refused, in which case those before it are stored; or a row gave way to a later write",
       {Service::of<ImportRequest>(kWriters)}},
      {"export", "{PATH | ROOT COLLECTION}", "Write a collection to standard output as storh's JSONL.",
       1, 2, {engine}, run_export, "a corrupt record or a bad line was left out", {locate}},
      {"stats", "{PATH | ROOT [COLLECTION]}", "Count records and bytes, and show the spread over the buckets.",
       1, 2, {json}, run_stats, "it could not count something", {locate}},
      {"verify", "{PATH | ROOT [COLLECTION] | BACKUP}", "Check that every record can be read, and that the indexes or the backup's counts agree.",
       1, 2, {shell, json}, run_verify, "it finds a problem or nothing to check, records are left out, or the backup is unfinished", {locate}},
      {"reindex", "{PATH | ROOT COLLECTION}", "Build a collection's indexes anew from its records, unless they are right.",
       1, 2, {json}, run_reindex, "a record is corrupt", {locate}},
      {"repair", "{PATH | ROOT COLLECTION}",
       "Quarantine corrupt records and reindex, or cut bad lines and requeue old claims, keeping copies.",
       1, 2, {json}, run_repair, "a problem remains", {locate}},
  };
  // clang-format on
}

std::vector<Service> all_services() {
  std::vector<Service> all;
  for (const Command& command : command_table())
    all.insert(all.end(), command.services.begin(), command.services.end());
  return all;
}

int run_command_line(std::span<const std::string> words) {
  try {
    const int status = dispatch_words(words);
    if (std::fflush(stdout) != 0) throw output_error(errno);
    if (std::ferror(stdout) != 0) throw Error(EIO, "cannot write to standard output; some of it is lost");
    return status;
  } catch (const std::exception& error) {
    complain(error.what());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? kExitUsage : kExitFailure;
  }
}

}  // namespace storhfs
