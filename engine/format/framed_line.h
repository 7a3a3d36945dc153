#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace storhfs {

// storh's checked line: "<length>\t<XXH32 in hex>\t<payload>\n". The payload has no line break.

std::string frame_line(std::string_view payload);
/// The payload of `line`, which comes without its newline. Empty if length or checksum is wrong.
std::optional<std::string_view> unframe_line(std::string_view line);
/// The checksum before a payload that unframe_line() returned.
std::uint32_t checksum_before(std::string_view payload);
/// Where a good line starts inside a bad one, as when someone appended to a torn tail.
std::optional<std::size_t> find_joined_line(std::string_view line);

}  // namespace storhfs
