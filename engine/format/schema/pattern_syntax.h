#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace storhfs {

/// A regular expression in a spelling that means the same to RE2 and to PCRE2.
struct PortablePattern {
  std::string text;
  /// How many characters one of its items may read before it fails: the largest count that a quantifier asks
  /// for.
  std::size_t longest_run = 0;
  /// The bytes of its largest class, which is searched for each character.
  std::size_t longest_class = 0;
  /// How often it has `\p`, which RE2 turns into hundreds of ranges before it looks at any limit.
  std::size_t properties = 0;
};

/// From ECMA-262, as with the flag `u`. What only RE2 has a meaning for, such as `(?i)` and `\z`, keeps that.
/// Throws EBADMSG with the reason. Other mistakes are left for the engines to find.
PortablePattern portable_pattern(std::string_view ecma);

}  // namespace storhfs
