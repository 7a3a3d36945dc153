#pragma once

#include <cerrno>

#include "engine/util/error.h"

namespace storhfs {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

/// A mistake in the command line.
class UsageError : public Error {
 public:
  explicit UsageError(const std::string& reason) : Error(EINVAL, reason) {}
};

}  // namespace storhfs
