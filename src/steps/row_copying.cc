#include "mtbench/server/tablespace_files.h"
#include "mtbench/steps/lifecycle.h"
#include "steps/copy_sources.h"

namespace mtbench {
namespace {

constexpr FindingKind kRowsCopied{
    "rows_copied", "Rows",
    "{bytes} of real rows, copied into {tenants} in {time} outside the timing"};
constexpr FindingKind kRowsRestored{
    "rows_restored", "Rows",
    "put back as they were in {tables} that {change}, in {time} outside the timing"};
constexpr auto kRowsDiffer =
    CaveatKind("rows_differ", "Rows", "an earlier run has written to the tenants, and {remains}",
               "for a clean start, drop the catalog");

uint64_t BytesOf(const TemplateTable& table) {
  return table.original_bytes +
         SumOf(table.rows, [](const std::string& sql) { return sql.size(); });
}

uint64_t BytesOf(const SchemaTemplate& contents) {
  return SumOf(contents.tables, [](const TemplateTable& table) { return BytesOf(table); });
}

// What all workers share.
struct CopyWork {
  const CatalogSpec& spec;
  const Server& server;
  Endpoint tenant_login;
  CopyRecord record;  // As it was before.
  WorkQueue tenants;
  CopySources sources;
  std::atomic<uint64_t> restored_tables{0};
};

// One worker's loop body. It takes a tenant, compares each table with what its script made, and
// fills those anew that differ. So a first copy, one that was killed and one that was written to
// are all the same to it. Its operations are bytes.
class TenantCopier {
 public:
  TenantCopier(Client& admin, CopyWork& work)
      : admin_(admin), work_(work), tenants_(work.tenants) {}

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

  const SchemaTemplate& contents() const { return work_.spec.TemplateOf(tenant_); }
  std::string schema() const { return work_.spec.SchemaName(tenant_); }
  bool is_new() const { return work_.spec.FirstTableOf(tenant_) >= work_.record.copied_tables; }
  // A migration has changed it for good, and only what was lost comes back.
  bool is_altered() const { return work_.record.is_altered && !is_new(); }

  bool BeginTenant() {
    const std::optional<uint64_t> tenant = tenants_.Next();
    if (!tenant) return false;
    tenant_ = *tenant;
    is_open_ = false;
    admin_.Run("USE " + schema());
    for (const TemplateTable& table : contents().tables) {
      if (const auto files = FilesOf(table); files && IsImportUnfinished(*files))
        Remake(table, DefinitionInTemplate(table));
    }
    for (const TemplateTable& table : contents().tables)
      tasks_.emplace_back([&table](TenantCopier& self) { self.Mend(table); });
    tasks_.emplace_back(&TenantCopier::FinishTenant);
    return true;
  }

  // Nothing if it cannot be read.
  std::optional<bool> HasRows(const TemplateTable& table) {
    const std::string sql = fmt::format("SELECT 1 FROM {} LIMIT 1", QuoteName(table.name));
    bool has_rows = false;
    if (!admin_.connection().ForEachRowUnless({ErrorKind::kMissing, ErrorKind::kOther}, sql,
                                              [&](Connection::Row /*row*/) { has_rows = true; }))
      return std::nullopt;
    return has_rows;
  }

  bool IsAsItShouldBe(const TemplateTable& table) {
    // A sign-up has brought any other rows.
    if ((is_new() || is_altered()) && table.original.empty()) return true;
    if (is_altered()) return HasRows(table) == true;
    return ChecksumOf(admin_.connection(), table.name) == table.checksum;
  }

  void Mend(const TemplateTable& table) {
    const bool is_right = IsAsItShouldBe(table);
    if (!is_right || (is_new() && table.has_own_rows()))
      unanalysed_.push_back(QuoteName(table.name));
    if (is_right) {
      done_bytes_ += BytesOf(table);
      return;
    }
    if (!std::exchange(is_open_, true)) OpenTenant();
    if (!is_new()) ++work_.restored_tables;

    const std::optional<bool> has_rows = HasRows(table);
    if (!has_rows) Remake(table, DefinitionInTemplate(table));
    if (!table.original.empty() && Import(table, work_.sources.Of(table))) return;
    if (has_rows == true || !is_new()) Empty(table);
    table.original.empty() ? InsertOwnRows(table) : InsertSlices(table, work_.sources.Of(table));
  }

