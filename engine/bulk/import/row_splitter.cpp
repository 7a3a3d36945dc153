#include "engine/bulk/import/row_splitter.h"

#include <fmt/format.h>
#include <utility>

#include "engine/bulk/limits.h"
#include "engine/json/encoding.h"
#include "engine/json/jsonc.h"

namespace storhfs {
namespace {

bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }
bool is_blank(char byte) { return std::string_view(" \t\r\n\v\f\x1a").find(byte) != std::string_view::npos; }

}  // namespace

bool RowSplitter::is_code(char byte) {
  if (scanner_.is_after_slash() && byte != '/' && byte != '*' && row_.empty())
    throw ContentError(position_, "expected // or /* here");
  return scanner_.is_code(byte);
}

void RowSplitter::take_between_rows(char byte) {
  const bool is_in_array = frame_ == Frame::kArray || frame_ == Frame::kArrayAfterRow;
  if (is_in_array && byte == ']') {
    frame_ = Frame::kAfterArray;
  } else if (frame_ == Frame::kArrayAfterRow) {
    if (byte != ',') throw ContentError(position_, "expected ',' or ']' after a row of the array");
    frame_ = Frame::kArray;
  } else if (byte == '[' && (frame_ == Frame::kUnknown || frame_ == Frame::kAfterArray)) {
    frame_ = Frame::kArray;
    array_start_ = position_;
  } else {
    row_ = byte;
    row_start_ = position_;
    depth_ = byte == '{' ? 1 : 0;
    last_code_ = byte;
  }
}

void RowSplitter::end_row(Visitor visit) {
  frame_ = frame_ == Frame::kArray ? Frame::kArrayAfterRow : Frame::kSequence;
  const std::string row = std::exchange(row_, {});
  visit(row_start_, std::string_view(row).substr(0, row.find_last_not_of(" \t\r\n\v\f\x1a") + 1));
}

// Outside an array, the rest of a row's last line belongs to the row, so that a mistake there refuses it.
void RowSplitter::take_in_row(char byte, bool in_code, Visitor visit) {
  const bool is_object = row_.front() == '{';
  const bool expects_value = last_code_ == ':' || last_code_ == ',' || last_code_ == '[';
  const bool starts_next =
      in_code && byte == '{' && is_object && (depth_ == 0 || (is_line_end(previous_) && !expects_value));
  const bool ends_line =
      is_line_end(byte) && (scanner_.is_in_string() || !is_object || (in_code && depth_ == 0));
  if (starts_next || ends_line || (!is_object && row_.size() == bulk_limits::kEnoughOfNoObject)) {
    end_row(visit);
    if (starts_next) take_between_rows(byte);
    return;
  }
  row_ += byte;
  if (row_ == kUtf8Mark) {  // Files that were joined with cat have a byte-order mark each.
    row_.clear();
    position_ = row_start_;
  }
  if (!in_code || is_blank(byte) || !is_object) return;
  last_code_ = byte;
  if (byte == '{' || byte == '[') ++depth_;
  if ((byte != '}' && byte != ']') || depth_ == 0) return;
  --depth_;
  if (depth_ == 0 && frame_ == Frame::kArray) end_row(visit);
}

void RowSplitter::advance(char byte) {
  if (is_line_end(byte)) {
    if (byte == '\r' || previous_ != '\r') ++position_.line;
    position_.column = 1;
  } else if ((static_cast<unsigned char>(byte) & 0xc0U) != 0x80U) {
    ++position_.column;
  }
  previous_ = byte;
}

void RowSplitter::add(std::string_view text, Visitor visit) {
  for (const char byte : text) {
    const bool in_code = is_code(byte);
    if (!row_.empty()) {
      take_in_row(byte, in_code, visit);
    } else if (in_code && !is_blank(byte)) {
      take_between_rows(byte);
    }
    advance(byte);
    if (row_.size() <= most_bytes_) continue;
    // A missing bracket makes a row run on, and is then the thing to report.
    try {
      check_jsonc(row_, Dialect::kNew);
    } catch (const ContentError& error) {
      if (!error.unfinished()) throw error.at(error.position().after(row_start_));
    }
    throw ContentError(row_start_, fmt::format("the row is longer than the limit of {} bytes", most_bytes_));
  }
}

void RowSplitter::finish(Visitor visit) {
  if (!row_.empty()) end_row(visit);
  if (frame_ == Frame::kArray || frame_ == Frame::kArrayAfterRow)
    throw ContentError(position_, fmt::format("the file ends before the '[' at {}:{} is closed",
                                              array_start_.line, array_start_.column));
  if (scanner_.is_in_block_comment()) throw ContentError(position_, "the file ends inside a comment");
}

}  // namespace storhfs
