#pragma once

#include <string>
#include <string_view>

namespace storhfs {

/// A form in which texts are equal if they differ only in letter case, or in how accents are encoded. Throws
/// EILSEQ unless `text` is UTF-8.
std::string case_folded(std::string_view text);

/// The same, but letter case counts: Unicode's NFC.
std::string composed(std::string_view text);
/// Whether it is UTF-8 that can be encoded both with its accents composed and with them apart.
bool has_accents(std::string_view text);

/// Whether `text` has a part that folds to `folded`.
bool contains_folded(std::string_view text, std::string_view folded);

}  // namespace storhfs
