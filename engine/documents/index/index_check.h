#pragma once

#include <string>
#include <vector>
#include "engine/documents/index/index_image.h"

namespace storhfs {

// Both compare index files with what they should be, and add what is wrong to `problems`.

using Problems = std::vector<std::string>;

void check_lists(const Caller& caller, const Directory& root, const DocumentPaths& paths,
                 const IndexImage& image, Problems& problems);
void check_range(const Directory& root, const DocumentPaths& paths, const IndexImage& image,
                 const std::string& field, Problems& problems);

}  // namespace storhfs
