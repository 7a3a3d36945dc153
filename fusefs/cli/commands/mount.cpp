#include <fmt/format.h>

#include <csignal>

#include "engine/os/allocator.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/preflight.h"
#include "fusefs/cli/process_setup.h"
#include "fusefs/holds/handover.h"
#include "fusefs/kernel/request_kinds.h"
#include "fusefs/tree/directory_node.h"

namespace storhfs {
namespace {

MountOptions mount_options_from(const Arguments& arguments) {
  MountOptions options;
  options.foreground = arguments.has("foreground");
  if (arguments.has("debug")) apply_mount_options(options, "debug");
  for (const std::string& list : arguments.values("options")) apply_mount_options(options, list);
  if (arguments.has("single-threaded")) options.session.most_threads = 1;

  if (options.filesystem.zero_open && !options.is_read_only())
    throw UsageError("zero_open works only on a read-only mount; write -o ro,zero_open");
  // Nothing is saved there, so no process need hold what it opens.
  if (options.is_read_only()) options.filesystem.write.conflict = ConflictRule::kOverwrite;
  const auto& operands = arguments.operands();
  if (operands.size() != 2) {
    const char* mistake =
        operands.empty() ? "missing ROOT and MOUNTPOINT" : "missing MOUNTPOINT, or no such command";
    throw UsageError(fmt::format(
        "{}; usage: storhfs ROOT MOUNTPOINT [-f] [-d] [-s] [-o option,...], or see storhfs --help",
        operands.size() > 2 ? "too many arguments" : mistake));
  }
  options.root = checked_root(operands[0]);
  options.mount_point = operands[1];
  options.mount_point = checked_mount_point(options);
  WriteOptions& write = options.filesystem.write;
  write.mount_point = options.mount_point;
  auto& flags = options.session.mount_flags;
  const auto last = [&](const char* flag) { return std::ranges::find(flags.rbegin(), flags.rend(), flag); };
  if (last("dirsync") != flags.rend() || last("sync") < last("async")) {
    write.unlink_delay = Duration::zero();
    write.commit = CommitMode::kStrict;
  }
  options.filesystem.allow_other = last("allow_other") != flags.rend();
  flags.insert(flags.begin(), "fsname=" + options.root);
  return options;
}

void prepare_process() {
  if (::chdir("/") != 0 || std::signal(SIGPIPE, SIG_IGN) == SIG_ERR)
    throw Error::from_os(errno, "prepare", "the daemon");
  prepare_for_store_work();
  limit_idle_memory();
}

}  // namespace

int run_mount(const Arguments& arguments) {
  MountOptions options = mount_options_from(arguments);
  check_fuse_is_usable(options);
  Background background;
  if (const auto status = options.foreground ? std::nullopt : background.enter()) return *status;
  Log log(make_logger(options.log_level, options.log_file, options.foreground));
  if (options.filesystem.zero_open && options.flag_for_others()) {
    log.warn(
        "zero_open is off, because with allow_other or allow_root each open must be checked against the "
        "store's permissions");
    options.filesystem.zero_open = false;
  }
  prepare_process();
  // By the modes alone, the kernel would shut this user out of their own mount.
  if (options.session.acl_checks == AclChecks::kOurs && may_depend_on_acls(options.root)) {
    log.info("the option acl is on, because the store is another user's and has ACLs");
    options.session.acl_checks = AclChecks::kAlsoTheKernels;
  }
  Os os;
  Store store(os, log, options.root, options.watch);
  Notifier notifier;
  RequestCounts requests(request_kinds());
  MountedStore mounted(store, notifier, requests, options.filesystem);
  if (!options.is_read_only()) {
    mounted.volume().writable().recover();
    mounted.volume().writable().keep_history();
  }
  const auto on_ready = [&] {
    mounted.start();
    log.info(fmt::format("mounted {} on {}", options.root, options.mount_point));
    background.report_ready();
    if (options.foreground) notify_service_manager("READY=1");
  };
  mounted.run([&] {
    std::optional<Handover> handover;
    if (options.filesystem.write.conflict != ConflictRule::kOverwrite)
      handover.emplace(os, log, options.root, options.mount_point,
                       mounted.volume().writable().authors().holdings);
    Session(mounted.filesystem(), requests, notifier, options.mount_point, options.session)
        .serve(on_ready, [&] { mounted.stop(); });
  });
  log.info("unmounted " + options.mount_point);
  return 0;
}

}  // namespace storhfs
