#include "capture/tenant_mask.h"

#include <arpa/inet.h>
#include <utf8.h>

#include <regex>

#include "capture/literals.h"
#include "mtbench/log/query_log.h"
#include "mtbench/sql/script.h"
#include "mtbench/sql/template.h"

namespace mtbench {
namespace {

using TokenKind = SqlToken::Kind;

constexpr std::string_view kNumberSigns = "0123456789+-., ";

std::string FromLatin1(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) utf8::unchecked::append(byte, std::back_inserter(text));
  return text;
}

}  // namespace

// Writes one statement anew, token by token, so that nothing stays that was not looked at.
class TenantMask::Rewriter {
 public:
  Rewriter(TenantMask& mask, std::string_view sql)
      : mask_(mask), values_(mask.values_), statement_(sql) {
    FindAliases();
  }

  std::string Write() {
    std::string sql;
    for (size_t at = 0; at < statement_.size(); ++at) {
      if (statement_[at].after_space && at > 0) sql += " " + HintBefore(at);
      sql += Masked(at);
    }
    return sql;
  }

 private:
  // A name in quotes that the schema does not have may be made from a customer's value, and any
  // other from the schema's name. The server's own tables and settings have further names.
  void FindAliases() {
    bool is_about_server = statement_[0].Is("SET");
    for (size_t at = 0; at < statement_.size(); ++at) {
      const std::string name = ToLower(statement_[at].Unquoted());
      if (statement_[at].kind == TokenKind::kWord) words_.insert(name);
      is_about_server = is_about_server || IsOpenToAll(name);
      names_json_ = names_json_ || name.starts_with("json_") || IsJsonPath(name);
    }
    for (size_t at = 0; at < statement_.size(); ++at) {
      const std::string name = ToLower(statement_[at].Unquoted());
      if (!IsName(at) || mask_.names_.contains(name) || name == mask_.new_name_) continue;
      const bool is_variable = statement_[at - 1].Is("@") && !statement_[at - 2].Is("@");
      const bool may_be_servers = is_about_server && IsPlainName(name) && !is_variable;
      const bool is_quoted = statement_[at].kind != TokenKind::kWord;
      if (!may_be_servers && (is_quoted || (Contains(name, "_") && HasWord(name, mask_.schema_))))
        aliases_.insert(name);
    }
  }

  // With ANSI_QUOTES, or after AS, a string is one too.
  bool IsName(size_t at) const {
    const SqlToken& token = statement_[at];
    if (token.kind != TokenKind::kString) return token.IsName() && !token.IsNumber();
    return statement_[at - 1].IsAny({"AS", ".", "@"}) || statement_[at + 1].Is(".");
  }

  // An optimizer hint stays if it has no words but its own and the statement's.
  std::string HintBefore(size_t at) const {
    const std::string_view gap(statement_[at - 1].text.end(), statement_[at].text.begin());
    const size_t start = gap.find("/*+");
    if (start == std::string_view::npos || !Trim(gap.substr(0, start)).empty()) return "";
    const std::string_view hint = gap.substr(start, gap.find("*/", start) + 2 - start);
    const bool is_plain =
        std::ranges::all_of(RunsOf(hint, "/*+(),@` \t\r\n"), [&](const std::string& word) {
          return IsHintWord(word) || words_.contains(ToLower(word)) ||
                 mask_.names_.contains(ToLower(word)) ||
                 (word.size() < 8 && ParseNumber<int>(word));
        });
    return is_plain ? std::string(hint) + " " : "";
  }

  std::string Masked(size_t at) {
    const SqlToken& token = statement_[at];
    const std::string name = token.Unquoted();
    const bool is_text = token.kind == TokenKind::kString;
    if (StandsForSchema(statement_, at) && (is_text || token.IsName())) {
      const std::string other = IsOpenToAll(name) ? name : values_.Words(name, Matching::kAllWords);
      const std::string& schema = name == mask_.schema_ ? mask_.new_name_ : other;
      return is_text ? QuoteValue(schema) : QuoteName(schema);
    }
    if (IsName(at) && !statement_[at + 1].Is("(") && aliases_.contains(ToLower(name)))
      return QuoteName(values_.Words(name, Matching::kAllWords));
    if (token.IsAny({"LIMIT", "OFFSET", "INTERVAL"})) counts_until_ = at + 3;
    if (is_text) return MaskedString(at);
    if (token.kind == TokenKind::kWord && (name.starts_with("0x") || name.starts_with("0b")))
      return name.substr(0, 2) + MaskedDigits(name.substr(2), name[1] == 'x', at);
    return token.IsNumber() && at > counts_until_ ? MaskedNumber(at) : std::string(token.text);
  }

