#include "fusefs/save/refusal.h"

#include <algorithm>
#include "engine/collection/presentation.h"
#include "engine/util/text.h"

namespace storhfs {

bool Refusal::is_kept() const { return size > 0 || id_in_any_presentation(file()); }

const std::string& Refusal::line_for(const Caller& caller, const Directory& root) const {
  const bool may_read_all =
      std::ranges::all_of(quoted, [&](const KeptRights& each) { return each.let_read(caller, root); });
  return !quoted.empty() && may_read_all ? full_line : line;
}

// Each field ends with a NUL: the record's rights, the full line, and a path and its rights for each quoted
// file.
std::string Refusal::rights_text() const {
  std::string text = rights.text() + '\0' + full_line + '\0';
  for (const KeptRights& each : quoted) text += each.path + '\0' + each.text() + '\0';
  return text;
}

void Refusal::take_rights_text(std::string_view text) {
  const auto fields = split(text, '\0');
  if (fields.size() < 2) return;
  rights = KeptRights::parse(rights.path, fields[0]);
  full_line = printable(fields[1]);
  for (std::size_t at = 2; at + 1 < fields.size(); at += 2)
    quoted.push_back(KeptRights::parse(std::string(fields[at]), fields[at + 1]));
}

}  // namespace storhfs
