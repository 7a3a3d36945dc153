#include "engine/query/record_reading.h"

#include <algorithm>
#include <utility>

#include "engine/format/record_scan.h"
#include "engine/json/compact.h"

namespace storhfs {
namespace {

class DatumReader final : public JsonVisitor {
 public:
  explicit DatumReader(std::span<const std::string> fields) : fields_(fields), data_(fields.size()) {}

  void key(std::size_t depth, std::string& name, std::size_t offset) override {
    if (depth == 1) {
      begin_field(name);
    } else if (current_ != nullptr) {
      writer_.key(depth - 1, name, offset);
    }
  }

  void scalar(std::size_t depth, Scalar&& value, std::size_t offset) override {
    if (!wants(depth, false)) return;
    if (depth == 1) {
      *std::exchange(current_, nullptr) = Datum::of(std::move(value));
    } else {
      writer_.scalar(depth - 1, std::move(value), offset);
    }
  }

  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (wants(depth, !is_object)) writer_.container(depth - 1, is_object, offset);
  }

  std::vector<Datum> finish() {
    end_field();
    return std::move(data_);
  }

 private:
  bool wants(std::size_t depth, bool is_array) {
    if (depth == 0) {
      end_field();
      std::ranges::fill(data_, Datum());
      next_element_ = is_array ? std::optional<std::size_t>(0) : std::nullopt;
    }
    // To PHP a list's positions are keys.
    if (depth == 1 && next_element_) begin_field(std::to_string((*next_element_)++));
    return current_ != nullptr;
  }

  void begin_field(const std::string& name) {
    end_field();
    if (const auto found = std::ranges::find(fields_, name); found != fields_.end())
      current_ = &data_[static_cast<std::size_t>(found - fields_.begin())];
  }

  void end_field() {
    if (current_ != nullptr) *std::exchange(current_, nullptr) = {Datum::Kind::kContainer, writer_.finish()};
  }

  std::span<const std::string> fields_;
  std::vector<Datum> data_;
  Datum* current_ = nullptr;
  std::optional<std::size_t> next_element_;
  CompactWriter writer_;
};

struct FieldNameReader final : JsonVisitor {
  void key(std::size_t depth, std::string& name, std::size_t /*offset*/) override {
    if (depth == 1) names.push_back(std::move(name));
  }

  std::vector<std::string> names;
};

}  // namespace

std::vector<Datum> read_data(std::string_view text, const RecordId& id, std::span<const std::string> fields) {
  DatumReader reader(fields);
  scan_record_data(text, id, reader);
  return reader.finish();
}

std::vector<std::string> read_field_names(std::string_view text, const RecordId& id) {
  FieldNameReader reader;
  scan_record_data(text, id, reader);
  return std::move(reader.names);
}

}  // namespace storhfs
