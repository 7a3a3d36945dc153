#pragma once

#include "fusefs/pending/limits.h"
#include "fusefs/save/directory_saves.h"
#include "tests/support/files.h"
#include "tests/support/memory_log.h"
#include "tests/support/test_os.h"

namespace storhfs::test {

/// The write path of one directory, as one mount has it. No thread runs, and time passes only when told.
struct WritePath {
  WritePath(const fs::path& store, const std::string& directory, WriteOptions chosen = {})
      : options(std::move(chosen)),
        root(Directory::open_root(os, store)),
        saves(workspace, directory, refusals, authors, options,
              {scheduler, waiting_room, lock_wait_log, requests, log.log()},
              {names, budget, os, log.log(), options.max_record_size}) {
    requests.add_idle_workers(1);
  }

  void pass_time(Duration time) {
    for (; time > Duration::zero(); time -= pending_limits::kTick) {
      os.advance(pending_limits::kTick);
      scheduler.run_due();
    }
  }

  WriteOptions options;
  TestOs os;
  MemoryLog log;
  Directory root;
  Workspace workspace{root};
  Refusals refusals{workspace.tree(), log.log()};
  Authors authors{root, options.conflict};
  Scheduler scheduler{os, log.log()};
  LockWaitLog lock_wait_log{root, scheduler, log.log()};
  WaitingRoom waiting_room;
  RequestCounts requests{{}};
  NameLocks names;
  DraftBudget budget{workspace.tree(), options.draft_memory};
  DirectorySaves saves;
};

}  // namespace storhfs::test
