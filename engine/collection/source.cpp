#include "engine/collection/source.h"

#include "engine/durable/last_rights.h"
#include "engine/os/access.h"

namespace storhfs {

void Source::require_access(const Caller& caller, const std::string& path, unsigned rights) const {
  storhfs::require_access(caller, root_, path, rights);
  if (origin_ != nullptr) require_last_access(caller, *origin_, path, rights);
}

ContentPtr Source::document_at(const std::string& path) const {
  ContentPtr content = Content::at(root_, path);
  if (content && frozen_) frozen_->require_unaltered(content->stat(), path);
  return content;
}

}  // namespace storhfs
