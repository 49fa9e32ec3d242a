#include "mtbench/steps/second_server.h"

#include "mtbench/catalog/footprint.h"

namespace mtbench {

SandboxSettings SettingsBeside(Trial& trial) {
  const Node& node = trial.node();
  const Sandbox* first = node.sandbox();
  SandboxSettings settings = first != nullptr ? first->settings() : trial.setup().spare;
  settings.folder.reset();
  settings.page_size = node.info().page_size();
  if (first != nullptr) {
    // There it is on the same disk, and is cleared away after a killed run.
    settings.parent = first->scratch_folder();
    settings.program = first->program().path;
  } else if (node.info().settings.Number("lower_case_table_names") == 1) {
    settings.options.emplace_back("lower_case_table_names=1");
  }
  if (const CatalogSpec& spec = trial.spec(); !node.dialect().obeys_tablespace_clause())
    settings.options.push_back(
        fmt::format("innodb_file_per_table={:d}", spec.layout == Layout::kFile));
  // An event would change what is about to be compared.
  settings.options.emplace_back("event_scheduler=OFF");
  return settings;
}

std::unique_ptr<Sandbox> MakeEmptySandbox(Trial& trial, SandboxSettings settings) {
  const ServerProgram program = ServerProgram::Find(settings.program);
  trial.Note(fmt::format("Making an empty sandbox of {}", program.dialect.Name()));
  return std::make_unique<Sandbox>(std::move(settings), program, trial.node().endpoint().timeout);
}

void RequireRoomBeside(Trial& trial, const SandboxSettings& settings) {
  const ServerInfo& server = trial.node().info();
  DiskSpace data = EstimateFootprint(trial.spec(), trial.spec().tables, Storage::Of(server));
  data.bytes += EmptyServerBytes(settings, server.dialect);
  if (trial.node().sandbox() != nullptr)
    data.bytes = AllocatedBytes(trial.node().sandbox()->data_folder()).value_or(data.bytes);
  const FileSystem disk(SandboxLocation(settings));
  if (disk.Usable().Holds(data)) return;
  throw Failure(
      "a second server needs about {} and {} inodes in {}, and that disk has {} and {} to spare; "
      "free some, or use fewer tables",
      FormatBytes(static_cast<double>(data.bytes)), FormatCount(data.inodes), disk.folder.string(),
      FormatBytes(static_cast<double>(disk.Usable().bytes)), FormatCount(disk.Usable().inodes));
}

}  // namespace mtbench
