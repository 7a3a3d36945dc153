#include "engine/format/record_data.h"

#include <fmt/format.h>
#include "engine/format/record_parser.h"
#include "engine/json/compact.h"
#include "engine/json/json_error.h"
#include "engine/json/json_tree.h"
#include "engine/json/php_json.h"
#include "engine/json/white_space.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

class DataWriter final : public JsonVisitor {
 public:
  void key(std::size_t depth, std::string& name, std::size_t offset) override {
    data_.key(depth, name, offset);
  }

  void scalar(std::size_t depth, Scalar&& value, std::size_t offset) override {
    if (depth == 0) {
      data_.finish();
    } else {
      data_.scalar(depth, std::move(value), offset);
    }
  }

  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (depth == 0) data_.finish();  // The last wins.
    data_.container(depth, is_object, offset);
  }

  std::string finish() {
    std::string data = data_.finish();
    if (data.empty()) data = kEmptyData;
    return data;
  }

 private:
  CompactWriter data_{CompactWriter::Precision::kAsPhp};
};

/// Finds the last `data` in the text that the walk reads.
class DataFinder final : public JsonVisitor {
 public:
  void scalar(std::size_t depth, Scalar&& /*value*/, std::size_t /*offset*/) override {
    if (depth == 0) span_.reset();
  }
  void container(std::size_t depth, bool /*is_object*/, std::size_t offset) override {
    if (depth == 0) span_ = {offset, offset};
  }
  void piece_ends(std::size_t depth, std::size_t offset) override {
    if (depth == 0 && span_) span_->end = offset;
  }

  [[nodiscard]] std::string_view data_in(std::string_view json) const {
    return span_ ? span_->in(json) : kEmptyData;
  }

 private:
  std::optional<TextSpan> span_;
};

void require_only_id_and_data(std::string_view text) {
  const JsonTree tree(text, Dialect::kNew, 1);
  for (const JsonMember& member : tree.root().members()) {
    if (member.key == "id" || member.key == "data") continue;
    throw ContentError(
        TextPosition::of(text, member.key_span.begin),
        fmt::format(R"(a log or queue keeps only "id" and "data", so {} would be lost; move it into "data")",
                    shortened(quote_json(member.key))));
  }
}

}  // namespace

std::string compact_record_data(std::string_view text, const RecordId& id, Dialect dialect) {
  DataWriter writer;
  walk_record_data(text, id, dialect, writer);
  if (dialect == Dialect::kNew) require_only_id_and_data(text);
  return writer.finish();
}

std::string spelt_record_data(std::string_view text, const RecordId& id, Dialect dialect) {
  DataFinder finder;
  walk_record_data(text, id, dialect, finder);
  return without_white_space(finder.data_in(to_strict_json(text, dialect)));
}

std::string record_line(const RecordId& id, std::string_view data) {
  return fmt::format("{{\"id\":\"{}\",\"data\":{}}}\n", id.text(), data);
}

}  // namespace storhfs
