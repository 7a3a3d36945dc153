#pragma once

#include <unistd.h>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/format/record_fields.h"
#include "engine/format/record_id.h"
#include "engine/os/content.h"
#include "engine/util/path.h"

namespace storhfs {

/// How a record is shown as a file.
class Presentation {
 public:
  enum class Kind : std::uint8_t {
    kAsStored,
    kPretty,  ///< Indented. A corrupt record shows as it is stored, so that it can be mended.
    kField,   ///< One field: a string as plain text, another value as JSON, and a newline.
  };

  Presentation() = default;
  static Presentation pretty() { return {Kind::kPretty, {}}; }
  static Presentation of_field(std::string field) { return {Kind::kField, std::move(field)}; }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_as_stored() const { return kind_ == Kind::kAsStored; }
  [[nodiscard]] bool is_field() const { return kind_ == Kind::kField; }
  [[nodiscard]] const std::string& field() const { return field_; }
  /// Whether the file stands for the record, so that creating, moving or removing it does that to the record.
  /// Any other file is a part of a record that must exist.
  [[nodiscard]] bool is_whole() const { return !is_field(); }
  /// Whether a text shows that it is complete, by its closing bracket. Half of a field's text looks whole.
  [[nodiscard]] bool shows_its_end() const { return !is_field(); }
  /// What a save takes besides the right to write. A refusal could quote the rest of the record.
  [[nodiscard]] unsigned rights_to_save() const { return is_whole() ? F_OK : R_OK; }
  /// Its steps in a path; empty for kAsStored.
  [[nodiscard]] std::string name() const;

  [[nodiscard]] std::string file_name(const RecordId& id) const;
  /// From the collection.
  [[nodiscard]] std::string path_of(const RecordId& id) const { return join_path(name(), file_name(id)); }
  [[nodiscard]] std::optional<RecordId> id_in(std::string_view file_name) const;

  /// Empty if the record has no such file, since it lacks the field.
  [[nodiscard]] std::optional<std::string> text_of(std::string_view record) const;
  /// The same, with the record's attributes. Null for null.
  [[nodiscard]] ContentPtr content_of(const ContentPtr& record) const;
  /// The record that saving `text` leaves in the place of `stored`. Empty if that is the text itself. Throws
  /// as record_with_field_text() does.
  [[nodiscard]] std::optional<std::string> record_of(const std::string& text, const ContentPtr& stored) const;
  /// Whether the file could have had this text.
  [[nodiscard]] bool is_sound(std::string_view text) const;

  friend bool operator==(const Presentation&, const Presentation&) = default;

 private:
  Presentation(Kind kind, std::string field) : kind_(kind), field_(std::move(field)) {}

  Kind kind_ = Kind::kAsStored;
  std::string field_;
};

/// The record that a file's name stands for in any presentation.
std::optional<RecordId> id_in_any_presentation(std::string_view file_name);

/// The record that saving `text` as a field's file leaves. Throws ContentError with a place in `text`, and
/// ESTALE if there is no record.
std::string record_with_field_text(const Presentation& presentation, std::string_view text,
                                   const ContentPtr& stored);

/// The value that `text` stands for in the file of `field`, whose name is `name`. Throws ContentError.
std::string json_of_field_text(std::string_view text, const RecordField& field, const std::string& name);

/// Whether a writer who has handed over `text` may well go on. Text has no closing bracket to tell by. So
/// this takes a whole line for the end, unless the file has had several.
bool field_text_may_go_on(const Presentation& presentation, std::string_view text, const ContentPtr& stored);

}  // namespace storhfs
