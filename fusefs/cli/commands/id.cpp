#include <fmt/format.h>

#include "engine/format/record_id.h"
#include "engine/os/os.h"
#include "fusefs/cli/commands.h"

namespace storhfs {

int run_id(const Arguments& /*arguments*/) {
  fmt::print("{}\n", RecordId::generate(Os().wall_time()).text());
  return 0;
}

}  // namespace storhfs