  std::string MaskedNumber(size_t at) {
    const std::string_view number = statement_[at].text;
    const auto [column, is_direct] = targets_[at];
    const bool is_of_text = column != nullptr && column->kind == ColumnRule::Kind::kText;
    if (is_of_text && names_json_) return values_.Number(number);
    if (is_of_text && is_direct && statement_[at].kind == TokenKind::kWord)
      return values_.Value(number, column->MatchingFor(number));
    if (statement_[calls_[at]].Is("CHAR") && statement_[calls_[at] + 3].Is(","))
      return "120";  // An x.
    // One digit is a column's place or a switch, as in ORDER BY 2.
    const bool is_masked = column != nullptr && is_direct
                               ? column->kind == ColumnRule::Kind::kMaskedNumber
                               : may_hold_masked_ && number.size() > 1;
    return is_masked ? values_.Number(number) : std::string(number);
  }

  // Of a hexadecimal literal, or of one in bits.
  std::string MaskedDigits(const std::string& digits, bool is_hex, size_t at) {
    constexpr size_t kMostBits = 64;
    const auto [column, is_direct] = targets_[at];
    const bool is_of_text = column != nullptr && column->kind == ColumnRule::Kind::kText;
    if (!is_hex)
      return digits.size() <= kMostBits && !is_of_text ? digits : std::string(digits.size(), '0');
    const std::optional<std::string> bytes = FromHex(digits);
    if (!bytes) return values_.Words(digits, Matching::kAllWords);
    const bool is_number = column != nullptr && column->kind == ColumnRule::Kind::kNumber &&
                           8 * bytes->size() <= kMostBits;
    const bool is_shape =
        column != nullptr && is_direct && column->kind == ColumnRule::Kind::kGeometry;
    return is_number || is_shape ? digits : ToHex(values_.Value(*bytes, MatchingAt(at, *bytes)));
  }

  std::string MaskedString(size_t at) {
    const SqlToken& token = statement_[at];
    const std::string value = token.Unescaped();
    const bool is_prefixed = !token.after_space && statement_[at - 1].IsAny({"X", "B"});
    if (is_prefixed || (statement_[calls_[at]].Is("UNHEX") && FromHex(value)))
      return "'" + MaskedDigits(value, !statement_[at - 1].Is("B"), at) + "'";
    if (Stays(at, value)) return std::string(token.text);
    // A column of text takes such bytes only from a connection in an older character set.
    const ColumnRule* column = targets_[at].column;
    if (!IsUtf8(value) && column != nullptr && !column->is_binary &&
        !statement_[at - 1].text.starts_with('_'))
      return " _utf8mb4" + QuoteValue(MaskedText(at, FromLatin1(value)));
    const std::string masked = MaskedText(at, value);
    // With ANSI_QUOTES it would be a name.
    if (token.text[0] == '"' && QuoteValue(masked) == "'" + masked + "'" && !Contains(masked, "\""))
      return '"' + masked + '"';
    return (IsUtf8(masked) ? "" : " ") + QuoteValue(masked);
  }

  // So that it still equals the packed address in a row.
  std::optional<std::string> MaskedAddress(const std::string& address) {
    const int family = Contains(address, ":") ? AF_INET6 : AF_INET;
    std::string packed(family == AF_INET6 ? sizeof(in6_addr) : sizeof(in_addr), '\0');
    if (inet_pton(family, address.c_str(), packed.data()) != 1) return std::nullopt;
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(family, values_.Value(packed, Matching::kAllWords).data(), text.data(),
                     text.size());
  }

  // Whether it is no customer's text.
  bool Stays(size_t at, const std::string& value) const {
    if (IsSyntax(statement_, at, calls_[at])) return true;
    const ColumnRule* column = targets_[at].column;
    if (column == nullptr) return false;
    if (column->kind == ColumnRule::Kind::kDate) return IsMadeOf(value, "0123456789-+:./ TZ%");
    if (column->kind == ColumnRule::Kind::kMember) return values_.Keeps(ReplaceAll(value, "%", ""));
    return column->kind == ColumnRule::Kind::kNumber && IsMadeOf(value, kNumberSigns);
  }

