#include "engine/format/envelope.h"

#include <utility>
#include "engine/format/record_data.h"
#include "engine/json/json_error.h"
#include "engine/json/jsonc.h"

namespace storhfs {
namespace {

class EnvelopeReader final : public JsonVisitor {
 public:
  EnvelopeReader(std::string_view json, std::string_view data_key) : json_(json), data_key_(data_key) {}

  void key(std::size_t depth, std::string& name, std::size_t offset) override {
    if (depth != 1) return;
    end_data_before(offset);
    member_ = std::move(name);
    if (member_ == data_key_) envelope_.data = kEmptyData;
  }
  void container(std::size_t depth, bool /*is_object*/, std::size_t offset) override {
    if (depth == 1 && member_ == data_key_) data_start_ = offset;
    scalar(depth, nullptr, offset);
  }
  void scalar(std::size_t depth, Scalar&& value, std::size_t /*offset*/) override {
    if (depth != 1) return;
    const auto* number = std::get_if<std::int64_t>(&value);
    if (member_ == "ts") envelope_.time = number != nullptr ? std::optional(*number) : std::nullopt;
    if (member_ == "done") envelope_.done = value == Scalar(true);
    if (member_ == "op" || member_ == "id") (member_ == "op" ? op_ : id_) = std::move(value);
  }

  std::optional<Envelope> finish() {
    end_data_before(json_.rfind('}'));
    auto* op = std::get_if<std::string>(&op_);
    auto* id = std::get_if<std::string>(&id_);
    if (op == nullptr || id == nullptr) return std::nullopt;
    envelope_.op = std::move(*op);
    envelope_.id = std::move(*id);
    return std::move(envelope_);
  }

 private:
  void end_data_before(std::size_t offset) {
    if (const auto start = std::exchange(data_start_, std::nullopt))
      envelope_.data = json_.substr(*start, json_.find_last_of("}]", offset - 1) + 1 - *start);
  }

  std::string_view json_;
  std::string_view data_key_;
  std::string member_;
  std::optional<std::size_t> data_start_;
  Scalar op_;
  Scalar id_;
  Envelope envelope_{.data = kEmptyData};
};

}  // namespace

std::optional<Envelope> Envelope::parse(std::string_view json, std::string_view data_key) {
  EnvelopeReader reader(json, data_key);
  try {
    walk_jsonc(json, Dialect::kLine, reader);
  } catch (const ContentError&) {
    return std::nullopt;
  }
  return reader.finish();
}

}  // namespace storhfs
