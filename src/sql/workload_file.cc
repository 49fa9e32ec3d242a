#include "mtbench/sql/script.h"
#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

// Stands for {table} while a statement is checked.
constexpr std::string_view kTableMark = "mtbench_chosen_table";

// A workload file with its own notation taken out.
struct MarkedWorkload {
  // Plain SQL with the file's lines. A value is ? and the place of its draw in its transaction.
  std::string sql;
  WorkloadFile file;  // Without statements. Its first transaction is what precedes any name line.
};

constexpr std::string_view kPlaceholders = "{key:TABLE}, {int:A:B}, {text:N}, {unique}";
constexpr size_t kLongestShown = 60;

// What precedes the first `separator`, and what follows it.
std::pair<std::string_view, std::string_view> Halves(std::string_view text, char separator) {
  const size_t at = std::min(text.find(separator), text.size());
  return {Trim(text.substr(0, at)), Trim(text.substr(std::min(at + 1, text.size())))};
}

Draw ReadIntegerDraw(std::string_view bounds) {
  constexpr int64_t kLargest = 1'000'000'000'000'000'000;
  const auto least = ParseNumber<int64_t>(Halves(bounds, ':').first);
  const auto most = ParseNumber<int64_t>(Halves(bounds, ':').second);
  if (!least || !most || *least > *most || *least < -kLargest || *most > kLargest)
    throw UsageError("{{int:A:B}} takes whole numbers of up to 18 digits, with A not above B");
  return {.kind = Draw::Kind::kInteger, .least = *least, .most = *most};
}

Draw ReadTextDraw(std::string_view length) {
  const auto letters = ParseNumber<uint16_t>(length);
  if (!letters) throw UsageError("{{text:N}} takes a length of up to {}", UINT16_MAX);
  return {.kind = Draw::Kind::kText, .most = *letters};
}

Draw ReadKeyDraw(std::string_view table) {
  if (table.empty()) throw UsageError("{{key:TABLE}} lacks its table");
  const bool is_quoted = table.starts_with('`') && QuotedLength(table) == table.size();
  const SqlToken name{is_quoted ? SqlToken::Kind::kQuotedName : SqlToken::Kind::kWord, table,
                      false};
  return {.kind = Draw::Kind::kKey, .table = name.Unquoted()};
}

// Of what stands between the braces. Nothing if it is none of the four kinds.
std::optional<Draw> ReadDraw(std::string_view inside) {
  const auto [kind, rest] = Halves(inside, ':');
  if (EqualsIgnoreCase(Trim(inside), "unique")) return Draw{Draw::Kind::kUnique};
  if (!Contains(inside, ":")) return std::nullopt;
  if (EqualsIgnoreCase(kind, "key")) return ReadKeyDraw(rest);
  if (EqualsIgnoreCase(kind, "int")) return ReadIntegerDraw(rest);
  if (EqualsIgnoreCase(kind, "text")) return ReadTextDraw(rest);
  return std::nullopt;
}

// Whether a literal next to it would become a part of something else.
bool Clings(std::string_view neighbour) {
  return !neighbour.empty() &&
         (IsPlainName(neighbour) || Contains("'\"`.@${}", neighbour) || (neighbour[0] & 0x80) != 0);
}

class WorkloadMarker {
 public:
  explicit WorkloadMarker(std::string_view text) : rest_(text) {
    marked_.file.transactions.push_back({"main"});
  }

  // Goes on after a mistake, as if it were not there.
  MarkedWorkload Mark(Mistakes& mistakes) && {
    while (!rest_.empty()) {
      try {
        TakeNext();
      } catch (const UsageError& error) {
        mistakes.Add(line_, error.what());
        PassOverMistake();
      }
    }
    return std::move(marked_);
  }

 private:
  WorkloadTransaction& transaction() { return marked_.file.transactions.back(); }
  std::string_view RestOfLine() const { return rest_.substr(0, rest_.find('\n')); }

  void Note(std::string_view note) {
    marked_.file.notes.push_back(fmt::format("line {}: {}", line_, note));
  }

  void Copy(size_t length) {
    if (length == kOpenEnded) throw UsageError("a quote or comment is never closed");
    const std::string_view text = rest_.substr(0, length);
    line_ += std::ranges::count(text, '\n');
    Swap(length, text);
  }

