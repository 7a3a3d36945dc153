#include "fusefs/save/unseen_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "engine/json/json_tree.h"
#include "engine/json/white_space.h"

namespace storhfs {
namespace {

/// Empty if the description lacks the key. A damaged schema may leave it no JSON, and the rest counts then.
std::string setting_in(std::string_view description, std::string_view key) {
  const JsonTree tree = JsonTree::up_to_error(description, Dialect::kNew, 1);
  const auto value = tree.root().find(key);
  return value ? without_white_space(value->span().in(description)) : "";
}

}  // namespace

void require_no_unseen_loss(std::string_view text, std::string_view current,
                            std::span<const ContentPtr> read) {
  const auto require_kept = [&](std::string_view key, std::string_view none) {
    const std::string setting = setting_in(current, key);
    const auto has_it = [&](const ContentPtr& version) {
      return setting_in(version->read_all(), key) == setting;
    };
    if (setting.empty() || setting == none || !setting_in(text, key).empty() ||
        std::ranges::any_of(read, has_it))
      return;
    throw Error(EBADMSG,
                fmt::format(R"(this would remove the collection's {0}; edit the file to keep "{0}", or )"
                            R"(write "{0}":{1})",
                            key, none));
  };
  require_kept("schema", "null");
  // An engine alone is the usual way to say that there are no indexes.
  if (const std::string schema = setting_in(text, "schema"); !schema.empty() && schema != "null")
    require_kept("indexes", "[]");
}

}  // namespace storhfs
