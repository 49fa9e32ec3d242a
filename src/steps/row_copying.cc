#include <unistd.h>

#include "mtbench/server/tablespace_files.h"
#include "mtbench/steps/lifecycle.h"

namespace mtbench {
namespace {

constexpr FindingKind kRowsCopied{
    "rows_copied", "Rows",
    "{bytes} of real rows, copied into {tenants} in {time} outside the timing"};
constexpr FindingKind kRowsRestored{
    "rows_restored", "Rows",
    "put back as they were in {tables} that had changed, in {time} outside the timing"};
constexpr auto kRowsDiffer =
    CaveatKind("rows_differ", "Rows", "an earlier run has written to the tenants, and {remains}",
               "for a clean start, drop the catalog");

// Below this, the fixed costs of an import are more than those of inserting the rows.
constexpr uint64_t kLeastToImport = 256 * kKiB;
// A statement that copies more would hold up Ctrl-C, and fill the undo log.
constexpr uint64_t kMostAtOnce = 32 * kMiB;

uint64_t BytesOf(const TemplateTable& table) {
  return table.original_bytes +
         SumOf(table.rows, [](const std::string& sql) { return sql.size(); });
}

uint64_t BytesOf(const SchemaTemplate& contents) {
  return SumOf(contents.tables, [](const TemplateTable& table) { return BytesOf(table); });
}

// Whether what is copied may stay out of a binary log, since nobody will ever read that.
bool MaySkipLog(Trial& trial) {
  return trial.server().is_private() && trial.topology().servers() == 1;
}

// An import reaches no replica. And a copy that is left unimported keeps MySQL 8 from starting,
// which only a sandbox mends.
bool MayImport(Trial& trial) {
  const Server& server = trial.server();
  const NamedValues& settings = server.info().settings;
  const bool stands_alone = !settings.IsOn("log_bin") && !settings.IsOn("wsrep_on") &&
                            !server.dialect().has_data_dictionary();
  const LocalServer& local = server.local();
  return trial.spec().layout == Layout::kFile && (MaySkipLog(trial) || stands_alone) && local.pid &&
         access((local.data_folder.value() / trial.spec().prefix).c_str(), W_OK) == 0;
}

// How one original is copied.
struct Source {
  // Conditions that together match every row once.
  static Strings Slices(Connection& admin, const std::string& where, const std::string& name,
                        uint64_t bytes) {
    const auto key = admin.Value(
        "SELECT column_name FROM information_schema.columns WHERE data_type LIKE '%int' AND " +
        where +
        " AND column_name=(SELECT column_name FROM information_schema.statistics WHERE "
        "index_name='PRIMARY' AND seq_in_index=1 AND " +
        where + ")");
    if (!key) return {"TRUE"};
    const std::string column = QuoteName(*key);
    Strings slices;
    std::string rest = "TRUE";
    const uint64_t rows = admin.Number("SELECT COUNT(*) FROM " + name) / (1 + bytes / kMostAtOnce);
    while (const auto next =
               admin.Value(fmt::format("SELECT {0} FROM {1} WHERE {2} ORDER BY 1 LIMIT {3}, 1",
                                       column, name, rest, rows))) {
      ThrowIfInterrupted();
      slices.push_back(fmt::format("{} AND {}<={}", rest, column, *next));
      rest = fmt::format("{}>{}", column, *next);
    }
    slices.push_back(rest);
    return slices;
  }

  std::string name;     // With its schema.
  std::string columns;  // All that are not computed.
  Strings slices{"TRUE"};
  std::atomic<bool> is_importable{false};
};

// What all workers share. The originals stay exported for as long as it lives.
struct CopyPlan {
  CopyPlan(Trial& trial, const IndexSet& tenants)
      : spec(trial.spec()),
        server(trial.server()),
        tenant_login(trial.topology().EndpointOf(Login::kTenant)),
        record(trial.catalog().record().copies()),
        queue(tenants),
        admin(trial.server().endpoint().WithTimeFor(
            SumOf(spec.classes(), [](auto& each) { return each.contents->original_bytes(); }))) {
    Strings exported;
    const bool may_import = MayImport(trial);
    for (const TableDefinition& definition : spec.definitions()) {
      const TemplateTable& table = definition.table;
      if (table.original.empty() || !sources.try_emplace(table.original).second) continue;
      sources[table.original].name = trial.catalog().manifest().Qualified(table.original);
      // The others have more files than one, or files with other names.
      if (may_import && table.original_bytes >= kLeastToImport && spec.IsInnoDb(definition) &&
          table.partitions == 1 && IsPlainName(table.name) &&
          !Contains(table.text.columns, "FULLTEXT") &&
          !Contains(table.text.options, "VERSIONING") && !Contains(table.text.options, "ENCRYPT"))
        exported.push_back(sources[table.original].name);
    }
    for (const TableDefinition& definition : spec.definitions()) Describe(definition.table);
    if (exported.empty() ||
        admin.Send(fmt::format("FLUSH LOCAL TABLES {} FOR EXPORT", Join(exported, ", "))).error !=
            0)
      return;
    for (auto& [original, source] : sources)
      source.is_importable =
          Includes(exported, source.name) && IsExported(FilesOf(spec.prefix, original));
  }

