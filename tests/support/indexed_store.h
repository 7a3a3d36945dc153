#pragma once

#include <map>

#include "engine/format/description.h"
#include "tests/support/outside_writer.h"

namespace storhfs::test {

/// Every kind of index: kind and status (and so their pair), a unique slug, a range, and a unique range.
IndexDefinitions every_index();
/// A record with a value for each. `kind` and the range follow `variant`; the unique ones, `number`.
std::string page_text(std::uint64_t number, std::uint64_t variant = 0);
/// Makes `pages` under `root` with page_text(0) to page_text(count - 1), and builds its indexes.
void make_indexed_pages(const fs::path& root, std::uint64_t count);

/// What verifying finds; with STORH_SRC, what storh finds too, if `ask_storh`.
Names store_problems(const fs::path& root, const std::string& collection = "pages", bool ask_storh = true);
/// Every file under `directory`, with its bytes.
std::map<std::string, std::string> file_tree(const fs::path& directory);

}  // namespace storhfs::test
