#include "fusefs/vfs/nfs_gate.h"

#include "engine/os/process.h"

namespace storhfs {

void NfsGate::admit_change(const Caller& caller) {
  std::atomic<pid_t>& admitted = admitted_[static_cast<std::size_t>(caller.thread()) % admitted_.size()];
  if (admitted == caller.thread()) return;
  if (is_nfs_server(caller.thread())) {
    const std::string reason =
        "a change that came over NFS was refused; export the mount read-only, and edit on the machine that "
        "has the mount";
    mistakes_.set("/nfs", "", {reason});
    throw Error(EROFS, reason);
  }
  admitted = caller.thread();
}

}  // namespace storhfs
