#include "steps/copy_sources.h"

#include <unistd.h>

#include "mtbench/server/tablespace_files.h"

namespace mtbench {
namespace {

// Below this, the fixed costs of an import are more than those of inserting the rows.
constexpr uint64_t kLeastToImport = 256 * kKiB;
// A statement that inserts more would hold up Ctrl-C, and fill the undo log.
constexpr uint64_t kLargestSlice = 32 * kMiB;

// An import reaches no replica. And a copy that is left unimported keeps MySQL 8 from starting,
// which only a sandbox mends.
bool ServerTakesImports(const Trial& trial) {
  const Server& server = trial.server();
  const NamedValues& settings = server.info().settings;
  const bool stands_alone = !settings.IsOn("log_bin") && !settings.IsOn("wsrep_on") &&
                            !server.dialect().has_data_dictionary();
  const LocalServer& local = server.local();
  return trial.spec().layout == Layout::kFile && (MaySkipBinaryLog(trial) || stands_alone) &&
         local.pid && access((local.data_folder.value() / trial.spec().prefix).c_str(), W_OK) == 0;
}

// Any other has more files than one, a file with another name, or rows that no INSERT would copy.
bool IsOnePlainFile(const TemplateTable& table) {
  const TableText& text = table.text;
  return text.engine == kInnoDb && table.partitions == 1 && IsPlainName(table.name) &&
         !Contains(text.columns, "FULLTEXT") && !Contains(text.options, "ENCRYPT") &&
         !Contains(text.options, "VERSIONING");
}

// By the first column of the primary key, if that is an integer. `where` finds the table in
// information_schema.
Strings SliceUp(Connection& session, const std::string& name, const std::string& where,
                const TemplateTable& table) {
  std::string rest = "TRUE";
  if (table.original_bytes <= kLargestSlice) return {rest};
  const auto key = session.Value(fmt::format(
      "SELECT column_name FROM information_schema.columns WHERE {0} AND data_type RLIKE "
      "'^(tiny|small|medium|big)?int$' AND "
      "column_name=(SELECT column_name FROM information_schema.statistics WHERE {0} AND "
      "index_name='PRIMARY' AND seq_in_index=1)",
      where));
  if (!key) return {rest};
  const std::string column = QuoteName(*key);
  const uint64_t rows = table.row_count / (1 + table.original_bytes / kLargestSlice);
  Strings slices;
  while (const auto last = session.Value(fmt::format(
             "SELECT {} FROM {} WHERE {} ORDER BY 1 LIMIT {}, 1", column, name, rest, rows))) {
    ThrowIfInterrupted();
    slices.push_back(fmt::format("{} AND {}<={}", rest, column, *last));
    rest = fmt::format("{}>{}", column, *last);
  }
  slices.push_back(rest);
  return slices;
}

}  // namespace

CopySources::CopySources(Trial& trial)
    : session_(trial.server().endpoint().WithTimeFor(SumOf(
          trial.spec().definitions(), [](auto& each) { return each.table.original_bytes; }))) {
  const std::string& schema = trial.spec().prefix;
  const bool takes_imports = ServerTakesImports(trial);
  Strings exported;
  for (const TableDefinition& definition : trial.spec().definitions()) {
    const TemplateTable& table = definition.table;
    if (table.original.empty() || by_original_.contains(table.original)) continue;
    CopySource& source = by_original_[table.original];
    source.name = trial.catalog().manifest().Qualified(table.original);
    const std::string where = fmt::format("table_schema={} AND table_name={}", QuoteText(schema),
                                          QuoteText(table.original));
    const Strings columns = session_.Column(
        "SELECT column_name FROM information_schema.columns WHERE "
        "IFNULL(generation_expression, '')='' AND " +
        where);
    source.columns = Join(Map(columns, QuoteName), ",");
    source.slices = SliceUp(session_, source.name, where, table);
    if (!takes_imports || table.original_bytes < kLeastToImport || !IsOnePlainFile(table)) continue;
    source.files = trial.server().local().data_folder.value() / schema / table.original;
    exported.push_back(source.name);
  }
  // That needs the RELOAD privilege.
  const std::string flush = fmt::format("FLUSH LOCAL TABLES {} FOR EXPORT", Join(exported, ", "));
  if (exported.empty() || session_.Send(flush).error != 0) return;
  for (auto& [original, source] : by_original_)
    source.is_importable = !source.files.empty() && IsExported(source.files);
}

std::optional<fs::path> ImportPath(const Server& server, const std::string& schema,
                                   const TemplateTable& table) {
  if (!server.local().pid || table.original.empty() || !IsOnePlainFile(table)) return std::nullopt;
  return server.local().data_folder.value() / schema / table.name;
}

bool MaySkipBinaryLog(const Trial& trial) {
  return trial.server().is_private() && trial.topology().servers() == 1;
}

}  // namespace mtbench
