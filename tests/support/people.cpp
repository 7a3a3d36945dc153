#include "tests/support/people.h"

#include <fmt/format.h>

namespace storhfs::test {
namespace {

std::string person_data(const std::string& name, const std::string& city, int logins) {
  return fmt::format(R"({{"name":"{}","city":"{}","logins":{}}})", name, city, logins);
}

}  // namespace

void PeopleTest::SetUp() {
  EachEngineTest::SetUp();
  for (std::uint64_t number = 0; number < 3; ++number) put_person(number, "Ann", "Oslo", 0);
}

std::string PeopleTest::person(std::uint64_t number, const std::string& name, const std::string& city,
                               int logins) {
  return record_text(nth_id(number), person_data(name, city, logins));
}

void PeopleTest::put_person(std::uint64_t number, const std::string& name, const std::string& city,
                            int logins) const {
  put_note_data(number, person_data(name, city, logins));
}

std::string PeopleTest::with_names(const std::string& script) const {
  return fmt::format("{}PATH=$(dirname {}):$PATH; export A=$R B=$OTHER C={} MNT={}\n{}", prelude(), program(),
                     nth_id(2).file_name(), word(mnt), script);
}

Finished PeopleTest::in_notes(const std::string& script) const {
  return run(with_names(script), mnt / notes());
}

std::string PeopleTest::do_in_notes(const std::string& script) const {
  return output_of(with_names(script), mnt / notes());
}

nlohmann::json PeopleTest::history(const std::string& arguments) const {
  return nlohmann::json::parse(do_in_notes("storhfs history --json " + arguments));
}

}  // namespace storhfs::test