  // Before any of its tables is filled.
  void OpenTenant() {
    for (const SchemaObject& other :
         ListSchema(admin_.connection(), work_.spec, tenant_, Listing::kNamesAndTypes).others) {
      if (work_.spec.TableNumber(tenant_, other.name))
        throw Failure("{}.{} is no longer a table, and no row may go through it; remove it",
                      schema(), other.name);
    }
    for (const auto& [object, sql] : contents().others) {
      if (object.kind == ObjectKind::kSequence && !is_new() && !is_altered())
        AsTenant({fmt::format("ALTER SEQUENCE {} RESTART", QuoteName(object.name)),
                  InSchema(sql.back(), schema())});
      // The rows already show what the triggers did.
      if (object.kind == ObjectKind::kTrigger)
        admin_.Run(InSchema(DropObjectSql(object), schema()));
    }
  }

  // Each is a task of its own, and they come next.
  void InsertSlices(const TemplateTable& table, const CopySource& source) {
    auto place = tasks_.begin();
    for (const std::string& slice : source.slices) {
      const auto insert = [&](TenantCopier& self) {
        self.admin_.Run(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} WHERE {3}",
                                    QuoteName(table.name), source.columns, source.name, slice));
        self.done_bytes_ += table.original_bytes / source.slices.size();
      };
      place = tasks_.insert(place, insert) + 1;
    }
  }

  // False if it cannot be done, as when somebody has given the table another index.
  bool Import(const TemplateTable& table, CopySource& source) {
    if (!source.is_importable) return false;
    const std::string definition = ShowCreateTable(admin_.connection(), schema(), table.name);
    const std::string alter = "ALTER TABLE " + QuoteName(table.name);
    const fs::path files = FilesOf(table).value();
    BeginImport(source.files, files);
    if (!Try(alter + " DISCARD TABLESPACE")) {
      EndImport(files);
      return false;
    }
    PlaceImport(source.files, files);
    if (!Try(alter + " IMPORT TABLESPACE")) {
      source.is_importable = false;
      Remake(table, definition);
      return false;
    }
    EndImport(files);
    done_bytes_ += table.original_bytes;
    return true;
  }

  std::optional<fs::path> FilesOf(const TemplateTable& table) const {
    return ImportPath(work_.server, schema(), table);
  }

  bool Try(const std::string& sql) { return admin_.connection().ForEachRowUnless({}, sql, {}); }

  std::string DefinitionInTemplate(const TemplateTable& table) const {
    const CatalogSpec sample = work_.spec.Samples()[work_.spec.numbering().ClassOf(tenant_)];
    return InSchema(CreateTableSql(sample, work_.server.info(), &table - contents().tables.data()),
                    schema());
  }

  void Remake(const TemplateTable& table, const std::string& definition) {
    admin_.Run("DROP TABLE IF EXISTS " + QuoteName(table.name));
    if (const auto files = FilesOf(table)) RemoveTablespaceFiles(*files);
    AsTenant({definition});
  }

  // It keeps its definition, with any index that somebody has added.
  void Empty(const TemplateTable& table) {
    const std::string name = QuoteName(table.name);
    if (!Try("TRUNCATE TABLE " + name)) {  // It is system-versioned.
      admin_.Run("DELETE FROM " + name);
      admin_.Run("DELETE HISTORY FROM " + name);
    }
    if (const std::optional<uint64_t> next = table.NextId())
      admin_.Run(fmt::format("ALTER TABLE {} AUTO_INCREMENT={}", name, *next));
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
    const bool may_lack_triggers = count > 0 && (!is_altered() || is_open_);
    if (may_lack_triggers &&
        admin_.connection().Number(
            "SELECT COUNT(*) FROM information_schema.triggers WHERE event_object_schema=" +
            QuoteText(schema())) < count)
      AsTenant(triggers);
    if (!unanalysed_.empty())
      admin_.Run("ANALYZE TABLE " + Join(std::exchange(unanalysed_, {}), ", "));
  }

