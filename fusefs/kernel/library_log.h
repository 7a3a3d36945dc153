#pragma once

#include <string>

#include "engine/util/log.h"
#include "engine/util/mutex.h"
#include "engine/util/pinned.h"

namespace storhfs {

/// Takes what libfuse has to say. There can be only one at a time.
class LibraryLog : Pinned {
 public:
  explicit LibraryLog(Log& log);
  ~LibraryLog();

  /// Until this is called errors are held back, to become part of the one line that explains a failed mount.
  void pass_errors_on();
  [[nodiscard]] std::string held_error();

  void receive(bool is_error, std::string_view text);

 private:
  Log& log_;
  Mutex mutex_;
  bool holding_ GUARDED_BY(mutex_) = true;
  std::string held_errors_ GUARDED_BY(mutex_);  // libfuse sends some lines in pieces.
};

}  // namespace storhfs
