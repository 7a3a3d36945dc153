#include "engine/format/record_fields.h"

#include <algorithm>

#include "engine/json/json_diff.h"
#include "engine/json/json_patch.h"
#include "engine/json/php_json.h"
#include "engine/json/white_space.h"

namespace storhfs {

RecordField::RecordField(std::string_view record, std::string_view name)
    : record_(record),
      tree_(record, Dialect::kStored, 2 + static_cast<std::size_t>(std::ranges::count(name, '.'))),
      path_(path_named(tree_.root().find("data"), name)) {
  path_.insert(path_.begin(), "data");
}

std::string_view RecordField::json() const {
  const auto found = value();
  return found ? found->span().in(record_) : std::string_view();
}

std::string RecordField::set(std::string_view json) const {
  const auto old = value();
  const JsonTree wanted(json, Dialect::kNew, 0);
  const bool is_same =
      old && (old->is_container()
                  ? same_but_for_white_space(this->json(), json)
                  : !wanted.root().is_container() && same_json(*old, wanted.root()) && !has_comments(json));
  return is_same ? std::string(record_) : with_value(record_, path_, json);
}

std::string RecordField::unset() const { return without_value(record_, path_); }

std::string json_or_string(std::string_view text) {
  return is_jsonc(text, Dialect::kNew) && !has_comments(text) ? without_white_space(text) : quote_json(text);
}

}  // namespace storhfs
