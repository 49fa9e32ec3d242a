#include "mtbench/sql/script_source.h"

#include "mtbench/base/units.h"

namespace mtbench {
namespace {

size_t WordLength(std::string_view sql) {
  return std::find_if_not(sql.begin(), sql.end(), IsWordByte) - sql.begin();
}

// Where the word VALUES ends, if the statement has one before any SELECT or SET.
std::optional<size_t> EndOfHead(std::string_view sql) {
  for (size_t at = 0; at < sql.size();) {
    const std::string_view rest = sql.substr(at);
    const std::string_view word = rest.substr(0, WordLength(rest));
    if (IsOneOf(word, {"VALUES"})) return at + word.size();
    if (IsOneOf(word, {"SELECT", "SET"}) || rest.starts_with("/*") || rest[0] == ';') break;
    at += StartsWithQuote(rest) ? QuotedLength(rest) : std::max<size_t>(1, word.size());
  }
  return std::nullopt;
}

// How many rows the text has, if it is nothing but lists of literals. They can then name no schema,
// file or function, but for the CONVERT that mydumper writes around JSON.
std::optional<uint64_t> CountPlainRows(std::string_view sql) {
  constexpr std::string_view kConvert = "CONVERT";
  uint64_t rows = 0;
  int depth = 0;
  for (size_t at = 0; at < sql.size(); ++at) {
    const auto byte = static_cast<unsigned char>(sql[at]);
    if (byte == ',' || std::isspace(byte) != 0) continue;
    if (byte == '(' && (depth == 0 || (depth == 1 && sql.substr(0, at).ends_with(kConvert)))) {
      rows += static_cast<uint64_t>(depth++ == 0);
      continue;
    }
    if (depth == 0) return std::nullopt;
    if (byte == ')') {
      --depth;
    } else if (byte == '\'' || byte == '"') {
      at += QuotedLength(sql.substr(at)) - 1;
    } else if (byte == '.' ? std::isdigit(static_cast<unsigned char>(sql[at - 1])) == 0
                           : std::isalnum(byte) == 0 && !Contains("_+-", sql.substr(at, 1))) {
      return std::nullopt;
    }
  }
  return depth == 0 && rows > 0 ? std::optional(rows) : std::nullopt;
}

// Nearly all of a dump is such rows, and nothing need look at them again.
void SetRowsApart(ScriptStatement& statement) {
  const std::optional<size_t> head =
      AddsRows(statement.sql) ? EndOfHead(statement.sql) : std::nullopt;
  const auto count = head ? CountPlainRows(std::string_view(statement.sql).substr(*head)) : head;
  if (!count) return;
  statement.row_count = *count;
  statement.rows = std::move(statement.sql);
  statement.sql = statement.rows.substr(0, *head);
  statement.rows.erase(0, *head);
}

Blocks ReadSourced(const std::string& name, const fs::path& folder) {
  std::error_code missing;
  const fs::path base = fs::canonical("." / folder, missing);
  const fs::path file = fs::canonical(base / name, missing);
  if (missing || *file.lexically_relative(base).begin() == ".." || !fs::is_regular_file(file))
    throw UsageError("there is no such file below the script's own folder, {}; put it there",
                     base.string());
  return TextFile(file).Read();
}

// How mydumper's files end, in the order in which they can be run. Any other holds rows.
constexpr std::array<std::string_view, 7> kStages = {
    "-schema-create", "-schema-sequence", "-schema",         "",
    "-schema-post",   "-schema-view",     "-schema-triggers"};
constexpr size_t kStageOfRows = 3;

}  // namespace

ScriptSource ScriptSource::OfText(std::string text, const std::optional<fs::path>& folder) {
  ScriptSource source;
  source.text_ = std::make_shared<std::string>(std::move(text));
  source.folder_ = folder;
  return source;
}

ScriptSource ScriptSource::At(const fs::path& path) {
  ScriptSource source;
  if (IsFolder(path)) {
    source.parts_ = ListParts(path);
  } else {
    source.file_.emplace(path);
    source.folder_ = path.parent_path();
  }
  return source;
}

std::vector<ScriptSource::Part> ScriptSource::ListParts(const fs::path& folder) {
  // It has that name only once the dump is whole, and ends with that line.
  if (!Contains(ReadFile(folder / "metadata", 64 * kMiB).value_or(""), "Finished dump at"))
    throw UsageError(
        "a folder must be one that mydumper has finished, and no file `metadata` in it says so; if "
        "the dump was cut short, run it again");
  std::vector<Part> parts;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& file = entry.path();
    fs::path name = file.filename();
    if (name.extension() == ".gz" || name.extension() == ".zst") name = name.stem();
    if (name.extension() == ".dat")
      throw UsageError("{} holds rows for LOAD DATA; run mydumper with its default format",
                       file.filename().string());
    if (name.extension() != ".sql" || name == "all-schema-create-tablespace.sql") continue;
    std::string stem = name.stem();
    const auto* ending = FirstWhere(
        kStages, [&](std::string_view each) { return !each.empty() && stem.ends_with(each); });
    const size_t stage = ending != nullptr ? ending - kStages.data() : kStageOfRows;
    stem.resize(stem.size() - kStages.at(stage).size());
    parts.push_back({file, stem.substr(0, stem.find('.')), stage});
  }
  std::ranges::sort(parts, {},
                    [](const Part& part) { return std::tie(part.schema, part.stage, part.file); });
  return parts;
}

