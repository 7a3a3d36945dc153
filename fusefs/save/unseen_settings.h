#pragma once

#include <span>
#include <string_view>

#include "engine/os/content.h"

namespace storhfs {

/// Throws EBADMSG if `text`, a sound description, leaves out the schema that `current` has, or sets a schema
/// and leaves out the indexes. It may if one of the versions that its writer has `read` had them too.
void require_no_unseen_loss(std::string_view text, std::string_view current,
                            std::span<const ContentPtr> read);

}  // namespace storhfs
