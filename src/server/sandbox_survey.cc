#include "mtbench/server/sandbox_survey.h"

#include <algorithm>

#include "mtbench/base/error.h"
#include "mtbench/server/sandbox.h"

namespace mtbench {
namespace {

ServerProgram FindProgramFor(const SandboxSettings& settings,
                             const std::optional<SandboxRecord>& record) {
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
        "sandbox {} has a page size of {}, which cannot change; {}, or choose another folder",
        settings.folder->string(), record.page_size,
        settings.config_options.empty() ? "leave --page-size out" : "give that as --page-size");
  }
}

}  // namespace

SandboxSurvey::SandboxSurvey(const SandboxSettings& settings)
    : record(settings.folder ? SandboxRecord::Read(*settings.folder) : std::nullopt),
      program(FindProgramFor(settings, record)),
      usable(FileSystem(SandboxLocation(settings)).Usable()) {
  if (settings.durability == Durability::kOff) FindSyncSuppressor();
  if (record) CheckAgainst(*record, settings, program.dialect);
}

DiskSpace SandboxSurvey::RoomWith(const SandboxSettings& settings) const {
  DiskSpace room = usable;
  if (!record) room.bytes -= std::min(room.bytes, EmptyServerBytes(settings, program.dialect));
  return room;
}

uint64_t KeptRedoBytes(const SandboxSettings& settings) {
  if (!settings.folder) return 0;
  const fs::path data = *settings.folder / "data";
  uint64_t bytes = AllocatedBytes(data / "#innodb_redo").value_or(0);
  std::error_code missing;
  for (int i = 0; !missing; ++i) {
    const uint64_t size = fs::file_size(data / fmt::format("ib_logfile{}", i), missing);
    if (!missing) bytes += size;
  }
  return bytes;
}

}  // namespace mtbench
