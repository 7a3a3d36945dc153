#pragma once

#include <sstream>

#include "engine/util/log.h"

namespace storhfs::test {

class MemoryLog {
 public:
  MemoryLog();

  Log& log() { return log_; }
  [[nodiscard]] std::string text() const { return text_.str(); }

 private:
  std::ostringstream text_;
  Log log_;
};

}  // namespace storhfs::test
