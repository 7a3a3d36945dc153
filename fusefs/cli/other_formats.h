#pragma once

#include <string_view>

namespace storhfs {

/// Throws EBADMSG, with a command that converts it, if the input begins like a format that is often taken for
/// JSON. `name` is for the message.
void refuse_other_formats(std::string_view name, std::string_view start);

}  // namespace storhfs
