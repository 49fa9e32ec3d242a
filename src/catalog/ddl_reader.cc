#include "mtbench/catalog/ddl_reader.h"

#include <algorithm>
#include <span>

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"
#include "mtbench/sql/template.h"
#include "mtbench/sql/tokens.h"

namespace mtbench {
namespace {

using Tokens = std::vector<SqlToken>;
using Span = std::span<const SqlToken>;

constexpr int kMaxNesting = 64;

bool StartsWith(Span tokens, std::initializer_list<std::string_view> words) {
  return tokens.size() >= words.size() &&
         std::equal(words.begin(), words.end(), tokens.begin(),
                    [](std::string_view word, const SqlToken& token) { return token.Is(word); });
}

bool StartsWithAny(Span tokens, std::initializer_list<std::string_view> words) {
  return !tokens.empty() && tokens[0].IsAny(words);
}

bool Skip(Span& tokens, std::initializer_list<std::string_view> words) {
  if (!StartsWith(tokens, words)) return false;
  tokens = tokens.subspan(words.size());
  return true;
}

std::string_view Unquoted(const SqlToken& token) {
  return token.kind == SqlToken::Kind::kWord ? token.text
                                             : token.text.substr(1, token.text.size() - 2);
}

// Takes `name` or `schema.name`, and gives the name.
std::optional<std::string_view> TakeTableName(Span& tokens) {
  if (!tokens.empty() && StartsWith(tokens.subspan(1), {"."})) tokens = tokens.subspan(2);
  if (tokens.empty() || !tokens[0].IsName()) return std::nullopt;
  const std::string_view name = Unquoted(tokens[0]);
  tokens = tokens.subspan(1);
  return name;
}

// Takes a list in parentheses, and gives its items.
std::vector<Span> TakeList(Span& tokens) {
  std::vector<Span> items;
  int depth = 0;
  for (size_t i = 0, first = 1; i < tokens.size(); ++i) {
    depth += (tokens[i].Is("(") ? 1 : 0) - (tokens[i].Is(")") ? 1 : 0);
    if (depth > kMaxNesting) throw UsageError("parentheses nest deeper than {}", kMaxNesting);
    if (depth == 0 || (depth == 1 && tokens[i].Is(","))) {
      items.push_back(tokens.subspan(first, i - first));
      first = i + 1;
    }
    if (depth == 0) {
      tokens = tokens.subspan(i + 1);
      return items;
    }
  }
  throw UsageError("a parenthesis is never closed; is the statement cut off?");
}

struct Statement {
  std::string_view table;
  Span rest;  // From the column list to the end of the text.
};

Statement FindOnlyStatement(Span tokens) {
  std::vector<Statement> found;
  for (size_t i = 0; i < tokens.size(); ++i) {
    Span rest = tokens.subspan(i);
    if (!Skip(rest, {"CREATE", "TABLE"}) && !Skip(rest, {"CREATE", "OR", "REPLACE", "TABLE"}))
      continue;
    Skip(rest, {"IF", "NOT", "EXISTS"});
    const auto name = TakeTableName(rest);
    if (name && StartsWith(rest, {"("})) found.push_back({*name, rest});
  }
  if (found.size() != 1) {
    throw UsageError(
        "it must hold one CREATE TABLE with a list of columns, and holds {}; "
        "`mysqldump --no-data SCHEMA TABLE` writes such a file",
        found.size());
  }
  return found[0];
}

// Turns one statement into a UserTable.
class Rewriter {
 public:
  explicit Rewriter(std::string_view table) : table_(table) {}

  UserTable Rewrite(Span tokens) {
    result_.shape = {.name = std::string(kCustomShape), .columns = "", .has_primary_key = false};
    RefuseOutsideData(tokens.subspan(1, 1));
    std::vector<std::string> definitions;
    for (const Span definition : TakeList(tokens)) {
      if (auto kept = RewriteDefinition(definition)) definitions.push_back(*kept);
    }
    result_.shape.columns = "(" + Join(definitions, ", ") + ")";
    result_.shape.options = EscapeTemplate(JoinTokens(RewriteOptions(tokens)));
    result_.shape.trees *= result_.shape.partitions;
    return result_;
  }

 private:
  static void RefuseOutsideData(Span tokens) {
    if (StartsWithAny(tokens, {"SELECT", "LIKE", "UNION", "CONNECTION", "DIRECTORY", "TABLE"})) {
      throw UsageError("{} would reach data outside the catalog; take it out", tokens[0].text);
    }
  }

