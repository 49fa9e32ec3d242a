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
        "sandbox {} has a page size of {}, which cannot change; leave --page-size out, or choose "
        "another folder",
        settings.folder->string(), record.page_size);
  }
}

}  // namespace

SandboxSurvey::SandboxSurvey(const SandboxSettings& settings)
    : record(settings.folder ? SandboxRecord::Read(*settings.folder) : std::nullopt),
      program(FindProgramFor(settings, record)),
      room(FileSystem(SandboxLocation(settings)).Usable()) {
  if (settings.durability == Durability::kOff) FindSyncSuppressor();
  if (record) {
    CheckAgainst(*record, settings, program.dialect);
  } else {
    room.bytes -= std::min(room.bytes, EmptyServerBytes(settings.durability));
  }
}

}  // namespace mtbench