  ~CopyPlan() { admin.Send("UNLOCK TABLES"); }

  void Describe(const TemplateTable& table) {
    if (table.original.empty()) return;
    Source& source = sources.at(table.original);
    const std::string where = fmt::format("table_schema={} AND table_name={}",
                                          QuoteText(spec.prefix), QuoteText(table.original));
    const Strings columns = admin.Column(
        "SELECT column_name FROM information_schema.columns WHERE IFNULL(generation_expression, "
        "'')='' AND " +
        where);
    source.columns = Join(Map(columns, QuoteName), ",");
    if (table.original_bytes > kMostAtOnce)
      source.slices = Source::Slices(admin, where, source.name, table.original_bytes);
  }

  fs::path FilesOf(const std::string& schema, const std::string& table) const {
    return server.local().data_folder.value() / schema / table;
  }

  const CatalogSpec& spec;
  const Server& server;
  Endpoint tenant_login;
  CopyRecord record;  // As it was before.
  WorkQueue queue;
  Connection admin;
  std::map<std::string, Source> sources;  // By the names of the originals.
  std::atomic<uint64_t> restored_tables{0};
};

// One worker's loop body. It takes a tenant, compares each table with what its script made, and
// fills those anew that differ. So a first copy, one that was killed and one that was written to
// are all the same to it. Its operations are bytes.
class TenantCopier {
 public:
  TenantCopier(Client& admin, CopyPlan& plan) : admin_(admin), plan_(plan), tenants_(plan.queue) {}

  StepResult operator()() {
    if (done_bytes_ == 0 && tasks_.empty() && !BeginTenant()) return kFinished;
    if (done_bytes_ == 0) {
      const Task task = std::move(tasks_.front());
      tasks_.pop_front();
      task(*this);
    }
    const uint64_t bytes = std::min(done_bytes_, kGiB);
    done_bytes_ -= bytes;
    return {.succeeded = static_cast<uint32_t>(bytes)};
  }

 private:
  using Task = std::function<void(TenantCopier&)>;

  const SchemaTemplate& contents() const { return plan_.spec.TemplateOf(tenant_); }
  std::string schema() const { return plan_.spec.SchemaName(tenant_); }
  bool is_new() const { return plan_.spec.FirstTableOf(tenant_) >= plan_.record.copied_tables; }
  // A migration has changed it for good, and only what was lost comes back.
  bool is_altered() const { return plan_.record.is_altered && !is_new(); }

  bool BeginTenant() {
    const std::optional<uint64_t> tenant = tenants_.Next();
    if (!tenant) return false;
    tenant_ = *tenant;
    filled_.clear();
    admin_.Run("USE " + schema());
    for (const TemplateTable& table : contents().tables)
      tasks_.emplace_back([&table](TenantCopier& self) { self.Mend(table); });
    tasks_.emplace_back(&TenantCopier::FinishTenant);
    return true;
  }

  // Nothing if it cannot be read, as after an import that was killed.
  std::optional<bool> HasRows(const TemplateTable& table) {
    const Reply reply =
        admin_.connection().Send(fmt::format("SELECT 1 FROM {} LIMIT 1", QuoteName(table.name)));
    return reply.error == 0 ? std::optional(reply.rows > 0) : std::nullopt;
  }

  bool IsAsItShouldBe(const TemplateTable& table) {
    // A sign-up has brought any other rows.
    if ((is_new() || is_altered()) && table.original.empty()) return true;
    if (is_altered()) return HasRows(table) == true;
    return ChecksumOf(admin_.connection(), table.name) == table.checksum;
  }

  void Mend(const TemplateTable& table) {
    if (IsAsItShouldBe(table)) {
      done_bytes_ += BytesOf(table);
      return;
    }
    // The rows already show what the triggers did.
    for (const auto& [object, sql] : contents().others) {
      if (filled_.empty() && object.kind == ObjectKind::kTrigger)
        admin_.Run(InSchema(DropObjectSql(object), schema()));
    }
    filled_.push_back(QuoteName(table.name));
    if (!is_new()) ++plan_.restored_tables;

    const std::optional<bool> has_rows = HasRows(table);
    if (!has_rows) Remake(table, DefinitionInTemplate(table));
    Source* source = table.original.empty() ? nullptr : &plan_.sources.at(table.original);
    if (source != nullptr && source->is_importable && Import(table)) return;
    if (has_rows == true || !is_new()) Empty(table);
    if (source == nullptr) return InsertOwnRows(table);
    // Backwards, since each goes in front of the others.
    for (size_t left = source->slices.size(); left > 0; --left) {
      tasks_.emplace_front([&table, source, slice = left - 1](TenantCopier& self) {
        self.admin_.Run(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} WHERE {3}",
                                    QuoteName(table.name), source->columns, source->name,
                                    source->slices[slice]));
        self.done_bytes_ += table.original_bytes / source->slices.size();
      });
    }
  }

