#include "engine/format/record_parser.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/format/php_keys.h"
#include "engine/json/php_json.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// Of two equal keys the last wins, so nothing is judged before the end.
class RecordReader final : public JsonVisitor {
 public:
  RecordReader(std::string_view text, const IndexDefinitions& wanted) : text_(text), wanted_(wanted) {}

  void key(std::size_t depth, std::string& name, std::size_t offset) override {
    if (depth != 1) {
      if (depth == 2) field_ = std::move(name);
      return;
    }
    // storh would take the record for a list.
    if (spells_an_integer(name))
      fail(offset, fmt::format("storh cannot read a top-level key that is a number, as \"{}\" is", name));
    member_ = std::move(name);
  }

  void scalar(std::size_t depth, Scalar&& value, std::size_t offset) override {
    take(depth, std::move(value), offset);
  }

  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (depth == 0 && is_object) {
      start_ = offset;
      return;
    }
    if (depth == 1 && member_ == "data")
      next_element_ = is_object ? std::nullopt : std::optional<std::size_t>(0);
    take(depth, std::nullopt, offset);
  }

  Fields finish(const RecordId& id, Dialect dialect) {
    if (!id_)
      fail(start_, fmt::format(R"("id" is missing; a record is {{"id":"{}","data":{{…}}}})", id.text()));
    if (id_->value != Scalar(id.text())) {
      fail(id_->offset,
           fmt::format(R"("id" is {}, but the file's name says "{}")",
                       id_->value ? shortened(encode_json(*id_->value)) : "no string", id.text()));
    }
    if (dialect == Dialect::kNew && !data_)
      fail(start_, R"("data" is missing; the record's fields go in "data":{…})");
    if (dialect == Dialect::kNew && data_ && data_->value) {
      fail(data_->offset, R"("data" must be an object or an array; storh would read this as empty)");
    }
    return std::move(fields_);
  }

 private:
  struct Member {
    std::optional<Scalar> value;  ///< Empty for an object or array.
    std::size_t offset;
  };

  void take(std::size_t depth, std::optional<Scalar> value, std::size_t offset) {
    if (depth == 0) fail(offset, R"(a record must be an object: {"id":…,"data":{…}})");
    if (depth == 1 && member_ == "id") {
      id_ = {std::move(value), offset};
    } else if (depth == 1 && member_ == "data") {
      data_ = {std::move(value), offset};
      fields_.clear();
    } else if (depth == 2 && member_ == "data" && !wanted_.empty()) {
      if (next_element_) field_ = std::to_string((*next_element_)++);  // To PHP a list's positions are keys.
      if (!std::ranges::binary_search(wanted_, field_, {}, &IndexDefinition::field)) return;
      fields_.erase(field_);
      if (value) fields_.emplace(field_, FieldValue{std::move(*value), offset});
    }
  }

  [[noreturn]] void fail(std::size_t offset, const std::string& problem) const {
    throw ContentError(TextPosition::of(text_, offset), problem);
  }

  std::string_view text_;
  const IndexDefinitions& wanted_;
  std::size_t start_ = 0;
  std::string member_;
  std::string field_;
  std::optional<std::size_t> next_element_;
  std::optional<Member> id_;
  std::optional<Member> data_;
  Fields fields_;
};

class DataSplitter final : public JsonVisitor {
 public:
  DataSplitter(RecordReader& record, JsonVisitor& data) : record_(record), data_(data) {}

  void key(std::size_t depth, std::string& name, std::size_t offset) override {
    if (depth == 1) {
      in_data_ = name == "data";
      record_.key(depth, name, offset);
    } else if (in_data_) {
      data_.key(depth - 1, name, offset);
    }
  }

  void scalar(std::size_t depth, Scalar&& value, std::size_t offset) override {
    if (depth <= 1) record_.scalar(depth, Scalar(value), offset);
    if (in_data_) data_.scalar(depth - 1, std::move(value), offset);
  }

  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (depth <= 1) record_.container(depth, is_object, offset);
    if (in_data_) data_.container(depth - 1, is_object, offset);
  }

  void piece_ends(std::size_t depth, std::size_t offset) override {
    if (in_data_ && depth > 0) data_.piece_ends(depth - 1, offset);
  }

 private:
  RecordReader& record_;
  JsonVisitor& data_;
  bool in_data_ = false;
};

}  // namespace

Fields parse_record(std::string_view text, const RecordId& id, Dialect dialect,
                    const IndexDefinitions& wanted) {
  RecordReader reader(text, wanted);
  walk_jsonc(text, dialect, reader);
  return reader.finish(id, dialect);
}

void walk_record_data(std::string_view text, const RecordId& id, Dialect dialect, JsonVisitor& data) {
  const IndexDefinitions none;
  RecordReader reader(text, none);
  DataSplitter splitter(reader, data);
  walk_jsonc(text, dialect, splitter);
  reader.finish(id, dialect);
}

}  // namespace storhfs
