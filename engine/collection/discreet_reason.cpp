#include "engine/collection/discreet_reason.h"

#include <algorithm>

#include "engine/json/json_error.h"
#include "engine/os/access.h"

namespace storhfs {

std::string reason_for(const Caller& caller, const Directory& root, const Error& error) {
  const Quotation* quotation = error.quotation();
  if (quotation != nullptr && !std::ranges::all_of(quotation->paths, [&](const std::string& path) {
        return may_access(caller, root, path, R_OK);
      }))
    return quotation->discreet_reason;
  const auto* content = dynamic_cast<const ContentError*>(&error);
  return content != nullptr ? content->problem() : error.what();
}

}  // namespace storhfs
