#include "tenant/true_literals.h"

#include <algorithm>

#include "mtbench/sql/statement.h"
#include "mtbench/sql/template.h"

namespace mtbench {
namespace {

// A literal in a definition, and what makes the server store it.
struct Literal {
  size_t token;
  std::string value;
};

// Of the column whose definition has the tokens from `first` up to `end`.
std::vector<Literal> LiteralsOf(const Statement& table, size_t first, size_t end) {
  std::vector<Literal> literals;
  const SqlToken& type = table[first + 1];
  for (size_t at = first + 3;
       type.IsAny({"enum", "set"}) && table[at].kind == SqlToken::Kind::kString; at += 2) {
    const uint64_t member = literals.size();
    literals.push_back({at, std::to_string(type.Is("set") ? uint64_t{1} << member : member + 1)});
    if (table[at + 1].Is(")")) break;
  }
  const size_t preset = table.Find(first, {"DEFAULT"}) + 1;
  if (preset < end && table[preset].kind == SqlToken::Kind::kString)
    literals.push_back({preset, "DEFAULT"});
  std::erase_if(literals, [&](const Literal& literal) {
    const std::string_view text = table[literal.token].text;
    return !Contains(text, "?") && Printable(text) == text;
  });
  return literals;
}

void Restore(Connection& session, const std::vector<Literal>& literals, size_t place,
             TableFacts& facts, Statement& table) {
  const std::string column = QuoteName(facts.columns[place].name);
  session.Execute(fmt::format(
      "CREATE TABLE mtbench_literals (mtbench_token INT PRIMARY KEY) SELECT {} FROM {} LIMIT 0",
      column, QuoteName(facts.name)));
  for (const auto& [token, value] : literals) {
    session.Execute(fmt::format("INSERT INTO mtbench_literals SET mtbench_token={}, {}={}", token,
                                column, value));
    const std::string read = fmt::format("SELECT {} FROM mtbench_literals WHERE mtbench_token={}",
                                         facts.types[place].LiteralOf(column), token);
    table.Replace(token, token + 1, EscapeTemplate(session.Value(read).value()));
  }
  session.Execute("DROP TABLE mtbench_literals");
}

}  // namespace

TableFacts WithTrueLiterals(Connection& session, TableFacts facts) {
  Statement table(facts.definition);
  size_t end = Subject::Of(table).value().name_end;
  for (size_t place = 0; place < facts.columns.size(); ++place) {
    const size_t first = end + 1;
    end = table.Find(first, {",", ")"});
    const std::vector<Literal> literals = LiteralsOf(table, first, end);
    if (literals.empty() || table[first].Unquoted() != facts.columns[place].name) continue;
    Restore(session, literals, place, facts, table);
    if (table[first + 1].IsAny({"enum", "set"}))
      facts.types[place].complete =
          InSchema(table.AsTemplate(first + 1, table.Find(first + 3, {")"}) + 1), "");
  }
  facts.definition = InSchema(table.AsTemplate(), "");
  return facts;
}

}  // namespace mtbench
