#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace storhfs {

/// The names under which requests are counted.
std::span<const std::string_view> request_kinds();
/// An index into request_kinds().
std::size_t request_kind(std::uint32_t opcode);

}  // namespace storhfs
