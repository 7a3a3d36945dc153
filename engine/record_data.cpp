#include "engine/record_data.h"

#include <fmt/core.h>
#include "engine/base/text.h"
#include "engine/json/compact.h"
#include "engine/json/json_error.h"
#include "engine/json/php_json.h"
#include "engine/record_parser.h"

namespace storhfs {
namespace {

class DataWriter final : public JsonVisitor {
 public:
  DataWriter(std::string_view text, Dialect dialect) : text_(text), dialect_(dialect) {}

  void key(std::size_t depth, std::string& name, std::size_t offset) override {
    if (depth > 1) {
      if (in_data_) data_.key(depth - 1, name, offset);
      return;
    }
    in_data_ = name == "data";
    if (in_data_) data_.finish();  // The last wins.
    if (in_data_ || name == "id" || dialect_ != Dialect::kNew) return;
    throw ContentError(
        TextPosition::of(text_, offset),
        fmt::format(R"(a log or queue keeps only "id" and "data", so {} would be lost; move it into "data")",
                    shortened(quote_json(name))));
  }
  void scalar(std::size_t depth, Scalar&& value, std::size_t offset) override {
    if (in_data_ && depth > 1) data_.scalar(depth - 1, std::move(value), offset);
  }
  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (in_data_) data_.container(depth - 1, is_object, offset);
  }

  std::string finish() {
    std::string data = data_.finish();
    return data.empty() ? std::string(kEmptyData) : data;
  }

 private:
  std::string_view text_;
  Dialect dialect_;
  bool in_data_ = false;
  CompactWriter data_;
};

}  // namespace

std::string compact_record_data(std::string_view text, const RecordId& id, Dialect dialect) {
  parse_record(text, id, dialect, {});
  DataWriter writer(text, dialect);
  walk_jsonc(text, dialect, writer);
  return writer.finish();
}

std::string record_line(const RecordId& id, std::string_view data) {
  return fmt::format("{{\"id\":\"{}\",\"data\":{}}}\n", id.text(), data);
}

}  // namespace storhfs