  std::string MaskedText(size_t at, const std::string& value) {
    constexpr Matching kAll = Matching::kAllWords;
    const ColumnRule* column = targets_[at].column;
    const SqlToken& lead = LeadOf(statement_, at);
    if (column != nullptr && column->kind == ColumnRule::Kind::kMaskedNumber &&
        IsMadeOf(value, kNumberSigns))
      return values_.Number(value);
    if (statement_[calls_[at]].Is("INET6_ATON"))
      return MaskedAddress(value).value_or(values_.Value(value, kAll));
    if (lead.Is("IMMEDIATE") || (statement_[0].Is("PREPARE") && lead.Is("FROM")))
      return mask_.MaskStatement(value);
    if (lead.IsAny({"REGEXP", "RLIKE"}) ||
        ToLower(statement_[calls_[at]].text).starts_with("regexp_"))
      return MaskedExpression(value);
    if (lead.Is("LIKE") && values_.Keeps(ReplaceAll(value, "\\_", "_"))) return value;
    if ((lead.Is("LIKE") && Contains(value, "%")) || statement_[calls_[at]].Is("AGAINST") ||
        IsSoughtPart(statement_, at, calls_[at]))
      return values_.Words(value, kAll);
    if (IsJsonPath(value) &&
        (lead.Is(">") || Contains(ToLower(statement_[calls_[at]].text), "json")))
      return ChangeRuns(value, kPathSigns,
                        [&](std::string_view key) { return values_.Value(key, kAll); });
    return values_.Value(value, MatchingAt(at, value));
  }

  // A regular expression keeps its escapes, counts and ranges.
  std::string MaskedExpression(const std::string& pattern) {
    static const std::regex kOperator(
        R"(\\.|\{[0-9,]{1,7}\}|\[:[a-z]{4,6}:\]|a-[fz]|A-[FZ]|[01]-9)");
    std::string masked;
    const char* done = pattern.data();
    for (std::cregex_iterator next(done, done + pattern.size(), kOperator), end; next != end;
         ++next) {
      masked += values_.Words({done, (*next)[0].first}, Matching::kAllWords) + next->str();
      done = (*next)[0].second;
    }
    return masked + values_.Words({done, pattern.data() + pattern.size()}, Matching::kAllWords);
  }

  Matching MatchingAt(size_t at, std::string_view value) const {
    const ColumnRule* column = targets_[at].column;
    return (column != nullptr ? *column : ColumnRule{.holds_names = true}).MatchingFor(value);
  }

  TenantMask& mask_;
  ValueMask& values_;
  Statement statement_;
  std::vector<size_t> calls_ = EnclosingCalls(statement_);
  std::vector<ColumnRules::Target> targets_ = mask_.rules_.TargetsIn(statement_);
  bool may_hold_masked_ = mask_.rules_.MayHoldMaskedNumbers(statement_);
  std::set<std::string> words_;
  std::set<std::string> aliases_;
  bool names_json_ = false;
  size_t counts_until_ = 0;  // The numbers up to there belong to a LIMIT or the like.
};

void TenantMask::StudyStatement(std::string_view sql) try {
  constexpr size_t kLongestSought = 1000;
  const Statement statement(sql);
  NoteJoins(statement);
  const std::vector<size_t> calls = EnclosingCalls(statement);
  // What a statement writes is not looked for.
  const bool writes = statement[statement.VerbPlace()].IsAny({"INSERT", "REPLACE", "UPDATE"});
  for (size_t at = writes ? statement.Find(0, {"WHERE"}) : 0; at < statement.size(); ++at) {
    const SqlToken& token = statement[at];
    if (token.IsNumber()) values_.Seek(token.text);
    if (token.Is("LIKE") &&
        (statement[at + 1].text.starts_with("'%") || statement[at + 1].Is("CONCAT")))
      uses_.searched.insert(ToLower(statement[at - 1].Unquoted()));
    if (token.kind != TokenKind::kString || token.text.size() > kLongestSought) continue;
    if (IsSoughtPart(statement, at, calls[at])) {
      values_.SeekPattern("%" + token.Unescaped() + "%");
    } else if (LeadOf(statement, at).Is("LIKE") || statement[calls[at]].Is("AGAINST")) {
      values_.SeekPattern(token.Unescaped());
    } else {
      values_.Seek(token.Unescaped());
    }
  }
} catch (const UsageError&) {
  return;  // It gets a stand-in.
}

// The columns whose values are compared with each other, and not with a literal.
void TenantMask::NoteJoins(const Statement& statement) {
  const auto column_from = [&](size_t at) {
    while (statement[at + 1].Is(".")) at += 2;
    const bool is_column =
        statement[at].IsName() && !statement[at].IsNumber() && !statement[at].Is("NULL") &&
        statement[at + 1].kind != TokenKind::kString && !statement[at + 1].Is("(");
    return is_column ? ToLower(statement[at].Unquoted()) : "";
  };
  for (size_t at = 0; at < statement.size(); ++at) {
    size_t next = at;
    const bool is_pair = statement.Skip(next, {"="}) || statement.Skip(next, {"IN", "(", "SELECT"});
    if (!is_pair && !statement.Skip(next, {"GROUP", "BY"}) && !statement.Skip(next, {"DISTINCT"}) &&
        !statement.Skip(next, {"USING", "("}))
      continue;
    if (const std::string column = column_from(next); !column.empty()) {
      uses_.joined.insert(column);
      if (is_pair) uses_.joined.insert(column_from(at - 1));
    }
  }
}

