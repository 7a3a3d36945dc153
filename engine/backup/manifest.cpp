#include "engine/backup/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/durable/kept_rights.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

using ManifestJson = nlohmann::ordered_json;

constexpr std::string_view kRunMark = "..";

/// JSON holds only UTF-8, and a name may have any bytes.
std::string escaped_path(std::string_view path) {
  std::string text;
  while (!path.empty()) {
    const std::size_t plain = std::min(valid_utf8_size(path), path.find('%'));
    text += path.substr(0, plain);
    if (plain < path.size()) text += '%' + to_hex(path.substr(plain, 1));
    path.remove_prefix(std::min(plain + 1, path.size()));
  }
  return text;
}

std::string unescaped_path(std::string_view text) {
  std::string path;
  for (std::size_t mark = 0; (mark = text.find('%')) != std::string_view::npos;
       text.remove_prefix(mark + 3)) {
    unsigned char byte = 0;
    const std::string_view digits = text.substr(mark + 1, 2);
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2)
      throw std::invalid_argument("a path has a % without two hex digits");
    (path += text.substr(0, mark)) += static_cast<char>(byte);
  }
  return path += text;
}

RecordOrder::Run run_from(std::string_view text) {
  const std::size_t mark = text.find(kRunMark);
  const auto first = RecordId::parse(text.substr(0, mark));
  const auto last =
      mark == std::string_view::npos ? first : RecordId::parse(text.substr(mark + kRunMark.size()));
  if (!first || !last) throw std::invalid_argument("an order has something that is no id");
  return {*first, *last};
}

ManifestJson json_of(const std::string& path, const Manifest::Listed& listed) {
  ManifestJson json = {{"path", escaped_path(path)}};
  if (listed.engine) json.update({{"engine", layout_of(*listed.engine).name}, {"records", listed.records}});
  if (listed.access) json["access"] = numbers_of(*listed.access);
  if (listed.is_partial) json["partial"] = true;
  for (const auto& [first, last] : listed.order.runs)
    json["order"].push_back(first == last ? first.text()
                                          : fmt::format("{}{}{}", first.text(), kRunMark, last.text()));
  for (const auto& [inner, owner] : listed.rights)
    json["rights"][std::string(shown_path(inner))] = numbers_of(owner);
  return json;
}

Manifest::Listed listed_from(const ManifestJson& json) {
  Manifest::Listed listed{.is_partial = json.value("partial", false)};
  if (json.contains("engine")) {
    listed.engine = engine_named(json["engine"].get<std::string>());
    listed.records = json.at("records");
  }
  if (json.contains("access")) listed.access = ownership_from(json["access"].get<std::string>());
  if (json.contains("order")) {
    for (const ManifestJson& run : json["order"])
      listed.order.runs.push_back(run_from(run.get<std::string>()));
  }
  if (json.contains("rights")) {
    for (const auto& item : json["rights"].items())
      listed.rights[item.key() == "." ? "" : item.key()] = ownership_from(item.value().get<std::string>());
  }
  return listed;
}

constexpr std::array kPathLists = {std::pair("outdated", &Manifest::outdated),
                                   std::pair("corrupt", &Manifest::corrupt),
                                   std::pair("leftovers", &Manifest::leftovers)};

Manifest manifest_from(const ManifestJson& json) {
  Manifest manifest{json.at("store"), json.at("run"), json.at("taken"), json.at("finished"), json.at("acls")};
  for (const ManifestJson& directory : json.at("directories"))
    manifest.directories[unescaped_path(directory.at("path").get<std::string>())] = listed_from(directory);
  for (const ManifestJson& directory : json.value("former", ManifestJson::array()))
    manifest.former[unescaped_path(directory.at("path").get<std::string>())] = listed_from(directory);
  for (const auto& [key, list] : kPathLists) {
    for (const ManifestJson& path : json.at(key))
      (manifest.*list).push_back(unescaped_path(path.get<std::string>()));
    std::ranges::sort(manifest.*list);
  }
  return manifest;
}

}  // namespace

