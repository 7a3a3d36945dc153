#include "fusefs/control/omissions.h"

#include "engine/os/access.h"
#include "engine/util/text.h"

#include <algorithm>

namespace storhfs {

std::vector<std::string> omission_lines(const Caller& caller, const Store& store,
                                        const std::vector<Omission>& omissions) {
  std::vector<std::string> lines;
  for (const Omission& omission : omissions) {
    const bool may_know = unless_it_fails([&] {
      store.source().require_access(caller, omission.path, R_OK);
      return true;
    });
    lines.push_back(may_know ? printable(omission.text())
                             : "something that you may not see is left out of the mount and its backups");
  }
  return lines;
}

}  // namespace storhfs