void ScriptSource::ForEachStatement(const CommentTest& runs, const StatementSink& take) const {
  const auto take_singly = [&](ScriptStatement statement) {
    ThrowIfInterrupted();
    SetRowsApart(statement);
    OneByOne(std::move(statement), take);
  };
  if (!text_ && !file_) return ReadParts(runs, take_singly);

  constexpr uint64_t kMostSourced = 10'000;
  SplitOptions options{.is_dump = file_.has_value()};
  if (folder_) {
    options.read_source = [&, sourced = uint64_t{0}](const std::string& name) mutable {
      if (++sourced > kMostSourced)
        throw UsageError("files are sourced over {} times; join them", FormatCount(kMostSourced));
      return ReadSourced(name, *folder_);
    };
  }
  SplitScript(file_ ? file_->Read() : BlocksOf(*text_), runs, take_singly, options);
}

void ScriptSource::ReadParts(const CommentTest& runs, const StatementSink& take) const {
  const Part* before = nullptr;
  for (const Part& part : parts_) {
    const std::string name = part.file.filename();
    const auto use = [&](const std::string& schema) {
      take({.line = 1, .sql = "USE " + QuoteName(schema), .file = name});
    };
    if (part.stage > 0 && (before == nullptr || before->schema != part.schema)) use(part.schema);
    before = &part;
    const auto take_named = [&](ScriptStatement statement) {
      statement.file = name;
      // A file's name may stand for a schema's that is unfit for one.
      const auto made = part.stage == 0 ? Subject::Of(Statement(statement.sql)) : std::nullopt;
      take(std::move(statement));
      if (made) use(made->object.name);
    };
    try {
      // Within a program's body, mydumper puts a space after each semicolon that ends a line.
      SplitScript(TextFile(part.file).Read(), runs, take_named,
                  {.delimiter = part.stage > kStageOfRows ? ";\n" : ";", .is_dump = true});
    } catch (const UsageError& error) {
      throw UsageError("{}: {}", name, error.what());
    }
  }
}

bool AddsRows(std::string_view sql) {
  return IsOneOf(sql.substr(0, WordLength(sql)), {"INSERT", "REPLACE"});
}

std::optional<Insertion> Insertion::Of(const Statement& statement) {
  size_t at = statement.VerbPlace();
  if (!statement[at++].IsAny({"INSERT", "REPLACE"})) return std::nullopt;
  while (statement[at].IsAny({"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO"})) ++at;
  if (statement[at + 1].Is(".")) at += 2;
  Insertion insertion{statement[at++].Unquoted()};
  if (statement[at].Is("(") && !statement[at + 1].IsAny({"SELECT", "WITH"})) {
    for (const size_t end = statement.Find(++at, {")"}); at < end; at += 2)
      insertion.columns.push_back(statement[at].Unquoted());
  }
  insertion.rest = at;
  return insertion;
}

}  // namespace mtbench
