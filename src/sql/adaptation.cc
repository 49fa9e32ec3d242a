#include "mtbench/sql/fingerprint.h"
#include "mtbench/sql/script_source.h"

namespace mtbench {
namespace {

constexpr size_t kMaxNesting = 256;

// Follows a statement just far enough to know where the name of an object may come next.
class NamePlaces {
 public:
  explicit NamePlaces(const Statement& statement) : statement_(statement) {}

  bool expects_object() const { return expects_object_; }
  bool is_within_parentheses() const { return levels_.size() > 1; }

  void Pass(size_t at) {
    const SqlToken& token = statement_[at];
    if (token.Is("(")) return Open(at);
    if (token.Is(")")) return Close();
    if (token.kind != SqlToken::Kind::kWord && !token.IsAny({",", ";", "{"})) {
      expects_object_ = false;
    } else if (StartsList(at)) {
      level().lists_tables = expects_object_ = true;
      level().is_of_rows = !token.IsAny({"TABLE", "DROP"});
    } else if (EndsList(at)) {
      level() = {};
      expects_object_ = false;
    } else if (!(expects_object_ && IsFiller(at))) {
      expects_object_ = IntroducesObject(at);
    }
  }

 private:
  // One level of parentheses.
  struct Level {
    bool lists_tables = false;   // So that another follows each comma.
    bool is_of_rows = false;     // As FROM's is, where ON and LIKE lead into conditions.
    bool from_is_plain = false;  // As in EXTRACT(DAY FROM t.d).
  };

  Level& level() { return levels_.back(); }
  bool Is(size_t at, std::initializer_list<std::string_view> words) const {
    return statement_.IsKeyword(at, words);
  }

  void Open(size_t at) {
    if (levels_.size() > kMaxNesting)
      throw UsageError("parentheses nest deeper than {}", kMaxNesting);
    const bool lists = expects_object_ && level().lists_tables && level().is_of_rows &&
                       !Is(at - 1, {"INSERT", "REPLACE", "TRUNCATE", "IF"});
    levels_.push_back(
        {lists, lists, Is(at - 1, {"EXTRACT", "TRIM", "SUBSTRING", "SUBSTR", "MID"})});
    expects_object_ = lists || Is(at - 1, {"NEXTVAL", "LASTVAL", "SETVAL"});
  }

  void Close() {
    if (!is_within_parentheses()) throw UsageError("a parenthesis is closed that was never opened");
    levels_.pop_back();
    expects_object_ = false;
  }

  bool StartsList(size_t at) {
    if (Is(at, {"FROM"})) return !level().from_is_plain;
    if (Is(at, {"UPDATE"})) return !Is(at - 1, {"KEY", "ON", "FOR", "BEFORE", "AFTER"});
    if (Is(at, {"STRAIGHT_JOIN"})) return level().lists_tables;
    return Is(at, {"JOIN", "TABLE", "DROP"});
  }

  bool EndsList(size_t at) const {
    if (Is(at, {"GROUP", "ORDER"})) return !Is(at - 1, {"FOR"});  // Not in an index hint.
    if (Is(at, {"UPDATE"})) return Is(at - 1, {"KEY"});
    return Is(at, {"SELECT", "WHERE", "SET", "HAVING", "LIMIT", "EACH", ";"});
  }

  bool IsFiller(size_t at) const {
    if (Is(at, {"AS"})) return Is(at - 1, {"RENAME"});
    return Is(at, {"IF", "NOT", "EXISTS", "IGNORE", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "{",
                   "OJ"});
  }

  bool IntroducesObject(size_t at) {
    if (Is(at, {",", "USING"})) return level().lists_tables;
    if (Is(at, {"ON"})) return !level().is_of_rows;
    if (Is(at, {"LIKE"})) return (level().lists_tables && !level().is_of_rows) || Is(at - 1, {"("});
    if (Is(at, {"FOR"})) return Is(at - 1, {"VALUE"});
    if (Is(at, {"OF"})) return Is(at - 2, {"ROW"});
    return Is(at, {"INTO", "INSERT", "REPLACE", "REFERENCES", "CALL", "TRUNCATE", "RENAME", "TO",
                   "TABLES", "VIEW", "SEQUENCE", "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"});
  }

