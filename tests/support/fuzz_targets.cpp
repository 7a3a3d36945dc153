#include "tests/support/fuzz_targets.h"

#include <sys/mman.h>

#include "engine/bulk/import/import_row.h"
#include "engine/bulk/import/row_splitter.h"
#include "engine/collection/presented_save.h"
#include "engine/documents/index/index_manifest.h"
#include "engine/documents/index/index_update.h"
#include "engine/durable/journal.h"
#include "engine/format/envelope.h"
#include "engine/format/ledger_format.h"
#include "engine/format/log_manifest.h"
#include "engine/format/record_data.h"
#include "engine/format/record_scan.h"
#include "engine/format/schema/inference.h"
#include "engine/format/schema/schema.h"
#include "engine/history/chapter.h"
#include "engine/history/reversal.h"
#include "engine/json/compact.h"
#include "engine/json/encoding.h"
#include "engine/json/json_merge.h"
#include "engine/json/white_space.h"
#include "engine/query/record_reading.h"
#include "engine/store/engines.h"
#include "engine/util/hash.h"
#include "engine/util/text.h"
#include "fusefs/cli/change_text.h"
#include "fusefs/cli/mount_options.h"
#include "fusefs/commands/requests.h"
#include "fusefs/views/spelling.h"
#include "tests/support/json_spans.h"

