#pragma once

#include <functional>

#include "engine/os/os.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

/// A text that is made for one user at each lookup, such as `.count`. What is open does not change, but may
/// grow.
class ReportFile final : public Node {
 public:
  using Source = std::function<std::string(const Caller&)>;

  /// While it is open, the lines that `log` has anew are appended, for `tail -f`.
  ReportFile(const Os& os, Identity identity, const Caller& caller, std::string text, Source log = {});

  Attributes attributes() override;
  Attributes attributes_for(const Caller& caller) override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;
  bool take_over(Node& fresh) override;

 private:
  class Reader;

  void set_text(std::string text) REQUIRES(mutex_);
  void append_new_lines(const Caller& caller) REQUIRES(mutex_);

  const Os& os_;
  Identity identity_;
  uid_t user_;
  Source log_;
  Mutex mutex_;
  std::string text_ GUARDED_BY(mutex_);
  /// What `log_` had last. Lines leave it when their cause is gone.
  std::string last_log_ GUARDED_BY(mutex_);
  FileStat stat_ GUARDED_BY(mutex_);
  std::size_t readers_ GUARDED_BY(mutex_) = 0;
};

}  // namespace storhfs
