#include "tests/support/outside_writer.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "engine/util/error.h"
#include "engine/util/hash.h"

namespace storhfs::test {
namespace {

void give_to_owner_above(const fs::path& made) {
  if (::geteuid() != 0) return;
  const FileStat above = stat_path(made.parent_path());
  if (above.uid != 0 && ::chown(made.c_str(), above.uid, above.gid) != 0)
    throw Error::from_os(errno, "chown", made.string());
}

void make_directories_as_owner(const fs::path& path) {
  if (fs::exists(path)) return;
  make_directories_as_owner(path.parent_path());
  if (fs::create_directory(path)) give_to_owner_above(path);
}

}  // namespace

RecordId nth_id(std::uint64_t number) {
  const std::uint64_t random = strong_hash("id", number);
  return RecordId::make(WallTime(std::chrono::milliseconds(1'767'225'600'000 + number)), random >> 20U,
                        random);
}

RecordId id_from(std::string_view text) {
  const auto id = RecordId::parse(text.substr(0, RecordId::kTextSize));
  if (!id) throw std::invalid_argument("no id: " + std::string(text));
  return *id;
}

std::string record_text(const RecordId& id, std::string_view data) {
  return fmt::format("{{\"id\":\"{}\",\"data\":{}}}\n", id.text(), data);
}

std::string versioned_record(const RecordId& id, std::uint64_t version) {
  const std::string filler(version * 7919 % 9000, static_cast<char>('a' + (version % 26)));
  return record_text(id, fmt::format(R"({{"v":{},"fill":"{}"}})", version, filler));
}

bool is_whole_version(const RecordId& id, std::string_view bytes) {
  const auto at = bytes.find("\"v\":");
  if (at == std::string_view::npos) return false;
  std::uint64_t version = 0;
  std::from_chars(bytes.substr(at + 4).begin(), bytes.end(), version);
  return bytes == versioned_record(id, version);
}

OutsideWriter::OutsideWriter(fs::path collection) : collection_(std::move(collection)) {
  make_directories_as_owner(collection_ / ".storh/writers");
}

fs::path OutsideWriter::path_of(const RecordId& id) const {
  return collection_ / "data" / id.text().substr(24, 2) / (id.text() + ".jsonc");
}

void OutsideWriter::put(const RecordId& id, std::string_view bytes) const {
  const fs::path temporary = path_of(id).replace_filename(fmt::format(".{}.0badc0de.1.tmp", ::gettid()));
  make_directories_as_owner(temporary.parent_path());
  write_file(temporary, bytes);
  give_to_owner_above(temporary);
  fs::rename(temporary, path_of(id));
}

void OutsideWriter::fill(std::uint64_t count) const {
  for (std::uint64_t number = 0; number < count; ++number) put(nth_id(number));
}

Names OutsideWriter::expected_listing() const {
  Names names = {".collection.json"};
  if (!fs::exists(collection_ / "data")) return names;
  for (const auto& entry : fs::recursive_directory_iterator(collection_ / "data")) {
    if (entry.path().extension() == ".jsonc") names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace storhfs::test