  // False if the server finds that the table is not like its original. It is then empty.
  bool Import(const TemplateTable& table) {
    const std::string definition = ShowCreateTable(admin_.connection(), schema(), table.name);
    const std::string alter = "ALTER TABLE " + QuoteName(table.name);
    const fs::path files = plan_.FilesOf(schema(), table.name);
    const bool is_imported = Try(alter + " DISCARD TABLESPACE") && [&] {
      CopyExport(plan_.FilesOf(plan_.spec.prefix, table.original), files);
      return Try(alter + " IMPORT TABLESPACE");
    }();
    if (is_imported) {
      RemoveExportConfig(files);
      done_bytes_ += table.original_bytes;
    } else {
      plan_.sources.at(table.original).is_importable = false;
      Remake(table, definition);
    }
    return is_imported;
  }

  bool Try(const std::string& sql) { return admin_.connection().ForEachRowUnless({}, sql, {}); }

  std::string DefinitionInTemplate(const TemplateTable& table) const {
    const CatalogSpec sample = plan_.spec.Samples()[plan_.spec.numbering().ClassOf(tenant_)];
    return InSchema(CreateTableSql(sample, plan_.server.info(), &table - contents().tables.data()),
                    schema());
  }

  void Remake(const TemplateTable& table, const std::string& definition) {
    admin_.Run("DROP TABLE IF EXISTS " + QuoteName(table.name));
    if (plan_.server.local().pid && IsPlainName(table.name))
      RemoveTablespaceFiles(plan_.FilesOf(schema(), table.name));
    AsTenant({definition});
  }

  // It keeps its definition, with any index that somebody has added.
  void Empty(const TemplateTable& table) {
    const std::string name = QuoteName(table.name);
    if (!Try("TRUNCATE TABLE " + name)) admin_.Run("DELETE FROM " + name);
    const Statement options(table.text.options);
    if (const SqlToken& first = options[options.Find(0, {"AUTO_INCREMENT"}) + 2]; first.IsNumber())
      admin_.Run(fmt::format("ALTER TABLE {} AUTO_INCREMENT={}", name, first.text));
  }

  void InsertOwnRows(const TemplateTable& table) {
    AsTenant(Map(table.rows, [&](const std::string& sql) { return InSchema(sql, schema()); }));
    done_bytes_ += BytesOf(table);
  }

  void FinishTenant() {
    Strings triggers;
    uint64_t count = 0;
    for (const auto& [object, statements] : contents().others) {
      if (object.kind != ObjectKind::kTrigger) continue;
      for (const std::string& sql : statements) triggers.push_back(InSchema(sql, schema()));
      ++count;
    }
    const bool may_lack_triggers = count > 0 && (!is_altered() || !filled_.empty());
    if (may_lack_triggers &&
        admin_.connection().Number(
            "SELECT COUNT(*) FROM information_schema.triggers WHERE event_object_schema=" +
            QuoteText(schema())) < count)
      AsTenant(triggers);

    for (const TemplateTable& table : contents().tables) {
      if (is_new() && table.has_own_rows()) AddOnce(filled_, QuoteName(table.name));
    }
    if (!filled_.empty()) admin_.Run("ANALYZE TABLE " + Join(filled_, ", "));
  }

  // For SQL that a user wrote.
  void AsTenant(const Strings& statements) {
    if (statements.empty()) return;
    if (!tenant_client_) tenant_client_ = std::make_shared<Client>(plan_.tenant_login);
    TenantSession session(*tenant_client_, plan_.server.endpoint());
    session.Run("USE " + schema());
    session.Run(EnterTemplateSql(contents()));
    for (const std::string& sql : statements) session.RunUnless(ErrorKind::kAlreadyExists, sql);
    session.Run(LeaveTemplateSql(contents()));
  }

  Client& admin_;
  CopyPlan& plan_;
  WorkQueue::Cursor tenants_;
  std::shared_ptr<Client> tenant_client_;
  uint64_t tenant_ = 0;
  std::deque<Task> tasks_;
  Strings filled_;           // The tenant's tables, with quotes.
  uint64_t done_bytes_ = 0;  // That no step has reported yet.
};