  void Swap(size_t length, std::string_view replacement) {
    marked_.sql += replacement;
    rest_.remove_prefix(length);
  }

  // It is a comment, a placeholder, a stray mark, or else a quote that takes all the rest.
  void PassOverMistake() {
    if (Contains("#-", rest_.substr(0, 1))) return Swap(RestOfLine().size(), "");
    if (rest_.starts_with('{'))
      return Swap(std::min(RestOfLine().size() - 1, rest_.find('}')) + 1, " 0 ");
    Swap(Contains("?}", rest_.substr(0, 1)) ? 1 : rest_.size(), " 0 ");
  }

  void TakeNext() {
    const bool starts_line = std::exchange(line_of_code_, line_) != line_;
    const size_t gap = GapLength(rest_);
    if (rest_.starts_with('#') || (rest_.starts_with("--") && (gap > 0 || starts_line)))
      return TakeComment();

    if (gap > 0) {
      if (starts_line) line_of_code_ = 0;
      if (rest_.starts_with("/*")) NoteNearMiss(rest_.substr(0, gap));
      return Copy(gap);
    }
    if (StartsWithQuote(rest_)) return TakeQuoted();
    if (rest_.starts_with('{')) return TakePlaceholder();
    if (rest_.starts_with('?') || rest_.starts_with('}'))
      throw UsageError("{} stands for nothing; write one of {}", rest_[0], kPlaceholders);
    Copy(1);
  }

  void TakeComment() {
    const std::string_view comment = RestOfLine();
    const auto [key, value] =
        Halves(comment.substr(std::min(comment.find_first_not_of("-#"), comment.size())), ':');
    const bool has_key = Contains(comment, ":");
    if (has_key && EqualsIgnoreCase(key, "name")) {
      BeginTransaction(value);
      return Swap(comment.size(), "\\g");  // The last statement may lack its semicolon.
    }
    if (has_key && EqualsIgnoreCase(key, "set")) {
      SetVariable(value);
    } else if (Contains(ToLower(comment), "weight:")) {
      throw UsageError("a weight counts only in a line such as '-- name: browse, weight: 80'");
    }
    NoteNearMiss(comment);
    Swap(comment.size(), "");
  }

  void NoteNearMiss(std::string_view comment) {
    const std::string text = ToLower(comment);
    if (text.find("name") == text.find_first_not_of("-#/* \t") && Contains(text, "weight"))
      Note("this is only a comment; a name line is '-- name: browse, weight: 80'");
  }

  void BeginTransaction(std::string_view line) {
    constexpr size_t kLongestName = 40;
    constexpr double kMostWeight = 1e9;
    const auto [name, more] = Halves(line, ',');
    if (name.empty() || name.size() > kLongestName || !IsPlainName(ReplaceAll(name, "-", "_")))
      throw UsageError(
          "a name line is '-- name: browse' or '-- name: browse, weight: 80', with a name of up to "
          "{} letters, digits, _ and -",
          kLongestName);
    const auto [key, number] = Halves(more.empty() ? "weight:1" : more, ':');
    const double weight = ParseNumber<double>(number).value_or(-1);
    if (!EqualsIgnoreCase(key, "weight") || std::clamp(weight, 0.0, kMostWeight) != weight)
      throw UsageError("only a weight can follow the name, from 0 to a billion: ', weight: 80'");
    if (marked_.file.transactions.size() > WorkloadFile::kMostTransactions)
      throw UsageError("a workload has at most {} transactions; for more, replay a query log",
                       FormatCount(WorkloadFile::kMostTransactions));
    if (const auto [earlier, is_new] = names_.emplace(ToLower(name), line_); !is_new)
      throw UsageError("line {} has the name {} already; choose another", earlier->second, name);
    marked_.file.transactions.push_back({std::string(name), weight, line_});
    variables_.clear();
  }

  void SetVariable(std::string_view line) {
    auto [name, value] = Halves(line, '=');
    if (value.ends_with(';')) value = Trim(value.substr(0, value.size() - 1));
    const std::string variable = ToLower(name);
    if (name.empty() || !IsPlainName(name) || !value.starts_with('{') ||
        value.find('}') + 1 != value.size())
      throw UsageError("a set line is '-- set: NAME = ' and one of {}", kPlaceholders);
    if (variable == "unique" || variable == "table" || variables_.contains(variable))
      throw UsageError("{{{}}} has a meaning already; choose another name", name);
    const size_t draw = DrawOf(value);
    variables_[variable] = draw;
  }