namespace storhfs::test {
namespace {

constexpr std::string_view kFuzzId = "018bcfe5-6800-7000-8000-2d5dba6274da";

void holds(bool property, const char* name) {
  if (!property) throw std::logic_error(name);
}

/// Whether `parse` took the input. Any refusal must be an Error that fits on a line.
bool accepts(FunctionRef<void()> parse) {
  try {
    parse();
    return true;
  } catch (const Error& error) {
    holds(std::string_view(error.what()).size() > 3, "a refusal has a reason");
    holds(printable(error.what()).find('\n') == std::string::npos, "a reason is one line");
    return false;
  }
}

void fuzz_record(std::string_view input) {
  const RecordId id = RecordId::parse(kFuzzId).value_or(RecordId());
  const IndexDefinitions wanted = {{"a"}, {"b"}, {"c", true, true}};
  holds(to_strict_json(input, Dialect::kNew).size() == input.size(), "offsets are kept");
  const bool stored =
      accepts([&] { IndexEntries::of(parse_record(input, id, Dialect::kStored, wanted), wanted); });
  if (!accepts([&] { parse_record(input, id, Dialect::kNew, wanted); })) return;
  holds(stored, "what is saved can be read");
  // Early refusal rests on this.
  const std::string_view start =
      input.substr(0, input.size() * (static_cast<unsigned char>(input.back()) % 16 + 1) / 17);
  try {
    parse_record(start, id, Dialect::kNew, wanted);
  } catch (const ContentError& error) {
    holds(error.unfinished(), "the start of a good record is only unfinished");
  }
}

void fuzz_encoding(std::string_view input) {
  accepts(
      [&] { holds(to_plain_utf8(std::string(input)).size() <= 2 * input.size(), "conversion is bounded"); });
}

void fuzz_description(std::string_view input) {
  Description description;
  if (!accepts([&] { description = Description::parse(input); })) return;
  holds(Description::parse(description.text()).indexes == description.indexes, "a description reads back");
}

void fuzz_manifest(std::string_view input) {
  IndexDefinitions definitions;
  if (!accepts([&] { definitions = parse_index_manifest(input); })) return;
  holds(parse_index_manifest(index_manifest_text(definitions)) == definitions, "a manifest reads back");
}

void fuzz_id_list(std::string_view input) {
  const auto list = IdListText::parse(input);
  if (!list) return;
  const std::string text = list->text();
  holds(IdListText::parse(text).value_or(IdListText()).ids == list->ids, "an id list reads back");

  // An edit in runs against one id by id.
  const RecordId added = RecordId::parse("019b76da-a800-7865-92a4-4dfe8653ba83").value_or(RecordId());
  const std::string added_text = added.text();
  std::map<RecordId, bool> present = {{added, true}};
  IdListText expected = *list;
  if (!list->ids.empty()) {
    const std::string_view middle = list->ids[list->ids.size() / 2];
    if (const auto id = RecordId::parse(middle);
        id && id->text() == middle && present.emplace(*id, false).second)
      std::erase(expected.ids, middle);
  }
  std::erase(expected.ids, added_text);
  expected.ids.emplace_back(added_text);
  std::ranges::sort(expected.ids);
  const auto read = [&](std::uint64_t offset, std::size_t size) {
    return std::string_view(text).substr(offset, size);
  };
  const auto edited = EditedIdList::of(text.size(), read, present);
  holds(edited.has_value() == std::ranges::is_sorted(list->ids), "a sorted id list can be edited");
  std::string joined;
  if (edited) edited->for_each_piece(read, [&](std::string_view piece) { joined += piece; });
  holds(!edited || joined == expected.text(), "an edited id list has the right ids");
}

void fuzz_range_line(std::string_view input) {
  const auto line = RangeLine::parse(input);
  if (line)
    holds(RangeLine::parse(line->text()).value_or(RangeLine()).text() == line->text(),
          "a range line reads back");
}

void fuzz_framed_line(std::string_view input) {
  if (const auto payload = unframe_line(input))
    holds(checksum_before(*payload) == xxh32(*payload), "the checksum is the payload's");
  if (const auto joined = find_joined_line(input))
    holds(unframe_line(input.substr(*joined)).has_value(), "a joined line is good");
  if (input.ends_with('\r')) return;
  const std::string line = frame_line(input);
  holds(unframe_line(std::string_view(line).substr(0, line.size() - 1)) == input, "a framed line reads back");
}

void fuzz_ledger_line(std::string_view input) {
  Os os;
  const Directory unused(File(os, UniqueFd(), ""));
  for (const Engine engine : {Engine::kLog, Engine::kQueue}) {
    const auto effect = traits_of(engine).make_format(unused, "")->parse(input);
    if (!effect || !effect->data) continue;
    holds(*effect->data == kEmptyData || input.find(*effect->data) != std::string_view::npos,
          "data is part of the line");
    holds(effect->data->ends_with('}') || effect->data->ends_with(']'), "data is an object or an array");
  }
  if (const auto envelope = Envelope::parse(input, "data"))
    holds(accepts([&] { compact_json(envelope->data, Dialect::kLine); }), "data is JSON");
}

void fuzz_log_manifest(std::string_view input) {
  std::optional<LogManifest> manifest;
  if (!accepts([&] { manifest.emplace(std::string(input)); }) || !manifest) return;
  for (const LedgerFile& file : manifest->segments())
    holds(file.path.find('/') == std::string::npos, "segments stay inside");
  holds(manifest->rolled({}, manifest->next_number()).segments().size() == manifest->segments().size() + 1,
        "a roll adds one");
}

void fuzz_compact(std::string_view input) {
  std::string compact;
  if (!accepts([&] { compact = compact_json(input, Dialect::kNew); })) return;
  holds(compact_json(compact, Dialect::kLine) == compact, "the compact form is strict, and final");
}

void fuzz_json_tree(std::string_view input) {
  for (const Dialect dialect : {Dialect::kNew, Dialect::kStored, Dialect::kExported, Dialect::kLine}) {
    JsonVisitor nobody;
    const bool is_json = accepts([&] { walk_jsonc(input, dialect, nobody); });
    holds(accepts([&] { check_json_spans(input, dialect); }) == is_json,
          "the tree takes what the walk takes");
    const JsonTree start = JsonTree::up_to_error(input, dialect);
    for (const JsonValue value : start.root().values())
      holds(value.span().end <= input.size(), "what came before an error is inside the text");
  }
}

void fuzz_journal(std::string_view input) {
  accepts([&] { Journal::parse(input, "journal"); });
  IndexIntent intent;
  if (accepts([&] { intent = IndexIntent::parse(input); })) {
    holds(IndexIntent::parse(intent.text()).lists == intent.lists, "an intent reads back");
  }
}

void fuzz_id(std::string_view input) {
  if (const auto id = RecordId::from_file_name(input)) holds(id->file_name() == input, "an id reads back");
}

void fuzz_options(std::string_view input) {
  MountOptions options;
  if (accepts([&] { apply_mount_options(options, input); })) {
    holds(std::has_single_bit(options.filesystem.cache.shards), "shards are a power of two");
  }
}

void fuzz_import_row(std::string_view input) {
  ImportRow row;
  if (!accepts([&] { row = ImportRow::parse(input); })) return;
  holds(is_jsonc(row.data, Dialect::kNew) && without_white_space(row.data) == row.data,
        "a row's data is compact JSON");
  const RecordId id = RecordId::make({}, 0, 0);
  const std::array<std::string, 2> fields = {"a", "0"};
  std::vector<Datum> data;
  if (accepts([&] { data = read_data(record_line(id, row.data), id, fields); }))
    holds(std::is_lt(compare(data[0], data[1])) == std::is_gt(compare(data[1], data[0])),
          "the order is the same both ways");
}

void fuzz_view_name(std::string_view input) {
  accepts([&] { parse_moment(input.substr(0, input.find('\0'))); });  // No file name has one.
  accepts([&] { parse_operands(input, Operator::kIn); });
  accepts([&] { search_field(parse_text(input)); });
  const Datum text = Datum::of(std::string(input));
  if (const auto name = spell_value(text.value))
    holds(Condition{"f", Operator::kEq, parse_operands(*name, Operator::kEq)}.matches(text),
          "a listed value finds itself");
}

/// Three texts, with a | between them.
void fuzz_merge(std::string_view input) {
  const auto texts = split(input, '|');
  MergedJson merged;
  if (texts.size() != 3 || !accepts([&] {
        for (const std::string_view text : texts) std::ignore = JsonTree(text, Dialect::kStored);
      }))
    return;
  holds(accepts([&] { merged = merge_json(texts[0], texts[1], texts[2]); }), "whole texts merge");
  holds(accepts([&] { std::ignore = JsonTree(merged.text, Dialect::kStored); }), "a merge gives JSON");
  if (diff_json(texts[0], texts[2]).empty())
    holds(diff_json(merged.text, texts[1]).empty(), "without another change, the edit stands");
}

void fuzz_indent(std::string_view input) {
  const auto text = is_jsonc(input, Dialect::kNew) ? indented(input) : std::nullopt;
  if (!text) return;
  holds(is_jsonc(*text, Dialect::kNew) && diff_json(input, *text).empty(), "indenting changes no value");
  holds(same_but_for_white_space(input, *text), "indenting changes only white space");
  holds(indented(*text) == text, "what is indented stays as it is");
  if (!has_comments(input))
    holds(indented(without_white_space(input)) == text, "compacting changes only white space");
}

/// A record's data, a field's name and a new text of the field, with a | between them.
void fuzz_field(std::string_view input) {
  const auto parts = split(input, '|');
  const RecordId id = RecordId::parse(kFuzzId).value_or(RecordId());
  if (parts.size() != 3 || valid_utf8_size(parts[1]) < parts[1].size()) return;
  const std::string record = record_line(id, parts[0]);
  if (!accepts([&] { parse_record(record, id, Dialect::kNew, {}); })) return;
  const Presentation field = Presentation::of_field(std::string(parts[1]));
  const auto stored = std::make_shared<Content>(FileStat(), record);
  const auto saved = [&](std::string_view text) {
    return record_after({.bytes = std::string(text), .presentation = field}, stored).bytes.value_or("");
  };
  if (const auto text = field.text_of(record))
    holds(saved(to_plain_utf8(*text)) == record, "a field's own text changes nothing");
  holds(is_jsonc(RecordField(record, parts[1]).unset(), Dialect::kNew), "unsetting leaves JSON");
  std::string after;
  if (!accepts([&] { after = saved(parts[2]); }) || input.size() > kMostNesting) return;
  holds(field.text_of(after).has_value(), "a saved field is there");
}

void fuzz_scan(std::string_view input) {
  const RecordId id = RecordId::parse(kFuzzId).value_or(RecordId());
  CompactWriter quick;
  CompactWriter careful;
  const bool is_record = accepts([&] { walk_record_data(input, id, Dialect::kStored, careful); });
  holds(accepts([&] { RecordScanner().scan(input, id, quick); }) == is_record,
        "a scan takes what storh takes");
  holds(!is_record || quick.finish() == careful.finish(), "a scan reads what the judge reads");
}

/// A schema and a record's data, with a | between them.
void fuzz_schema(std::string_view input) {
  const std::size_t bar = std::min(input.find('|'), input.size());
  const std::string record = fmt::format(R"({{"data":{}}})", input.substr(std::min(bar + 1, input.size())));
  accepts([&] {
    const Schema schema{std::string(input.substr(0, bar))};
    holds(!schema.blank_data().empty(), "a schema has a blank record");
    const std::size_t violations = schema.violations(record).size();
    holds(schema.require_no_new_violation(record, record) == violations, "a record adds nothing to itself");
  });
  SchemaInference inference;
  if (accepts([&] { inference.add(record); }))
    holds(Schema(inference.schema()).violations(record).empty(), "a record satisfies its own schema");
}

void fuzz_rows(std::string_view input) {
  accepts([&] {
    RowSplitter rows(input.size() / 2);
    const auto visit = [&](TextPosition /*start*/, std::string_view row) {
      holds(input.find(row) != std::string_view::npos, "a row is a part of the text");
    };
    rows.add(input, visit);
    rows.finish(visit);
  });
  if (!is_jsonc(input, Dialect::kLine) || !is_jsonc(input, Dialect::kNew)) return;
  const JsonTree tree(input, Dialect::kNew, 1);
  if (!tree.root().is_array() || !std::ranges::all_of(tree.root().values(), &JsonValue::is_object)) return;
  std::vector<std::string> expected;
  for (const JsonValue element : tree.root().values()) expected.emplace_back(element.span().in(input));
  std::vector<std::string> found;
  RowSplitter(input.size()).add(input, [&](TextPosition /*start*/, std::string_view row) {
    found.emplace_back(row);
  });
  holds(found == expected, "the rows of an array are its elements");
}

HistoryEntry seed_entry() {
  const RecordId id = RecordId::parse(kFuzzId).value_or(RecordId());
  return {.engine = Engine::kQueue,
          .id = id,
          .before = RecordImage{R"({"data":{"a":1}})", "pending", {1, 2, 0640, {{{1, 6, 0}}}}},
          .after = RecordImage{R"({"data":{"a":"b"}})", "done"},
          .provenance = {std::make_shared<Operation>(Operation{.command = "sed"}), "c", {WallTime()}},
          .directories = {{0, 0, 0755}}};
}

void fuzz_history_entry(std::string_view input) {
  HistoryEntry entry;
  if (!accepts([&] { entry = decode_entry(input, "c"); })) return;
  const std::string again = encode_entry(entry);
  holds(encode_entry(decode_entry(again, "c")) == again, "an entry reads back");
  holds(diff_text(entry, Colour::kPlain).find('\x1b') == std::string::npos, "a diff cannot steer a terminal");
  std::ignore = json_text(diff_json_of(entry)) + json_text(change_json(entry)) +
                time_text(entry.provenance.operation->started);
  std::ignore = entry.shows_in(entry.before);
  std::vector<FieldPath> kept;
  accepts([&] { reversed(entry, entry.before, OnLaterChange::kForce, kept); });
}

/// Each piece between two | is a frame's type and payload, or else bytes as they are. No fuzzer would find
/// the checksums by itself.
void fuzz_history_chapter(std::string_view input) {
  Os os;
  const Chapter chapter =
      Chapter::start(File(os, UniqueFd(::memfd_create("chapter", MFD_CLOEXEC)), "chapter"), "c");
  std::string bytes;
  for (const std::string_view piece : split(input, '|')) {
    if (piece.find_first_of("CEVI") == 0) {
      chapter.add_frame(bytes, static_cast<FrameType>(piece.front()), piece.substr(1));
    } else {
      bytes += piece;
    }
  }
  chapter.file().write_at(input.starts_with(kHistoryTag.front()) ? 0 : chapter.header_size(), bytes);
  accepts([&] {
    const Chapter read(File(os, UniqueFd(::dup(chapter.file().fd())), "chapter"));
    ChapterContents contents;
    read.read_on(contents);
    holds(contents.commit_records_end <= contents.end && contents.end <= read.file().stat().size,
          "frames are in the file");
    for (const auto& places :
         {contents.confirmed, contents.doubtful, read.index().value_or(std::vector<EntryPlace>())}) {
      for (const EntryPlace& place : places) accepts([&] { std::ignore = read.entry_at(place); });
    }
  });
}

std::string seed_chapter() {
  std::string offset;
  pack(offset, kHistoryTag.size() + 8 + Chapter::kFrameHeaderSize + 1, 8);
  std::string index;
  EntryHead::of(seed_entry()).pack_into(index);
  index += offset;
  pack(index, Chapter::kFrameHeaderSize + index.size() + 8, 8);
  return 'E' + encode_entry(seed_entry()) + "|V" + offset + "|\xffSH|I" + index;
}

void fuzz_task_request(std::string_view input) {
  UpdateRequest request;
  if (!accepts([&] { request = unpacked<UpdateRequest>(input); })) return;
  const std::string bytes = packed(request);
  holds(packed(unpacked<UpdateRequest>(bytes)) == bytes, "a request reads back");
}

}  // namespace

std::vector<FuzzTarget> fuzz_targets() {
  const std::string id(kFuzzId);
  const std::string framed = frame_line("{}");
  return {
      {"record", fuzz_record,
       R"({"id":")" + id +
           R"(",/*é*/"data":{"a":-1.5e3,"b":"\ud83d\ude80é","c":null,"d":[1,{},true,],}} // x)"},
      {"encoding", fuzz_encoding, std::string("\xff\xfe{\0=\xd8\x80\xde}\0", 10)},
      {"description", fuzz_description,
       R"({"engine":"doc","indexes":[{"field":"a","unique":true,"range":false}]})"},
      {"manifest", fuzz_manifest, R"({"fields":[{"field":"a","unique":true},{"field":"b","range":true}]})"},
      {"id_list", fuzz_id_list, R"({"field":"a","key":"n","count":1,"value":null,"ids":[")" + id + "\"]}\n"},
      {"range_line", fuzz_range_line,
       R"({"key":"z-n","value":1.5,"count":1,"ids":[")" + id + R"("],"remove":[]})"},
      {"framed_line", fuzz_framed_line, framed.substr(0, framed.size() - 1)},
      {"ledger_line", fuzz_ledger_line,
       R"({"op":"enqueue","id":")" + id + R"(","data":[{}],"payload":{"a":1},"done":true,"ts":1})"},
      {"log_manifest", fuzz_log_manifest,
       R"({"nextSegment":3,"sealed":[{"file":"a","index":"b","compacted":true}],"active":{"file":"seg-2.ndjson"}})"},
      {"compact", fuzz_compact, R"({"a":{"0":1.5e3,"1":[]},"b":"\u2028","a":{},})"},
      {"json_tree", fuzz_json_tree,
       R"(/**/{"a":[1/**/2,-1e999/**/,{},],/* " */"\u0061":"/**/","b":null,} // x)"},
      {"journal", fuzz_journal, "update " + id + " eq/61/n.jsonc " + id},
      {"import_row", fuzz_import_row, R"({"id":")" + id + R"(","data":{"a":[1,{"b":"]"}],"0":[[]]}})"},
      {"view_name", fuzz_view_name, "2026-01-02T10:30:15.250+02:00"},
      {"merge", fuzz_merge,
       R"({"a":1,/*,*/"o":{"x":[],},}|{"o":{"x":{"y":1}} ,"a":1.0}|{"a":2,"a":3,"o":{}} //)"},
      {"indent", fuzz_indent, "// a\n{\"a\":[1.0,{},/*b*/[],],\n/*c*/\"d\" /*e*/:\"\\\"//\" // f\n,} /*g*/"},
      {"field", fuzz_field,
       "{\"a\":{\"b\":[1, /*c*/\"x\\r\"],\"b\":[2] // d\n},\"a.\":null}|a.b.1|[1] // e\n"},
      {"scan", fuzz_scan,
       R"({"id":")" + id + R"(","data":{"a":[-0,1e3,9223372036854775808],"a":"\ud83d\ude80é","b":{}}})"},
      {"schema", fuzz_schema,
       R"({"properties":{"a":{"items":{"$ref":"#"},"uniqueItems":true}},"anyOf":[{"type":["object"],"required":["a"]},)"
       R"({"pattern":"^\\u00e9+","enum":[1,{}],"multipleOf":2,"maxLength":1}]}|{"a":[1,"é",{"a":[]},1.0]})"},
      {"rows", fuzz_rows, "[{\"a\":[\n{}],\"b\":\"\\\"}\"},\r\n{}]"},
      {"history_entry", fuzz_history_entry, encode_entry(seed_entry())},
      {"history_chapter", fuzz_history_chapter, seed_chapter()},
      {"task_request", fuzz_task_request, packed(UpdateRequest{{{{"a", "a/b"}}}, {"a=1"}, {"b"}})},
      {"id", fuzz_id, id + ".jsonc"},
      {"options", fuzz_options, R"(ro,cache_size=1M,cache_shards=2,unlink_delay=0.5,fsname=a\,b)"},
  };
}

}  // namespace storhfs::test