std::shared_ptr<Clients> OpenCopiers(Trial& trial, const Endpoint& admin, uint64_t tenants) {
  const auto clients = std::make_shared<Clients>();
  while (clients->size() < std::min({tenants, trial.recorder().name.threads, kMostCopiers})) {
    Client& client = clients->emplace_back(admin);
    client.Run(fmt::format(
        "SET foreign_key_checks=0, sql_mode='{},NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'",
        kSqlMode));
    if (MaySkipLog(trial)) client.Run("SET sql_log_bin=0");
    // Otherwise each row that is read is locked.
    if (trial.server().info().settings.Text("binlog_format") != "STATEMENT")
      client.Run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }
  return clients;
}

void Copy(Trial& trial, const IndexSet& tenants) {
  const CatalogSpec& spec = trial.spec();
  ProvideOriginals(trial);
  CopyPlan plan(trial, tenants);
  uint64_t bytes = 0;
  uint64_t new_bytes = 0;
  const uint64_t first_new = spec.SchemasFor(plan.record.copied_tables);
  tenants.ForEach([&](uint64_t tenant) {
    (tenant < first_new ? bytes : new_bytes) += BytesOf(spec.TemplateOf(tenant));
  });
  const auto make_step = [&](Client& client, size_t /*worker*/) -> Step {
    return TenantCopier(client, plan);
  };
  const Duration time =
      trial
          .Prepare({.title = new_bytes > 0 ? "Copying rows" : "Putting rows back",
                    .lead = {.unit = std::string(Progress::kByte),
                             .operations = std::max<uint64_t>(bytes + new_bytes, 1),
                             .make_step = make_step,
                             .clients = OpenCopiers(trial, plan.admin.endpoint(), tenants.size())},
                    .fills_disk = true})
          .elapsed;
  if (new_bytes > 0)
    trial.recorder().Conclude(kRowsCopied(
        "bytes"_a = as::RoughBytes(static_cast<double>(new_bytes)),
        "tenants"_a = FormatCountOf(spec.schemas() - first_new, "tenant"), "time"_a = time));
  if (plan.restored_tables > 0)
    trial.recorder().Conclude(
        kRowsRestored("tables"_a = FormatCountOf(plan.restored_tables, "table"), "time"_a = time));
}

}  // namespace

void CopyRealRows(Trial& trial) {
  const CatalogSpec& spec = trial.spec();
  CatalogRecord& record = trial.catalog().record();
  CopyRecord copies = record.copies();
  if (copies.is_written && (!spec.has_real_rows() || copies.is_altered))
    trial.recorder().Conclude(kRowsDiffer(
        "remains"_a = spec.has_real_rows() ? "putting their rows back could undo a migration"
                                           : "the rows that it added or updated are still there"));
  if (!spec.has_real_rows()) return;
  const uint64_t first = copies.is_written ? 0 : spec.SchemasFor(copies.copied_tables);
  if (first >= spec.schemas()) return;

  // Generated rows go with whatever else the script did not make.
  if (copies.is_written && !copies.is_altered) {
    record.ForgetRowsFrom(0);
    record.ForgetSeeds();
  }
  Copy(trial, IndexSet::FirstOf(first).MissingBelow(spec.schemas()));
  copies = record.copies();
  copies.copied_tables = spec.tables;
  copies.is_written = copies.is_written && copies.is_altered;
  record.NoteCopies(copies);
}

void ProvideOriginals(Trial& trial) {
  for (const TenantClass& each : trial.spec().classes()) {
    const LoadingProgress progress(trial.recorder().listener, trial.server(), each.name);
    ProvideOriginals(trial.catalog(), *each.contents, progress.Terms());
  }
}

void RemoveUnimportedFiles(Trial& trial, uint64_t schema) {
  const LocalServer& local = trial.server().local();
  for (const TemplateTable& table : trial.spec().TemplateOf(schema).tables) {
    if (local.pid && !table.original.empty() && IsPlainName(table.name))
      RemoveTablespaceFiles(local.data_folder.value() / trial.spec().SchemaName(schema) /
                            table.name);
  }
}

LoadingProgress::~LoadingProgress() { listener_.Show(std::nullopt); }

ScriptTerms LoadingProgress::Terms() const {
  const auto watch = [this, began = Clock::now(), shown = Duration()](uint64_t done,
                                                                      uint64_t all) mutable {
    const Duration elapsed = Clock::now() - began;
    if (elapsed - shown < kTick) return;
    shown = elapsed;
    if (folder_) FileSystem(*folder_).StopBeforeFull();
    listener_.Show(Progress{.activity = title_,
                            .unit = Progress::kByte,
                            .elapsed = elapsed,
                            .operations = done,
                            .share = std::min(1.0, Ratio(done, all)),
                            .per_second = Ratio(done, Seconds(elapsed))});
  };
  return {.data_folder = folder_, .watch = watch};
}

}  // namespace mtbench