  // For SQL that a user wrote.
  void AsTenant(const Strings& statements) {
    if (statements.empty()) return;
    if (!tenant_client_) tenant_client_ = std::make_shared<Client>(work_.tenant_login);
    TenantSession session(*tenant_client_, work_.server.endpoint());
    session.Run("USE " + schema());
    session.Run(EnterTemplateSql(contents()));
    for (const std::string& sql : statements) session.RunUnless(ErrorKind::kAlreadyExists, sql);
    session.Run(LeaveTemplateSql(contents()));
  }

  Client& admin_;
  CopyWork& work_;
  WorkQueue::Cursor tenants_;
  std::shared_ptr<Client> tenant_client_;
  uint64_t tenant_ = 0;
  std::deque<Task> tasks_;
  bool is_open_ = false;
  Strings unanalysed_;       // With quotes.
  uint64_t done_bytes_ = 0;  // That no step has reported yet.
};

std::shared_ptr<Clients> OpenCopiers(Trial& trial, const Endpoint& admin, uint64_t tenants) {
  const auto clients = std::make_shared<Clients>();
  while (clients->size() < std::min({tenants, trial.recorder().name.threads, kMostCopiers})) {
    Client& client = clients->emplace_back(admin);
    client.Run(fmt::format(
        "SET foreign_key_checks=0, sql_mode='{},NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'",
        kSqlMode));
    if (MaySkipBinaryLog(trial)) client.Run("SET sql_log_bin=0");
    // Otherwise each row that is read is locked.
    if (trial.server().info().settings.Text("binlog_format") != "STATEMENT")
      client.Run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }
  return clients;
}

void Copy(Trial& trial, const IndexSet& tenants) {
  const CatalogSpec& spec = trial.spec();
  ProvideOriginals(trial);
  CopyWork work{spec,
                trial.server(),
                trial.topology().EndpointOf(Login::kTenant),
                trial.catalog().record().copies(),
                WorkQueue(tenants),
                CopySources(trial)};
  uint64_t bytes = 0;
  uint64_t new_bytes = 0;  // From originals.
  uint64_t new_tenants = 0;
  const uint64_t first_new = spec.SchemasFor(work.record.copied_tables);
  tenants.ForEach([&](uint64_t tenant) {
    const SchemaTemplate& contents = spec.TemplateOf(tenant);
    bytes += BytesOf(contents);
    if (tenant < first_new || !contents.has_originals()) return;
    new_bytes += contents.original_bytes();
    ++new_tenants;
  });
  const auto make_step = [&](Client& client, size_t /*worker*/) -> Step {
    return TenantCopier(client, work);
  };
  const Activity copying{.unit = std::string(Progress::kByte),
                         .operations = std::max<uint64_t>(bytes, 1),
                         .make_step = make_step,
                         .clients = OpenCopiers(trial, work.sources.login(), tenants.size())};
  const char* title = work.record.is_written ? "Putting rows back" : "Copying rows";
  const Duration time =
      trial.Prepare({.title = title, .lead = copying, .fills_disk = true}).elapsed;
  if (new_bytes > 0)
    trial.recorder().Conclude(
        kRowsCopied("bytes"_a = as::RoughBytes(static_cast<double>(new_bytes)),
                    "tenants"_a = FormatCountOf(new_tenants, "tenant"), "time"_a = time));
  if (work.restored_tables > 0)
    trial.recorder().Conclude(kRowsRestored(
        "tables"_a = FormatCountOf(work.restored_tables, "table"),
        "change"_a = work.record.is_altered ? "had none left" : "had changed", "time"_a = time));
}

}  // namespace

bool HasLostRowsInMemory(Trial& trial) {
  const CatalogSpec& spec = trial.spec();
  const uint64_t copied =
      std::min(trial.catalog().record().copies().copied_tables, spec.numbering().cycle_tables());
  for (uint64_t table = 0; table < copied; ++table) {
    if (const TemplateTable& own = spec.DefinitionOf(table).table;
        own.is_in_memory() && own.has_own_rows())
      return trial.server()
                 .admin()
                 .Send(fmt::format("SELECT 1 FROM {} LIMIT 1", spec.FullName(table)))
                 .rows == 0;
  }
  return false;
}

void CopyRealRows(Trial& trial) {
  const CatalogSpec& spec = trial.spec();
  CatalogRecord& record = trial.catalog().record();
  if (HasLostRowsInMemory(trial)) record.NoteWrites();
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

}  // namespace mtbench