void TenantMask::StudyDefinition(const Statement& statement) {
  NoteJoins(statement);
  for (size_t at = 0; at < statement.size(); ++at) {
    const SqlToken& token = statement[at];
    if (token.IsName()) names_.insert(ToLower(token.Unquoted()));
    if (token.kind == TokenKind::kQuotedName) values_.Keep(token.Unquoted());
    if (token.kind != TokenKind::kString) continue;
    const std::string value = token.Unescaped();
    values_.Keep(value);
    if (!IsJsonPath(value)) continue;
    for (const std::string& key : RunsOf(value, kPathSigns)) values_.Keep(key);
  }
}

void TenantMask::StudySchema(const std::vector<TableFacts>& tables, const Strings& definitions) {
  for (const std::string& sql : definitions) StudyDefinition(Statement(sql));
  for (const TableFacts& table : tables) {
    for (const TableFacts::Index& index : table.indexes) {
      for (const auto& [column, prefix] : index.columns) {
        if (index.is_unique && prefix > 0) values_.KeepApartWithin(prefix);
      }
    }
  }
  rules_ = ColumnRules(tables, uses_, named_);
  const auto passes_on = [&](const std::string& sql) {
    return rules_.NoteIfItPassesOn(Statement(sql));
  };
  while (std::ranges::any_of(definitions, passes_on)) {
  }
}

std::string TenantMask::MaskCell(const ColumnRule& column, std::string_view value) {
  if (column.kind == ColumnRule::Kind::kText)
    return values_.Value(value, column.MatchingFor(value));
  if (column.kind == ColumnRule::Kind::kMaskedNumber) return values_.Number(value);
  return column.kind == ColumnRule::Kind::kVector ? values_.Vector(value.size())
                                                  : std::string(value);
}

std::string TenantMask::MaskStatement(std::string_view sql) try {
  if (IsStandIn(sql)) return std::string(sql);
  const std::string code = WithoutIdleComments(Statement(sql), dialect_);
  const Statement statement(code);
  if (statement.size() == 0) return StandInFor(Omission::kBroken);
  if (statement[0].Is("USE")) return "USE " + new_name_;
  Mistakes unused;
  const auto fitted = Adapter({schema_}, ScriptUse::kTimed).Fit({.sql = code}, unused);
  if (!fitted) return StandInFor(Omission::kOutside);
  const std::string renamed = InSchema(*fitted, new_name_);
  return Rewriter(*this, renamed).Write();
} catch (const UsageError&) {
  return StandInFor(Omission::kBroken);
}

bool HasWord(std::string_view text, std::string_view word) {
  const auto is_border = [&](size_t at) {
    return at >= text.size() || text[at] == '_' || !IsWordByte(text[at]);
  };
  for (size_t at = 0; at < text.size(); ++at) {
    if (is_border(at - 1) && is_border(at + word.size()) &&
        EqualsIgnoreCase(text.substr(at, word.size()), word))
      return true;
  }
  return false;
}

std::string MaskDefinition(std::string_view sql) {
  const std::string bare = JoinTokens(TokenizeSql(sql));
  Statement statement(bare);
  size_t last_bound = 0;
  for (size_t at = 0; at < statement.size(); ++at) {
    const size_t text = at + (statement[at + 1].Is("=") ? 2 : 1);
    const bool is_of_table = statement[1].Is("TABLE");
    if (statement.IsKeyword(at, {"COMMENT"}) && statement[text].kind == TokenKind::kString &&
        (is_of_table || text == at + 1))
      statement.Replace(text, text + 1, "''");
    if (is_of_table && statement[at].Is("CHECK") && !statement[at + 2].Is("json_valid")) {
      const size_t end = statement.Find(at + 2, {")"});
      statement.Replace(at + 1, at + 2, "((");
      statement.Replace(end, end + 1, ") OR 1=1)");
    }
    if (is_of_table && statement[at].Is("LESS")) last_bound = at + 2;
  }
  for (size_t at = last_bound;
       last_bound > 0 && statement[at].IsAny({"(", ","}) && statement[last_bound].Is("(");) {
    const size_t first = at + 1;
    at = statement.Find(first, {",", ")"});
    statement.Replace(first, at, "MAXVALUE");
  }
  return InSchema(statement.AsTemplate(), "");
}

}  // namespace mtbench