Manifest Manifest::parse(std::string_view text, const std::string& file) {
  int format = 0;
  try {
    const auto json = ManifestJson::parse(text);
    format = json.at("format");
    if (format == kFormat) return manifest_from(json);
  } catch (const std::exception& error) {
    throw Error(EBADMSG, fmt::format("{} is damaged: {}", file, shortened(error.what(), 200)));
  }
  throw Error(EBADMSG, fmt::format("{} has format {}, and this storhfs knows only {}; upgrade it", file,
                                   format, kFormat));
}

std::string Manifest::text() const {
  ManifestJson json = {{"format", kFormat},
                       {"store", store},
                       {"run", run},
                       {"taken", taken},
                       {"finished", is_finished},
                       {"acls", has_acls},
                       {"directories", ManifestJson::array()}};
  for (const auto& [path, listed] : directories) json["directories"].push_back(json_of(path, listed));
  for (const auto& [path, listed] : former) json["former"].push_back(json_of(path, listed));
  for (const auto& [key, list] : kPathLists) {
    ManifestJson& paths = json[key] = ManifestJson::array();
    for (const std::string& path : this->*list) paths.push_back(escaped_path(path));
  }
  return json.dump(1, ' ', false, ManifestJson::error_handler_t::replace) + '\n';
}

bool Manifest::is_left_over(std::string_view path) const {
  while (!path.empty() && !std::ranges::binary_search(leftovers, path)) path = parent_path(path);
  return !path.empty();
}

std::vector<std::string> Manifest::opened_since(const Manifest& last) const {
  std::vector<std::string> paths;
  for (const auto* known : {&last.directories, &last.former}) {
    for (const auto& [path, before] : *known) {
      const auto found = directories.find(path);
      const auto now = found != directories.end() ? found->second.access : std::nullopt;
      if (now && before.access && narrowed(*now, *before.access) != *now) paths.push_back(path);
    }
  }
  return paths;
}

void Manifest::remember(const Manifest& last) {
  former.clear();
  for (const auto* known : {&last.directories, &last.former}) {
    for (const auto& [path, listed] : *known) {
      if (!directories.contains(path) && (!is_finished || is_left_over(path))) former.emplace(path, listed);
    }
  }
  std::vector<std::string> inner;
  for (const std::string& path : last.leftovers) {
    if (is_left_over(parent_path(path)) && !std::ranges::binary_search(leftovers, path))
      inner.push_back(path);
  }
  leftovers.insert(leftovers.end(), inner.begin(), inner.end());
  std::ranges::sort(leftovers);
}

Manifest Manifest::part(std::string_view path) const {
  const auto from_there = [&](const std::string& inner) {
    return inner.substr(path.empty() ? 0 : std::min(path.size() + 1, inner.size()));
  };
  Manifest part{path.empty() ? store : "", run, taken, is_finished, has_acls};
  for (const auto& [inner, listed] : directories) {
    if (is_at_or_below(inner, path)) {
      part.directories.emplace(from_there(inner), listed);
    } else if (is_at_or_below(path, inner) && listed.access) {
      // A collection's `data/` does not guard the directories beside it.
      part.above.push_back(listed.rights.contains("") ? listed.rights.at("") : *listed.access);
    }
  }
  for (const auto& [key, list] : kPathLists) {
    for (const std::string& inner : this->*list) {
      // A leftover that is asked for by name is wanted.
      if (inner != path && is_at_or_below(inner, path)) (part.*list).push_back(from_there(inner));
    }
  }
  for (const auto& [inner, listed] : former) {
    if (is_at_or_below(inner, path) && !part.is_left_over(from_there(inner)))
      part.directories.emplace(from_there(inner), listed);
  }
  return part;
}

}  // namespace storhfs
