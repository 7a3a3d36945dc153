#pragma once

#include <cstddef>

namespace storhfs {

constexpr unsigned kLargestWrite = 1U << 20U;
/// A write with its headers. The kernel refuses to read a request into a smaller buffer.
constexpr std::size_t kLargestRequest = kLargestWrite + 4096;

}  // namespace storhfs
