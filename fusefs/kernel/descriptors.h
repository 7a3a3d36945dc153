#pragma once

#include <vector>

#include "engine/util/unique_fd.h"

namespace storhfs {

struct Pipe {
  UniqueFd read_end;
  UniqueFd write_end;

  static Pipe make();
};

/// Closes every descriptor above standard error but these. For a table that nothing else uses.
void close_all_but(std::vector<int> kept);

/// Waits until `fd` can be read or is hung up.
void wait_for_input(int fd);

}  // namespace storhfs
