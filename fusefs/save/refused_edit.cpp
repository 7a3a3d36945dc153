#include "fusefs/save/refused_edit.h"

#include "engine/history/packing.h"

namespace storhfs {
namespace {

void pack_texts(std::string& out, const std::vector<std::string>& texts) {
  pack(out, texts.size(), 4);
  for (const std::string& text : texts) pack_text(out, text);
}

std::vector<std::string> unpack_texts(Unpacker& in) {
  std::vector<std::string> texts;
  for (std::uint32_t left = in.small_number(); left > 0; --left) texts.emplace_back(in.text());
  return texts;
}

}  // namespace

std::string RefusedEdit::bytes() const {
  std::string out;
  pack_texts(out, field ? std::vector{path, *field} : std::vector{path});
  pack_texts(out, bases);
  for (const FieldPath& each : open) pack_texts(out, each);
  return out;
}

RefusedEdit RefusedEdit::parse(std::string_view bytes) {
  Unpacker in(bytes);
  const std::vector<std::string> names = unpack_texts(in);
  if (names.empty()) throw Error(EIO, "a refusal names no record");
  RefusedEdit edit{names.front(), names.size() > 1 ? std::optional(names[1]) : std::nullopt,
                   unpack_texts(in)};
  while (in.left() > 0) edit.open.push_back(unpack_texts(in));
  return edit;
}

}  // namespace storhfs
