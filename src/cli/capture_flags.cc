#include "cli/common_flags.h"
#include "cli/options.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

void RefuseOtherFlags(const Arguments& arguments) {
  if (arguments.All(flag::kMode).size() > 1)
    throw UsageError(
        "--mode capture reads production, and any other mode loads a server; run them apart");
  FlagList taken = CaptureFlags();
  Extend(taken, FlagsBesideCapture());
  Extend(taken, {&flag::kMode, &flag::kConfig});
  for (const AnyFlag* flag : AllFlags()) {
    if (arguments.Has(*flag) && !Includes(taken, flag->name, &AnyFlag::name))
      throw UsageError("--{} does not apply to --mode capture; leave it out", flag->name);
  }
  if (arguments.Has(flag::kMaskColumns) && !arguments.IsOn(flag::kMask))
    throw UsageError("--mask-columns has no effect without --mask; add that, or leave it out");
}

void ReadLogFlag(const Arguments& arguments, CaptureRequest& request) {
  const std::vector<fs::path> paths = arguments.FindEach(kWorkloadFlag);
  request.reads_log_table =
      paths.size() == 1 && paths[0].filename() == kSlowLogTable && !Exists(paths[0]);
  if (request.reads_log_table) return;
  for (const fs::path& path : paths) {
    if (request.masks && Exists(path) && !fs::is_regular_file(path) && !IsFolder(path))
      throw UsageError(
          "a pipe would be kept in a temporary file, unmasked; give --workload the log's own file");
  }
  request.log_files = ReadLogFiles(paths);
}

}  // namespace

bool AsksForCapture(const Arguments& arguments) {
  return std::ranges::any_of(arguments.All(flag::kMode),
                             std::bind_front(EqualsIgnoreCase, kCapture));
}

CaptureRequest ReadCaptureRequest(const CommandLine& line, Strings& warnings) {
  const Arguments& arguments = line.arguments;
  RefuseOtherFlags(arguments);
  CaptureRequest request{.schemas = arguments.Get(flag::kSchemas),
                         .classes = arguments.Get(flag::kClasses),
                         .duty = arguments.Get(flag::kDuty) / 100,
                         .busy_threads = arguments.Get(flag::kBusyThreads),
                         .masks = arguments.IsOn(flag::kMask)};
  for (const std::string& list : arguments.All(flag::kMaskColumns)) {
    for (const std::string& name : Split(list, ','))
      request.masked_numbers.emplace_back(Trim(name));
  }
  if (!arguments.IsOn(flag::kDryRun)) {
    request.folder = arguments.Find(flag::kOut);
    if (!request.folder) throw UsageError("--mode capture needs --out DIR, for the twin");
  }
  ReadLogFlag(arguments, request);
  request.server = ReadServerAsClientsDo(line, warnings);
  request.server.timeout = std::chrono::ceil<std::chrono::seconds>(arguments.Get(flag::kTimeout));
  return request;
}

}  // namespace mtbench
