#include "engine/snapshot/kept_omissions.h"

#include "engine/util/error.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

constexpr const char* kOmissionsFile = ".storhfs-omissions";
constexpr std::size_t kFieldsOfOmission = 3;

}  // namespace

void keep_omissions(const Directory& snapshot, const std::vector<Omission>& omissions) {
  if (omissions.empty()) return;
  std::string text;
  for (const Omission& omission : omissions)
    text += omission.path + '\0' + omission.shown_in + '\0' + omission.reason + '\0';
  const File file = snapshot.create_file(kOmissionsFile);
  file.write_at(0, text);
  file.sync();
}

std::vector<Omission> kept_omissions(const Directory& snapshot) {
  std::string text;
  try {
    if (const auto file = snapshot.find_file(kOmissionsFile)) text = file->read_start(file->stat().size);
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    // Another user's daemon took the snapshot.
    return {{"", "", error.what()}};
  }
  const auto fields = split(text, '\0');
  std::vector<Omission> omissions;
  for (std::size_t at = 0; at + kFieldsOfOmission <= fields.size(); at += kFieldsOfOmission)
    omissions.push_back({std::string(fields[at]), std::string(fields[at + 1]), std::string(fields[at + 2])});
  return omissions;
}

}  // namespace storhfs
