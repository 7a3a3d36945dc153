#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/each_engine.h"

namespace storhfs::test {

/// The notes of EachEngineTest as people, who have a name, a city and a count of logins.
class PeopleTest : public EachEngineTest {
 protected:
  void SetUp() override;

  static std::string person(std::uint64_t number, const std::string& name = "Ann",
                            const std::string& city = "Oslo", int logins = 0);
  /// As the application, which takes no lock here.
  void put_person(std::uint64_t number, const std::string& name, const std::string& city, int logins) const;

  /// Runs a script in the mounted notes, with storhfs on the path. $A, $B and $C are the first three names,
  /// and $NEW is free.
  [[nodiscard]] Finished in_notes(const std::string& script) const;
  /// The same for a script that must succeed.
  std::string do_in_notes(const std::string& script) const;
  /// What `storhfs history --json` prints.
  [[nodiscard]] nlohmann::json history(const std::string& arguments = ".") const;

 private:
  [[nodiscard]] std::string with_names(const std::string& script) const;
};

}  // namespace storhfs::test