  size_t DrawOf(std::string_view placeholder) {
    const std::string_view inside = placeholder.substr(1, placeholder.size() - 2);
    if (const auto set = variables_.find(ToLower(Trim(inside))); set != variables_.end())
      return set->second;
    std::optional<Draw> draw = ReadDraw(inside);
    if (!draw)
      throw UsageError("{} is none of {}, and no earlier set line of its transaction names it",
                       placeholder.substr(0, kLongestShown), kPlaceholders);
    draw->line = line_;
    draw->text = placeholder;
    transaction().draws.push_back(*draw);
    return transaction().draws.size() - 1;
  }

  void TakePlaceholder() {
    const size_t end = rest_.find_first_of("}\n");
    if (end == std::string_view::npos || rest_[end] != '}')
      throw UsageError("a placeholder lacks its }}");
    const std::string_view placeholder = rest_.substr(0, end + 1);
    if (EqualsIgnoreCase(placeholder, "{table}")) return Swap(placeholder.size(), kTableMark);
    const std::string_view before = marked_.sql;
    if (Clings(before.substr(before.empty() ? 0 : before.size() - 1)) ||
        Clings(rest_.substr(end + 1, 1)))
      throw UsageError("{} arrives as a finished literal, so set it off with spaces, or use CONCAT",
                       placeholder.substr(0, kLongestShown));
    Swap(placeholder.size(), fmt::format("?{}", DrawOf(placeholder)));
  }

  void TakeQuoted() {
    const size_t length = QuotedLength(rest_);
    const std::string text = length == kOpenEnded ? "" : ToLower(rest_.substr(0, length));
    if (text == "`{table}`") return Swap(length, kTableMark);
    const auto holds = [&](std::string_view start) { return Contains(text, start); };
    const auto is_held = [&](const auto& variable) { return holds("{" + variable.first + "}"); };
    if (holds("{key:") || holds("{int:") || holds("{text:") || holds("{unique}") ||
        std::ranges::any_of(variables_, is_held))
      Note("within quotes a placeholder is plain text; to have its value, leave the quotes out");
    Copy(length);
  }

  std::string_view rest_;
  size_t line_ = 1;
  size_t line_of_code_ = 0;  // The last that had more than white space.
  MarkedWorkload marked_;
  std::map<std::string, size_t> names_;      // With their lines.
  std::map<std::string, size_t> variables_;  // With their draws.
};

// Past SET STATEMENT and WITH.
const SqlToken& VerbOf(const Statement& statement) {
  const size_t at = statement.VerbPlace();
  return statement[statement[at].Is("WITH") ? statement.Find(at, {"SELECT", "UPDATE", "DELETE"})
                                            : at];
}

WorkloadStatement CutAtMarks(const ScriptStatement& source, size_t draws) {
  const std::string sql = ReplaceAll(source.sql, kTableMark, "{table}");
  const Statement statement(sql);
  WorkloadStatement cut{source, RoleInTransaction(statement), {}, sql != source.sql};
  const char* done = sql.data();
  for (size_t at = 0; at < statement.size(); ++at) {
    if (!statement[at].Is("?")) continue;
    const std::string_view mark = statement.Text(at, at + 2);
    const size_t draw = ParseNumber<size_t>(mark.substr(1)).value_or(draws);
    if (draw >= draws) throw UsageError("line {}: ? stands for nothing", source.line);
    cut.parts.push_back({{done, mark.data()}, draw});
    done = mark.data() + mark.size();
  }
  cut.parts.push_back({{done, sql.data() + sql.size()}, std::nullopt});
  return cut;
}

void CheckEnded(const WorkloadTransaction& transaction, Mistakes& mistakes) {
  size_t open_since = 0;
  for (const WorkloadStatement& statement : transaction.statements) {
    if (statement.role == StatementRole::kBegins) open_since = statement.source.line;
    if (statement.role == StatementRole::kEnds) open_since = 0;
  }
  if (open_since > 0) mistakes.Add(open_since, "this transaction never ends; add its COMMIT");
}

