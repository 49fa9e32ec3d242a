#include "mtbench/run/sandbox_plan.h"

#include "mtbench/catalog/footprint.h"

namespace mtbench {
namespace {

std::optional<SandboxRecord> ReadRecord(const SandboxSettings& settings) {
  return settings.folder ? SandboxRecord::Read(*settings.folder) : std::nullopt;
}

ServerProgram FindProgramFor(const SandboxSettings& settings) {
  const std::optional<SandboxRecord> record = ReadRecord(settings);
  const bool as_before = record && !settings.program && fs::exists(record->program);
  return ServerProgram::Find(as_before ? record->program : settings.program);
}

void CheckAgainst(const SandboxRecord& record, const SandboxSettings& settings,
                  const Dialect& dialect) {
  if (record.series != dialect.Series()) {
    throw Refusal(
        "sandbox {} holds the data of {}, not of {}; name that server with --mysqld, or choose "
        "another folder",
        settings.folder->string(), record.series, dialect.Series());
  }
  if (settings.page_size.value_or(record.page_size) != record.page_size) {
    throw Refusal(
        "sandbox {} has a page size of {}, which cannot change; leave --page-size out, or choose "
        "another folder",
        settings.folder->string(), record.page_size);
  }
}

}  // namespace

SandboxPlan::SandboxPlan(const Case& test, bool force) : program(FindProgramFor(test.sandbox)) {
  const SandboxSettings& settings = test.sandbox;
  const std::optional<SandboxRecord> record = ReadRecord(settings);
  if (settings.durability == Durability::kOff) FindSyncSuppressor();
  if (record) CheckAgainst(*record, settings, program.dialect);
  page_size = record ? record->page_size : settings.page_size.value_or(page_size);
  if (test.mode->catalog_use == CatalogUse::kNone) return;

  CatalogSpec spec =
      test.catalog.ForNewCatalog(test.workload->DefaultTables(nullptr), Layout::kFile);
  Storage storage{program.dialect, page_size, HasBinaryLog(settings.durability, program.dialect)};
  DiskSpace usable = FileSystem(SandboxLocation(settings)).Usable();
  if (!record) usable.bytes -= std::min(usable.bytes, EmptyServerBytes(settings.durability));
  const DiskSpace need = EstimateFootprint(spec, spec.tables, storage);
  if (usable.Holds(need)) return;

  if (!test.catalog.layout && !test.catalog.implied_layout && spec.is_innodb()) {
    spec.layout = auto_layout = kDensestLayout;
    if (!record && !settings.page_size) storage.page_size = page_size = kDensestPageSize;
    note = fmt::format(
        "A file per table would take about {} and {} inodes, more than the disk has to spare ({}), "
        "so the layout is '{}' with {} KiB pages.",
        FormatBytes(static_cast<double>(need.bytes)), FormatCount(need.inodes),
        FormatBytes(static_cast<double>(usable.bytes)), kLayouts.Name(auto_layout),
        page_size / kKiB);
  }
  // A sandbox that exists may hold some of the tables already; only its server can tell.
  if (record || force) return;
  if (const auto lack = ExplainLackOfSpace(spec, spec.tables, storage, usable,
                                           {.layout = true, .page_size = true})) {
    throw Refusal("{} (the sandbox goes into {}; --sandbox DIR puts it elsewhere)", *lack,
                  SandboxLocation(settings).string());
  }
}

}  // namespace mtbench
