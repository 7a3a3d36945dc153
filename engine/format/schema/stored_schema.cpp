#include "engine/format/schema/stored_schema.h"

#include "engine/format/layout.h"
#include "engine/format/schema/schema.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

std::string schema_text_of(const Content& content) {
  std::string text = content.read(0, Schema::kMostBytes + 2);
  text.resize(text.find_last_not_of(" \t\r\n") + 1);
  return text;
}

}  // namespace

std::string schema_path(const std::string& collection) { return join_path(collection, layout::kSchema); }

std::optional<std::string> read_schema_text(const Directory& root, const std::string& collection) {
  const ContentPtr content = Content::at(root, schema_path(collection));
  return content ? std::optional(schema_text_of(*content)) : std::nullopt;
}

ContentPtr description_content(const Directory& root, const std::string& collection, Description description,
                               FileStat stat) {
  if (const ContentPtr schema = Content::at(root, schema_path(collection))) {
    description.schema = schema_text_of(*schema);
    // rsync must see that the file has changed.
    stat.mtime = std::max(stat.mtime, schema->stat().mtime);
    stat.ctime = std::max(stat.ctime, schema->stat().ctime);
    stat.birth = std::max(stat.birth, schema->stat().birth);
  }
  return std::make_shared<Content>(stat, description.text());
}

}  // namespace storhfs
