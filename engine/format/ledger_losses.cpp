#include "engine/format/ledger_losses.h"

#include <fmt/format.h>

#include "engine/format/php_keys.h"
#include "engine/json/jsonc.h"
#include "engine/json/number.h"
#include "engine/json/php_json.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

class LossFinder final : public JsonVisitor {
 public:
  void key(std::size_t depth, std::string& name, std::size_t /*offset*/) override {
    if (depth == 2 && spells_an_integer(name))
      note(
          fmt::format("storh drops a key that is a number when it reads a log or a queue, so the application "
                      "will not see {}",
                      quote_json(name)));
  }
  void container(std::size_t depth, bool is_object, std::size_t /*offset*/) override {
    if (depth == 1) data_is_array_ = !is_object;
    note_element(depth);
  }
  void scalar(std::size_t depth, Scalar&& value, std::size_t /*offset*/) override {
    note_element(depth);
    if (const auto* exact = std::get_if<LongNumber>(&value))
      note(fmt::format(
          "{} {}, and a log or a queue keeps it as {}", shortened(exact->spelling),
          is_spelt_as_integer(value) ? "is too large for an integer" : "has more digits than a float",
          encode_json(value)));
  }

  std::string finish() { return std::move(first_); }

 private:
  void note(std::string loss) {
    if (first_.empty()) first_ = std::move(loss);
  }
  void note_element(std::size_t depth) {
    if (depth == 2 && data_is_array_ && first_.empty())
      note("storh reads an array as empty data in a log or a queue; put it into a field");
  }

  bool data_is_array_ = false;
  std::string first_;
};

}  // namespace

std::string ledger_losses(std::string_view record) {
  LossFinder finder;
  walk_jsonc(record, Dialect::kNew, finder);
  return finder.finish();
}

}  // namespace storhfs