// A line that could not be read may have been the missing name, or the missing statement.
void CheckNameLines(std::vector<WorkloadTransaction>& transactions, Mistakes& mistakes) {
  if (!mistakes.empty() || transactions.size() == 1) return;
  if (const WorkloadTransaction& head = transactions.front();
      !head.statements.empty() || !head.draws.empty()) {
    const size_t line = head.draws.empty() ? head.statements[0].source.line : head.draws[0].line;
    mistakes.AddAsItIs(
        line, fmt::format("line {} belongs to no transaction; move it below a name line", line));
  }
  transactions.erase(transactions.begin());
  for (const WorkloadTransaction& each : transactions) {
    if (each.statements.empty()) mistakes.Add(each.line, each.name + " has no statement");
  }
}

}  // namespace

StatementRole RoleInTransaction(const Statement& statement) {
  using enum StatementRole;
  const SqlToken& verb = VerbOf(statement);
  if (verb.IsAny({"SELECT", "(", "TABLE", "VALUES", "SHOW", "EXPLAIN", "DESCRIBE", "DESC", ""}))
    return kReads;
  if (verb.IsAny({"UPDATE", "DELETE"})) return kChanges;
  if (verb.IsAny({"INSERT", "REPLACE", "DO"})) return kAdds;
  if (verb.IsAny({"BEGIN", "START"}) && !statement[1].Is("NOT")) return kBegins;
  if (verb.IsAny({"COMMIT", "ROLLBACK"})) return statement.Has({"TO"}) ? kSetting : kEnds;
  if (verb.Is("SET")) return statement[1].Is("TRANSACTION") ? kPresets : kSetting;
  return verb.IsAny({"SAVEPOINT", "RELEASE", "USE"}) ? kSetting : kCalls;
}

WorkloadFile WorkloadFile::Parse(std::string_view text, const CommentTest& runs) {
  Mistakes mistakes;
  MarkedWorkload marked = WorkloadMarker(text).Mark(mistakes);
  WorkloadFile& file = marked.file;
  const AdaptedScript script = Adapt(SplitScript(marked.sql, runs), ScriptUse::kTimed, mistakes);
  if (script.statements.empty() && mistakes.empty()) throw UsageError("it holds no statement");
  Extend(file.notes, script.notes);
  auto owner = file.transactions.begin();
  for (const ScriptStatement& statement : script.statements) {
    while (owner + 1 != file.transactions.end() && owner[1].line < statement.line) ++owner;
    owner->statements.push_back(CutAtMarks(statement, owner->draws.size()));
  }
  CheckNameLines(file.transactions, mistakes);
  for (const WorkloadTransaction& transaction : file.transactions)
    CheckEnded(transaction, mistakes);
  if (!mistakes.empty()) throw UsageError("{}", mistakes.Text());

  std::erase_if(file.transactions, [&](const WorkloadTransaction& each) {
    if (each.weight > 0) return false;
    file.notes.push_back(
        fmt::format("line {}: {} is left out: its weight is 0", each.line, each.name));
    return true;
  });

  if (file.transactions.empty()) throw UsageError("every weight is 0; raise one");
  return std::move(file);
}

std::vector<ScriptStatement> WorkloadFile::Sources() const {
  std::vector<ScriptStatement> sources;
  for (const WorkloadTransaction& each : transactions)
    Extend(sources, Map(each.statements, &WorkloadStatement::source));
  return sources;
}

bool WorkloadFile::Has(StatementRole role) const {
  return std::ranges::any_of(transactions, [&](const WorkloadTransaction& transaction) {
    return Includes(transaction.statements, role, &WorkloadStatement::role);
  });
}

bool WorkloadFile::Writes() const {
  return Privileges().size() > 1 || std::ranges::any_of(transactions, [](const auto& each) {
           return Includes(each.draws, Draw::Kind::kUnique, &Draw::kind);
         });
}

Strings WorkloadFile::Privileges() const {
  std::set<std::string> privileges = {"SELECT"};
  if (Has(StatementRole::kCalls)) privileges.insert("EXECUTE");
  for (const ScriptStatement& source : Sources()) {
    const Statement statement(source.sql);
    const SqlToken& verb = VerbOf(statement);
    if (verb.IsAny({"INSERT", "REPLACE"})) privileges.insert("INSERT");
    if (verb.IsAny({"DELETE", "REPLACE"})) privileges.insert("DELETE");
    if (verb.Is("UPDATE")) privileges.insert("UPDATE");
  }
  return {privileges.begin(), privileges.end()};
}

}  // namespace mtbench
