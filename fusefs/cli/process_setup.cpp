#include "fusefs/cli/process_setup.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include "engine/os/process.h"

namespace storhfs {

void prepare_for_store_work() {
  require_proc();
  // A new directory must have its mode from the first moment. Files start as 0600 anyway.
  ::umask(0);
  // Each large record that is open takes a descriptor, and so does each bucket that is written to.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace storhfs