  const Statement& statement_;
  std::vector<Level> levels_{1};
  bool expects_object_ = false;
};

// With ANSI_QUOTES, what looks like a string is a name.
bool MayBeName(const SqlToken& token) { return token.IsName() || token.text.starts_with('"'); }

bool StartsDottedName(const Statement& statement, size_t at) {
  if (!statement[at + 1].Is(".") || !MayBeName(statement[at])) return false;
  const bool continues = statement[at - 1].Is(".") && MayBeName(statement[at - 2]);
  const bool is_variable = statement[at - 1].Is("@") && !statement[at].after_space;
  return !continues && !is_variable;
}

// A table or an alias that a column is qualified with stands by itself somewhere.
std::set<std::string> PlainNames(const Statement& statement) {
  std::set<std::string> names = {"new", "old"};
  for (size_t at = 0; at < statement.size(); ++at) {
    if (MayBeName(statement[at]) && !statement[at + 1].Is("."))
      names.insert(ToLower(statement[at].Unquoted()));
  }
  return names;
}

// The places of the schemas in names such as a.b and a.b.c. One that stands where a column can is
// none, if the statement has a table or an alias of that name. Throws UsageError if the parentheses
// do not match, or nest too deeply.
std::vector<size_t> FindSchemaNames(const Statement& statement) {
  std::vector<size_t> names;
  std::set<std::string> plain;
  NamePlaces places(statement);
  for (size_t at = 0; at < statement.size(); places.Pass(at++)) {
    if (!StartsDottedName(statement, at)) continue;
    if (plain.empty()) plain = PlainNames(statement);
    if (places.expects_object() || statement[at + 3].IsAny({".", "("}) ||
        !plain.contains(ToLower(statement[at].Unquoted())))
      names.push_back(at);
  }
  if (places.is_within_parentheses())
    throw UsageError("a parenthesis is never closed; is the statement cut off?");
  return names;
}

OwnSchema DeclaredSchema(const std::vector<ScriptStatement>& script) {
  std::string created;
  std::string used;
  for (const ScriptStatement& each : script) {
    const Statement statement(each.sql);
    if (statement[0].Is("USE")) used = statement[1].Unquoted();
    const auto subject = Subject::Of(statement);
    if (!subject || statement[0].Is("DROP")) continue;
    if (subject->object.kind != ObjectKind::kSchema) {
      const std::string name = subject->schema.value_or(used.empty() ? created : used);
      return {name, name != used && name != created};
    }
    if (created.empty() && statement[0].Is("CREATE")) created = subject->object.name;
  }
  return {used};
}

std::string GuessedSchema(const std::vector<ScriptStatement>& script) {
  std::set<std::string> objects;
  for (const ScriptStatement& each : script) {
    const Statement statement(each.sql);
    if (const auto subject = Subject::Of(statement); subject && statement[0].Is("CREATE"))
      objects.insert(subject->object.name);
  }
  for (const ScriptStatement& each : script) {
    const Statement statement(each.sql);
    if (!statement[0].Is("CREATE") || !Subject::Of(statement)) continue;
    try {
      for (const size_t at : FindSchemaNames(statement)) {
        std::string schema = statement[at].Unquoted();
        if (objects.contains(statement[at + 2].Unquoted()) && !IsSystemSchema(schema))
          return schema;
      }
    } catch (const UsageError&) {
      break;  // It is reported with its line when its turn comes.
    }
  }
  return "";
}

// The schema that its first object goes into. If it does not say, the first one that it qualifies
// the name of one of its own objects with. Empty if there is none either.
OwnSchema FindOwnSchema(const std::vector<ScriptStatement>& script) {
  if (OwnSchema declared = DeclaredSchema(script); !declared.name.empty()) return declared;
  const std::string guessed = GuessedSchema(script);
  return {guessed, !guessed.empty()};
}

// Words that complete "the statement", if there is something to say against it.
using Objection = std::optional<std::string>;

// Whether the semicolons in it are its own: it makes a program, or is MariaDB's compound statement.
bool HasBody(const Statement& statement, size_t first = 0) {
  if (const auto subject = Subject::Of(statement, first))
    return IsProgram(subject->object.kind) && !statement[first].Is("DROP");
  return statement[first].IsAny({"IF", "CASE", "LOOP", "WHILE", "REPEAT", "FOR", "DECLARE"}) ||
         statement.Skip(first, {"BEGIN", "NOT", "ATOMIC"});
}

// Dumps and installers hold such statements, about accounts, files, logs and global settings.
bool IsAboutServer(const Statement& statement) {
  const SqlToken& verb = statement[statement.VerbPlace()];
  const SqlToken& next = statement[statement.VerbPlace() + 1];
  if (verb.Is("SET")) return SetsMoreThanItsSession(statement);
  if (verb.IsAny({"CREATE", "ALTER", "DROP"}))
    return !Subject::Of(statement) && !next.Is("PREPARE");
  if (verb.Is("RENAME")) return next.Is("USER");
  if (verb.Is("START")) return !next.Is("TRANSACTION");
  return verb.IsAny({"GRANT", "REVOKE", "FLUSH", "RESET", "CHANGE", "STOP", "PURGE", "INSTALL",
                     "UNINSTALL", "LOAD", "KILL", "SHUTDOWN"});
}

// Whether it starts as some other statement does, on any server.
bool HasVerb(const Statement& statement) {
  return HasBody(statement) ||
         statement[0].IsAny({"SELECT",  "WITH",       "(",        "TABLE",     "VALUES",  "INSERT",
                             "REPLACE", "UPDATE",     "DELETE",   "TRUNCATE",  "CREATE",  "ALTER",
                             "DROP",    "RENAME",     "CALL",     "DO",        "SET",     "BEGIN",
                             "START",   "COMMIT",     "ROLLBACK", "SAVEPOINT", "RELEASE", "XA",
                             "LOCK",    "UNLOCK",     "SHOW",     "DESCRIBE",  "DESC",    "EXPLAIN",
                             "ANALYZE", "OPTIMIZE",   "CHECK",    "CHECKSUM",  "REPAIR",  "PREPARE",
                             "EXECUTE", "DEALLOCATE", "HANDLER",  "SIGNAL",    "GET"});
}

// Without the privilege, LOAD_FILE gives NULL and no error.
Objection ObjectToFiles(const Statement& statement) {
  for (size_t at = 0; at < statement.size(); ++at) {
    const SqlToken& token = statement[at];
    const bool is_call = statement[at + 1].Is("(");
    if ((is_call && token.Is("LOAD_FILE")) ||
        (statement[at - 1].Is("INTO") && token.IsAny({"OUTFILE", "DUMPFILE"})) ||
        (statement[at - 1].IsAny({"DATA", "INDEX"}) && token.Is("DIRECTORY") && !is_call))
      return fmt::format("names a file, with {}", token.text);
  }
  return std::nullopt;
}

std::string ObjectToSchema(const Statement& statement, size_t at) {
  return fmt::format("names {}.{}, in another schema", statement[at].Unquoted(),
                     statement[at + 2].Unquoted());
}

// No privilege stands between a table of such an engine and another server.
Objection ObjectToEngines(const Statement& statement) {
  for (const size_t at : FindTableOptions(statement, "ENGINE")) {
    if (const std::string engine = statement[at].Unquoted(); !IsSelfContainedEngine(engine))
      return fmt::format("names the engine {}, whose rows may lie elsewhere", engine);
  }
  if (!FindTableOptions(statement, "CONNECTION").empty()) return "names another server";
  return std::nullopt;
}

// No more than its first words: it may hold a password.
std::string OpeningOf(const Statement& statement) {
  constexpr size_t kLongestWord = 30;
  std::string words(statement[0].text.substr(0, kLongestWord));
  if (const auto subject = Subject::Of(statement))
    return fmt::format("{} {} {}", words, kObjectKinds.Name(subject->object.kind),
                       subject->object.name);
  if (statement[1].kind != SqlToken::Kind::kWord) return words;
  return fmt::format("{} {}", words, statement[1].text.substr(0, kLongestWord));
}

bool ShapesTable(const Statement& statement, const std::optional<Subject>& subject) {
  if (!subject) return false;
  return subject->object.kind == ObjectKind::kIndex ||
         (subject->object.kind == ObjectKind::kTable && !statement[0].Is("DROP"));
}

}  // namespace

void OneByOne(ScriptStatement statement, const StatementSink& take) {
  if (!Contains(statement.sql, ";")) return take(std::move(statement));
  const std::string sql = std::move(statement.sql);
  const Statement whole(sql);
  for (size_t first = 0; first < whole.size();) {
    const size_t end = HasBody(whole, first) ? whole.size() : whole.Find(first, {";"});
    statement.sql = whole.Text(first, end);
    if (end > first) take(statement);
    if (statement.sourced.empty())
      statement.line += std::ranges::count(whole.Text(first, end + 2), '\n');
    first = end + 1;
  }
}

std::vector<OwnSchema> FindOwnSchemas(const std::vector<ScriptStatement>& script, ScriptUse use,
                                      Strings& notes) {
  Strings used;
  std::set<std::string> with_tables;
  std::string current;
  for (const ScriptStatement& each : script) {
    const Statement statement(each.sql);
    if (statement[0].Is("USE")) AddOnce(used, current = statement[1].Unquoted());
    const auto subject = Subject::Of(statement);
    if (subject && subject->object.kind == ObjectKind::kTable && statement[0].Is("CREATE") &&
        !current.empty() && subject->schema.value_or(current) == current)
      with_tables.insert(current);
  }
  const auto is_tenant = [&](const std::string& name) {
    return with_tables.contains(name) && !IsSystemSchema(name);
  };
  if (use != ScriptUse::kTenant || with_tables.size() < 2 || std::ranges::none_of(used, is_tenant))
    return {FindOwnSchema(script)};

  std::vector<OwnSchema> schemas;
  for (const std::string& name : used) {
    if (is_tenant(name)) {
      schemas.push_back({.name = name, .is_one_of_many = true});
    } else {
      notes.push_back(fmt::format("schema {} is left out: it {}", name,
                                  IsSystemSchema(name) ? "is the server's own" : "has no table"));
    }
  }
  return schemas;
}

Adapter::Adapter(OwnSchema own, ScriptUse use, std::optional<std::string> engine)
    : own_(std::move(own)), use_(use), engine_(std::move(engine)) {
  if (own_.is_guessed)
    notes_.push_back(fmt::format("{} is taken for the script's own schema", own_.name));
}

Adapter::Sql Adapter::Fit(const ScriptStatement& source, Mistakes& mistakes) {
  try {
    return FitOrThrow(source);
  } catch (const UsageError& error) {
    mistakes.AddAsItIs(source.line, fmt::format("{}: {}", source.Place(), error.what()));
    return std::nullopt;
  }
}

Adapter::Sql Adapter::FitOrThrow(const ScriptStatement& source) {
  const bool is_anothers = own_.is_one_of_many && is_elsewhere_;
  if (is_anothers && AddsRows(source.sql)) return std::nullopt;
  source_ = &source;
  Statement statement(source.sql);
  if (statement[0].Is("USE")) {
    const std::string name = statement[1].Unquoted();
    is_elsewhere_ = own_.is_one_of_many ? name != own_.name : !own_.Is(name);
    return std::nullopt;
  }
  const std::optional<Subject> subject = Subject::Of(statement);
  if (subject && subject->object.kind == ObjectKind::kSchema)
    return use_ == ScriptUse::kTable ? std::nullopt : ForSchema(statement, *subject);
  // The session's settings hold for all schemas, wherever they stand.
  if (is_anothers && (!statement[0].Is("SET") || Contains(ToLower(source.sql), "select")))
    return std::nullopt;
  if (use_ != ScriptUse::kTimed &&
      statement[0].IsAny({"LOCK", "UNLOCK", "SHOW", "DESCRIBE", "DESC", "EXPLAIN"}))
    return std::nullopt;  // It makes no part of a schema.
  if (use_ == ScriptUse::kTable && !ShapesTable(statement, subject)) {
    if (statement[0].IsAny({"SET", "DROP", "COMMIT"})) return std::nullopt;
    return LeaveOut(statement,
                    "is not about the table's definition; --tenant takes a whole script");
  }
  if (IsAboutServer(statement)) return LeaveOut(statement, "is about more than the schema");
  if (HasVerb(statement)) return Within(statement, subject);
  // What is no SQL may be a customer's row.
  const std::string_view word = statement[0].text;
  if (!std::ranges::all_of(word, [](unsigned char c) { return std::isupper(c) != 0; }))
    throw UsageError("no statement starts in that way; mend it, or take it out");
  throw UsageError("no statement starts with '{:.30}'; mend it, or take it out", word);
}

void Adapter::Note(const Statement& statement, std::string_view remark) {
  notes_.push_back(fmt::format("{}: {} {}", source_->Place(), OpeningOf(statement), remark));
}

Adapter::Sql Adapter::LeaveOut(const Statement& statement, std::string_view reason) {
  if (use_ == ScriptUse::kTimed)
    throw UsageError("{} cannot run in a tenant: it {}. Take it out, if the rest is worth timing",
                     OpeningOf(statement), reason);
  Note(statement, fmt::format("is left out: it {}", reason));
  return std::nullopt;
}

// mtbench makes and drops the schema, so only its defaults are the script's to set.
Adapter::Sql Adapter::ForSchema(const Statement& statement, const Subject& subject) {
  const bool is_unnamed =
      statement[subject.name].IsAny({"DEFAULT", "CHARACTER", "CHARSET", "COLLATE"});
  if (own_.is_one_of_many && (is_unnamed ? is_elsewhere_ : subject.object.name != own_.name))
    return std::nullopt;
  if (is_unnamed ? is_elsewhere_ : !own_.Is(subject.object.name))
    return LeaveOut(statement, "is about another schema");
  const size_t options = is_unnamed ? subject.name : subject.name_end;

  if (use_ == ScriptUse::kTimed && !statement[0].Is("ALTER")) {
    const bool removes = statement[0].Is("DROP") || statement[1].Is("OR");
    return removes ? LeaveOut(statement, "removes the tenant") : std::nullopt;
  }
  if (statement.Has({"READ", "UPGRADE"}, options) ||
      (use_ == ScriptUse::kTimed && statement.Has({"COMMENT"}, options)))
    return LeaveOut(statement, "sets more than the schema's defaults");
  if (statement[0].Is("DROP") || options >= statement.size()) return std::nullopt;
  return "ALTER DATABASE {schema} " + statement.AsTemplate(options);
}

Adapter::Sql Adapter::Within(Statement& statement, const std::optional<Subject>& subject) {
  Objection objection = RenameOwnSchema(statement, subject);
  if (!objection) objection = ObjectToFiles(statement);
  // A trigger fires unasked, but the schema works without calling its other programs.
  if (objection && HasBody(statement) && (!subject || subject->object.kind != ObjectKind::kTrigger))
    Note(statement, *std::exchange(objection, std::nullopt) + ", which the server will not allow");
  if (!objection) objection = ObjectToEngines(statement);
  if (is_elsewhere_ && !statement[0].Is("SET"))
    objection = "comes after a USE of another schema, and a tenant has only one";
  if (objection)
    throw UsageError("the statement {}. Nothing may reach outside the catalog; take that out",
                     *objection);

  if (subject) {
    subject->RemoveDefiner(statement);
    if (statement[0].Is("CREATE")) subject->DisableEvent(statement);
    PlaceTables(statement);
  }
  return statement.AsTemplate();
}

// Objects to the first name of another schema, but for those that every account may read.
Objection Adapter::RenameOwnSchema(Statement& statement,
                                   const std::optional<Subject>& subject) const {
  Objection objection;
  for (const size_t at : FindSchemaNames(statement)) {
    if (subject && at >= subject->definer && at < subject->definer_end) continue;
    const std::string schema = statement[at].Unquoted();
    // A lone table's parents are missing in any case.
    if (own_.Is(schema) || (use_ == ScriptUse::kTable && statement[at - 1].Is("REFERENCES"))) {
      statement.Replace(at, at + 1, "`{schema}`");
    } else if (!objection && !IsOpenToAll(schema)) {
      // After a stray quote, that would be a customer's text.
      const bool is_among_values =
          statement.Find(0, {"VALUES"}) < at && !statement[at - 1].Is("FROM");
      objection = (is_among_values ? "names another schema" : ObjectToSchema(statement, at)) +
                  (own_.name.empty() ? " (if that is the tenant's, begin with its USE)" : "");
    }
  }
  return objection;
}

void Adapter::PlaceTables(Statement& statement) const {
  for (const size_t name : FindTableOptions(statement, "TABLESPACE"))
    statement.Replace(name - (statement[name - 1].Is("=") ? 2 : 1), name + 1, " ");
  if (!engine_) return;
  for (const size_t name : FindTableOptions(statement, "ENGINE"))
    statement.Replace(name, name + 1, *engine_);
}

std::optional<std::string> ObjectToTable(std::string_view sql, std::string_view schema) {
  const Statement statement(sql);
  for (const size_t at : FindSchemaNames(statement)) {
    if (statement[at].Unquoted() != schema) return ObjectToSchema(statement, at);
  }
  const Objection to_files = ObjectToFiles(statement);
  return to_files ? to_files : ObjectToEngines(statement);
}

bool IsOpenToAll(std::string_view schema) {
  return IsOneOf(schema, {"information_schema", "performance_schema"});
}

AdaptedScript Adapt(const std::vector<ScriptStatement>& script, ScriptUse use, Mistakes& mistakes) {
  std::vector<ScriptStatement> singles;
  for (const ScriptStatement& statement : script)
    OneByOne(statement, [&](ScriptStatement single) { singles.push_back(std::move(single)); });
  Adapter adapter(FindOwnSchema(singles), use);
  AdaptedScript adapted;
  for (const ScriptStatement& statement : singles) {
    if (auto sql = adapter.Fit(statement, mistakes))
      adapted.statements.emplace_back(statement).sql = std::move(*sql);
  }
  adapted.notes = adapter.notes();
  return adapted;
}

}  // namespace mtbench
