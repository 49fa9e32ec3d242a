// What can be done with the columns that no key and no condition binds.

#include "mtbench/sql/template.h"
#include "tenant/introspection.h"

namespace mtbench {
namespace {

bool IsInteger(const ColumnType& type) {
  return type.family() == ColumnType::Family::kWhole && type.name.ends_with("int");
}

bool IsInKey(const TableModel& model, size_t place) {
  return std::ranges::any_of(model.keys, [&](const auto& key) { return Includes(key, place); });
}

// Whether nothing but a unique key could object to one of its type's values.
bool IsUnconditioned(const TableFacts& facts, const TableModel& model, size_t place) {
  const Column& column = model.columns[place];
  const auto refers = [&](const ForeignKey& key) { return Includes(key.columns, place); };
  const auto is_made_of_it = [&](const std::string& formula) {
    return !formula.empty() && Includes(ColumnsNamedIn(formula, model), place);
  };
  return !column.is_left_out && !column.is_counter && !column.is_conditioned &&
         std::ranges::none_of(model.foreign_keys, refers) &&
         std::ranges::none_of(facts.formulas, is_made_of_it);
}

bool IsFree(const TableFacts& facts, const TableModel& model, size_t place) {
  return IsUnconditioned(facts, model, place) && !IsInKey(model, place);
}

// A CHAR is as long as it says. Other types are chosen with room to spare.
uint64_t LongestText(const ColumnType& type) {
  constexpr uint64_t kLongest = 600;
  if (type.name == "char") return type.length;
  return type.name == "binary" ? 0 : std::min(type.length / 3, kLongest);
}

// The token as a value of the column, if it is one that needs no escapes.
std::optional<std::string> AsValue(const SqlToken& token, const ColumnType& type,
                                   const Values& values) {
  const std::string text = token.Unquoted();
  const bool is_string = token.kind == SqlToken::Kind::kString;
  if (text.empty() || text.find_first_of("'\\") != std::string::npos || Printable(text) != text)
    return std::nullopt;
  if (IsInteger(type)) {
    const std::optional<uint64_t> number = ParseNumber<uint64_t>(text);
    return number && *number <= values.count ? std::optional(text) : std::nullopt;
  }
  const bool fits = type.name == "enum" ? Includes(values.choices, QuoteText(text))
                                        : type.family() == ColumnType::Family::kText &&
                                              type.name != "binary" && text.size() <= type.length;
  return is_string && fits ? std::optional(QuoteText(text)) : std::nullopt;
}

void AddNamed(const SqlToken& token, const ColumnType& type, Values& values) {
  constexpr size_t kMostNamed = 100;
  const std::optional<std::string> literal = AsValue(token, type, values);
  if (literal && values.named.size() < std::min<uint64_t>(kMostNamed, values.count) &&
      !Includes(values.named, ToLower(*literal), ToLower))
    values.named.push_back(*literal);
}

// Calls `visit` with the column and each literal of `a = 1` and `a IN (1, 2)`.
void ForEachComparison(const Statement& statement,
                       const std::function<void(const std::string&, const SqlToken&)>& visit) {
  for (size_t at = statement.Find(0, {"FROM", "WHERE"}); at < statement.size(); ++at) {
    if (!statement[at].IsName()) continue;
    if (statement[at + 1].Is("=")) visit(statement[at].Unquoted(), statement[at + 2]);
    if (!statement[at + 1].Is("IN")) continue;
    for (size_t item = at + 3; statement[item - 1].IsAny({"(", ","}); item += 2)
      visit(statement[at].Unquoted(), statement[item]);
  }
}

}  // namespace

void MakeValuesLifelike(const TableFacts& facts, TableModel& model) {
  const Statement table(facts.definition);
  size_t end = Subject::Of(table).value().name_end;
  for (size_t place = 0; place < model.columns.size(); ++place) {
    const size_t first = end + 1;
    end = table.Find(first, {",", ")"});
    if (!IsFree(facts, model, place)) continue;
    Values& values = model.columns[place].values;
    const ColumnType& type = facts.types[place];
    if (type.family() == ColumnType::Family::kText) values.longest = LongestText(type);
    const size_t preset = table.Find(first, {"DEFAULT"}) + 1;
    if (preset < end && table[first].Unquoted() == model.columns[place].name)
      AddNamed(table[preset], type, values);
  }
}

void AddLiterals(const WorkloadFile& workload, const TableFacts& facts, TableModel& model) {
  for (const WorkloadTransaction& transaction : workload.transactions) {
    for (const WorkloadStatement& each : transaction.statements) {
      const std::string sql =
          InSchema(Join(Map(each.parts, &WorkloadStatement::Part::sql), "?"), "own");
      const Statement statement(sql);
      bool names_table = false;
      for (size_t at = 0; at < statement.size(); ++at)
        names_table |= statement[at].IsName() && statement[at].Unquoted() == model.name;
      if (!names_table) continue;
      ForEachComparison(statement, [&](const std::string& column, const SqlToken& literal) {
        const size_t place = facts.PlaceOf(column);
        if (place == model.columns.size() || !IsUnconditioned(facts, model, place)) return;
        // In a key, a number or a member would take the place of one that another row has.
        Values& values = model.columns[place].values;
        if (!IsInKey(model, place) || values.letters > 3)
          AddNamed(literal, facts.types[place], values);
      });
    }
  }
}

std::string ChooseReversible(Connection& session, const TableFacts& facts,
                             const TableModel& model) {
  if (!Contains(facts.definition, "ENGINE=InnoDB") || Contains(facts.definition, " VERSIONING"))
    return "";
  Strings changes;
  Strings shares;     // Of rows that each would change. It leaves NULL and 'a' as they are.
  std::string times;  // Those that are not set would follow the clock.
  for (size_t place = 0; place < model.columns.size(); ++place) {
    const ColumnType& type = facts.types[place];
    const std::string name = QuoteName(model.columns[place].name);
    if (IsOneOf(type.name, {"timestamp", "datetime"}) && !model.columns[place].is_left_out)
      times += fmt::format(", {0}={0}", name);
    const bool is_text = type.name == "varchar" || type.name.ends_with("text");
    if (!IsFree(facts, model, place) || !(is_text || IsInteger(type))) continue;
    const std::string other_number = type.is_unsigned() ? name + "^1" : "-1-" + name;
    const std::string other = is_text ? "REVERSE(" + name + ")" : other_number;
    changes.push_back(fmt::format("{}={}", name, other));
    shares.push_back(fmt::format("ROUND(100 * AVG(NOT ({} <=> {})))", name, other));
  }
  if (changes.empty()) return "";
  const Strings columns =
      Map(model.columns, [](const Column& each) { return QuoteName(each.name); });
  const std::vector<uint64_t> percents =
      Map(session
              .Rows(fmt::format("SELECT {} FROM (SELECT {} FROM {} LIMIT 100) sample",
                                Join(shares, ","), Join(columns, ","), QuoteName(facts.name)))
              .at(0),
          NumberIn);
  const auto best = std::ranges::max_element(percents);
  return *best >= 90 ? changes[best - percents.begin()] + times : "";
}

}  // namespace mtbench