  // A column, index or constraint.
  std::optional<std::string> RewriteDefinition(Span tokens) {
    // Constraint names must be unique in a schema, so the server gets to choose them.
    if (Skip(tokens, {"CONSTRAINT"}) && !tokens.empty() &&
        !StartsWithAny(tokens, {"PRIMARY", "UNIQUE", "FOREIGN", "CHECK"})) {
      tokens = tokens.subspan(1);
    }
    // InnoDB keeps a full-text index in eleven tables of its own.
    if (StartsWith(tokens, {"FULLTEXT"})) result_.shape.trees += 11;
    if (StartsWithAny(tokens, {"KEY", "INDEX", "FULLTEXT", "SPATIAL", "FOREIGN"}))
      ++result_.shape.trees;

    for (size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i].Is("PRIMARY")) result_.shape.has_primary_key = true;
      if (tokens[i].Is("UNIQUE")) ++result_.shape.trees;
      if (tokens[i].Is("REFERENCES"))
        return RewriteReference(tokens.first(i), tokens.subspan(i + 1));
    }
    return AsTemplate(tokens);
  }

  std::optional<std::string> RewriteReference(Span before, Span after) {
    const std::string_view parent = TakeTableName(after).value_or("");
    if (parent == table_) {
      // A name after FOREIGN KEY would name the constraint too.
      const auto columns =
          std::find_if(before.begin(), before.end(), [](auto& t) { return t.Is("("); });
      const std::string head = StartsWith(before, {"FOREIGN"})
                                   ? "FOREIGN KEY " + AsTemplate({columns, before.end()})
                                   : AsTemplate(before);
      return head + " REFERENCES {schema}.{table} " + AsTemplate(after);
    }
    result_.warnings.push_back(fmt::format(
        "the foreign key to {} is left out, because that table is not in the catalog", parent));
    if (StartsWith(before, {"FOREIGN"})) return std::nullopt;
    return AsTemplate(before);
  }

  // The statement ends at a semicolon, or where the mysql client's decoration begins.
  static bool AtEnd(Span tokens) {
    return tokens.empty() || StartsWithAny(tokens, {";", "|", "\\"}) ||
           StartsWith(tokens, {"1", "row"});
  }

  Tokens RewriteOptions(Span tokens) {
    Tokens kept;
    int depth = 0;
    int open_marks = 0;
    uint64_t listed_partitions = 0;
    uint64_t hashed_partitions = 1;
    while (!AtEnd(tokens)) {
      RefuseOutsideData(tokens);
      if (StartsWith(tokens, {"STORAGE", "ENGINE"})) tokens = tokens.subspan(1);
      if (StartsWithAny(tokens, {"ENGINE", "TABLESPACE", "AUTO_INCREMENT"})) {
        TakeOwnOption(tokens);
        // Within the list of partitions, a comma belongs to the list.
        if (depth == 0) Skip(tokens, {","});
        continue;
      }
      if (tokens[0].kind == SqlToken::Kind::kVersionMark) open_marks += tokens[0].Is("*/") ? -1 : 1;
      if (open_marks < 0) break;
      depth += static_cast<int>(tokens[0].Is("(")) - static_cast<int>(tokens[0].Is(")"));
      if (tokens[0].Is("PARTITION") && !StartsWith(tokens.subspan(1), {"BY"})) ++listed_partitions;
      if (StartsWithAny(tokens, {"PARTITIONS", "SUBPARTITIONS"}) && tokens.size() > 1) {
        hashed_partitions *= ParseNumber<uint16_t>(tokens[1].text).value_or(1);
      }
      kept.push_back(tokens[0]);
      tokens = tokens.subspan(1);
    }
    constexpr uint64_t kMostPartitions = 8192;
    result_.shape.partitions = std::clamp<uint64_t>(
        std::max<uint64_t>(listed_partitions, 1) * hashed_partitions, 1, kMostPartitions);
    return kept;
  }

  // Drops an option that mtbench sets itself, with its value.
  void TakeOwnOption(Span& tokens) {
    const SqlToken& option = tokens[0];
    tokens = tokens.subspan(1);
    Skip(tokens, {"="});
    if (AtEnd(tokens) || tokens[0].kind == SqlToken::Kind::kSymbol) {
      throw UsageError("{} lacks its value", option.text);
    }
    if (option.Is("ENGINE") && !result_.engine) result_.engine = Unquoted(tokens[0]);
    tokens = tokens.subspan(1);
  }

  static std::string AsTemplate(Span tokens) {
    return EscapeTemplate(JoinTokens({tokens.begin(), tokens.end()}));
  }

  std::string_view table_;
  UserTable result_;
};

// `mysql --batch` prints the statement on one line, with its line ends and backslashes escaped.
std::string UndoBatchEscapes(std::string_view text) {
  if (!Contains(text, "\tCREATE TABLE") || !Contains(text, "(\\n")) return std::string(text);
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '\\' && i + 1 < text.size();
    const char c = text[escaped ? ++i : i];
    plain += escaped && (c == 'n' || c == 't') ? ' ' : c;
  }
  return plain;
}

}  // namespace

UserTable ReadCreateTable(std::string_view text) {
  const std::string sql = UndoBatchEscapes(text);
  const Tokens tokens = TokenizeSql(sql);
  const Statement statement = FindOnlyStatement(tokens);
  if (statement.rest.size() < 3) throw UsageError("the statement is cut off after its name");
  return Rewriter(statement.table).Rewrite(statement.rest);
}

}  // namespace mtbench
