#pragma once

#include <nlohmann/json.hpp>
#include "engine/format/record_id.h"
#include "tests/support/dice.h"
#include "tests/support/files.h"

namespace storhfs::test {

/// A record's `data`, with a value of any type, or none, in each of the fields "e", "r" and "s".
std::string random_data(Dice& dice);

struct RandomCondition {
  std::string field;
  std::string op;
  nlohmann::ordered_json value;

  static RandomCondition roll(Dice& dice);
  /// Only one that storh has too.
  static RandomCondition roll_as_storhs(Dice& dice);
  /// As steps of a view.
  [[nodiscard]] std::string path() const;
};

}  // namespace storhfs::test
