#pragma once

#include "engine/util/error.h"

#include <gmock/gmock.h>

namespace storhfs::test {

/// Matches a function that throws an Error with this errno, and with `reason` in its text.
inline auto fails_with(int code, const std::string& reason) {
  return testing::Throws<Error>(testing::AllOf(testing::Property(&Error::code, code),
                                               testing::Property(&Error::what, testing::HasSubstr(reason))));
}

}  // namespace storhfs::test
