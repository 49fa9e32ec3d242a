#include "mtbench/sql/fingerprint.h"

#include <bitset>

#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

// Every statement of a query log goes through here, so this makes no tokens.

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool EndsWithWord(std::string_view text, std::string_view word) {
  return text.ends_with(word) &&
         (text.size() == word.size() || !IsWordByte(text[text.size() - word.size() - 1]));
}

class FingerprintWriter {
 public:
  // Wherever the `hidden` schema qualifies a name, it is left out.
  FingerprintWriter(std::string_view sql, std::string_view hidden, Fingerprint& fingerprint)
      : rest_(sql), hidden_(hidden), made_(fingerprint), text_(fingerprint.text) {}

  void Write() && {
    text_.clear();
    while (!rest_.empty() && made_.is_well_quoted) TakeNext();
    text_.resize(text_.find_last_not_of("; ") + 1);
  }

 private:
  char At(size_t at) const { return at < rest_.size() ? rest_[at] : '\0'; }

  std::string_view Take(size_t length) {
    if (length == kOpenEnded) made_.is_well_quoted = false;
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  size_t EndOfWord(size_t at) const {
    while (at < rest_.size() && IsWordByte(rest_[at])) ++at;
    return at;
  }

  void TakeNext() {
    const char first = rest_[0];
    if (IsDigit(first) || StartsSignedNumber()) return TakeNumber();
    if (IsWordByte(first)) return TakeWord();
    if (first == '\'' || first == '"') return TakeString();
    if (first == '`') return TakeName(QuotedLength(rest_));
    if (const size_t gap = first == ' ' ? 1 : GapLength(rest_)) {
      Take(gap);
      if (!text_.empty() && text_.back() != ' ') text_ += ' ';
      return;
    }
    TakeSymbol(Take(1)[0]);
  }

  bool StartsSignedNumber() const {
    if (!IsDigit(At(1)) || !Contains("+-.", rest_.substr(0, 1))) return false;
    const size_t last = text_.find_last_not_of(' ');
    return last == std::string::npos || Contains("=<>(,", std::string_view(text_).substr(last, 1));
  }

  void TakeNumber() {
    size_t end = EndOfWord(1);
    if (At(end) == '.') end = EndOfWord(end + 1);
    const bool has_exponent = rest_[end - 1] == 'e' || rest_[end - 1] == 'E';
    if (has_exponent && (At(end) == '-' || At(end) == '+')) end = EndOfWord(end + 1);
    Take(end);
    PutLiteral();
  }

  void TakeString() {
    Take(QuotedLength(rest_));
    // After a stray quote, each later one seems to close what it opens, right before its value.
    const std::string_view clinging = rest_.substr(0, EndOfWord(0));
    if (!clinging.empty() && !IsOneOf(clinging, {"AND", "OR", "WHERE", "ORDER", "GROUP", "LIMIT",
                                                 "AS", "FROM", "THEN", "ELSE", "END", "WHEN"}))
      made_.is_well_quoted = false;
    PutLiteral();
  }

  void PutLiteral() {
    for (const std::string_view start : {"limit ?, ", "limit ?,", "limit ? offset "}) {
      if (text_.ends_with(start)) text_.resize(text_.size() - start.size() + start.find('?'));
    }
    text_ += '?';
    expects_table_ = false;
  }

  void TakeWord() {
    const size_t length = EndOfWord(0);
    const bool introduces_string = At(length) == '\'' && (length == 1 || rest_[0] == '_');
    if (introduces_string) {
      Take(length);
      return;
    }
    if (expects_table_ &&
        IsOneOf(rest_.substr(0, length), {"INTO", "IGNORE", "LOW_PRIORITY", "DELAYED"})) {
      text_ += ToLower(Take(length));
      return;
    }
    const size_t start = text_.size();
    const size_t list = list_;
    TakeName(length);
    const std::string_view word = std::string_view(text_).substr(start);
    const bool is_null =
        word == "null" && !text_.ends_with("is null") && !text_.ends_with("not null");
    if (is_null || word == "true" || word == "false") {
      text_.resize(start);
      PutLiteral();
      list_ = list;
    } else if (!word.empty() && (start == 0 || text_[start - 1] != '.')) {
      NoteKeyword(word, start == 0);
    }
  }

  void TakeName(size_t length) {
    const std::string_view name = Take(length);
    const bool is_quoted = name[0] == '`';
    const bool is_first_table = expects_table_ && !std::exchange(has_seen_table_, true);
    if (At(0) == '.' && !text_.ends_with('.')) {
      const std::string_view bare = is_quoted ? name.substr(1, name.size() - 2) : name;
      if (is_first_table) made_.schema = bare;
      if (!hidden_.empty() && bare == hidden_) {
        Take(1);
        return;
      }
    }
    const size_t start = text_.size();
    text_ += name;
    for (size_t at = start; !is_quoted && at < text_.size(); ++at) {
      if (text_[at] >= 'A' && text_[at] <= 'Z') text_[at] += 'a' - 'A';
    }
    expects_table_ = false;
    list_ = kNoList;
  }

  void NoteKeyword(std::string_view word, bool is_first) {
    const size_t level = depth_ % has_select_.size();
    if (word == "select") has_select_.set(level);
    // Some functions have a FROM too.
    expects_table_ = word == "from"
                         ? depth_ == 0 || has_select_[level]
                         : word == "join" || word == "into" ||
                               (is_first && IsOneOf(word, {"update", "call", "insert", "replace"}));
    made_.names_table = made_.names_table || expects_table_;
  }

  void TakeSymbol(char symbol) {
    expects_table_ = false;
    if (symbol == ')') return CloseParenthesis();
    if (symbol == '(') {
      has_select_.reset(++depth_ % has_select_.size());
      list_ = text_.size();
    } else if (symbol != ',' && symbol != '?') {
      list_ = kNoList;
    }
    text_ += symbol;
  }

  void CloseParenthesis() {
    if (depth_ > 0) --depth_;
    text_ += ')';
    const size_t list = std::exchange(list_, kNoList);
    if (list == kNoList || list == 0) return;
    const std::string_view before(text_.data(), text_.find_last_not_of(", ", list - 1) + 1);
    if (before.ends_with("(?+)")) {
      text_.resize(before.size());
    } else if (EndsWithWord(before, "in") || EndsWithWord(before, "values") ||
               EndsWithWord(before, "value")) {
      text_.resize(before.size());
      text_ += " (?+)";
    }
  }

  static constexpr size_t kNoList = std::string::npos;

  std::string_view rest_;
  std::string_view hidden_;
  Fingerprint& made_;
  std::string& text_;
  size_t list_ = kNoList;  // Where the parenthesis is after which there have been only literals.
  size_t depth_ = 0;
  std::bitset<64> has_select_;  // By the depth of parentheses.
  bool expects_table_ = false;
  bool has_seen_table_ = false;
};

}  // namespace

void Fingerprint::Assign(std::string_view sql) {
  schema.clear();
  names_table = false;
  is_well_quoted = true;
  FingerprintWriter(sql, "", *this).Write();
  if (!is_well_quoted) {
    text.erase(std::ranges::find_if_not(text, IsWordByte), text.end());
  } else if (!schema.empty() && !IsSystemSchema(schema)) {
    FingerprintWriter(sql, schema, *this).Write();
  }
  // These names differ from tenant to tenant, or are made up anew each time.
  for (const std::string_view start : {"use", "savepoint", "release savepoint", "rollback to"}) {
    if (text.starts_with(start) && text.size() > start.size() && !IsWordByte(text[start.size()]))
      text.replace(start.size(), std::string::npos, " ?");
  }
}

bool IsSystemSchema(std::string_view schema) {
  return IsOneOf(schema, {"information_schema", "performance_schema", "mysql", "sys"});
}

}  // namespace mtbench
