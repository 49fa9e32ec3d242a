#include "cli/common_flags.h"
#include "cli/options.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

constexpr size_t kMostClasses = 100;

// Without the endings that a dump has.
std::string NameOfFile(fs::path file) {
  if (!file.has_filename()) file = file.parent_path();
  while (IsOneOf(file.extension().string(), {".gz", ".zst", ".zstd", ".sql", ".dump"}))
    file = file.stem();
  return file.filename();
}

TenantClass GuessClass(UserScript script) {
  return TenantClass::Of(std::make_shared<SchemaTemplate>(
      SchemaTemplate::Guess(std::make_shared<UserScript>(std::move(script)))));
}

std::vector<TenantClass> ReadTenantFiles(const Arguments& arguments) {
  for (const AnyFlag* other :
       FlagList{&flag::kDdl, &flag::kShape, &flag::kEngine, &flag::kTablesPerSchema}) {
    if (arguments.Has(*other))
      throw UsageError("--tenant says what each schema holds; leave --{} out", other->name);
  }
  std::vector<TenantClass> classes;
  for (const fs::path& file : arguments.FindEach(flag::kTenant)) {
    for (UserScript& script : UserScript::OfTenants(file)) {
      const std::string name =
          script.schema().name.empty() ? NameOfFile(file) : script.schema().name;
      classes.emplace_back(GuessClass(std::move(script))).name = name;
    }
  }
  if (classes.size() > kMostClasses)
    throw UsageError(
        "the --tenant files have {} schemas, and the limit is {}; give one of each size",
        classes.size(), kMostClasses);

  // Customers on servers of their own may all have one name for their schema.
  const Strings names = Map(classes, &TenantClass::name);
  for (TenantClass& each : classes) {
    const UserScript& script = *each.contents->script;
    if (std::ranges::count(names, each.name) > 1 && !script.schema().is_one_of_many)
      each.name = NameOfFile(script.origin());
  }
  for (const TenantClass& each : classes) {
    if (std::ranges::count(classes, each.name, &TenantClass::name) > 1)
      throw UsageError(
          "two --tenant files would both give the class {}; rename one, or leave it out",
          each.name);
  }
  return classes;
}

TenantClass ReadDdlFile(const fs::path& file, const Arguments& arguments) {
  if (arguments.Has(flag::kShape))
    throw UsageError("--ddl and --shape both say what a table looks like; give one of them");
  const std::string text = ReadSqlFile(file, "--ddl file");
  if (Printable(text) != text)
    throw UsageError(
        "cannot use {}: it is not UTF-8 text; dump it with --default-character-set=utf8mb4 "
        "--no-data",
        file.string());
  return GuessClass({WithoutClientDecoration(text), file.string(), ScriptUse::kTable});
}

std::string WholeWorkloadFile(const TextFile& file) {
  std::string text;
  const Blocks blocks = file.Read();
  for (std::string_view block; !(block = blocks()).empty(); text += block) {
    if (text.size() + block.size() > WorkloadFile::kMostBytes)
      throw UsageError("it is no query log, and is over the limit of {} MiB for a workload file",
                       WorkloadFile::kMostBytes / kMiB);
  }
  return WithSqlLineEnds(text);
}

// A folder stands for all the files in it.
std::vector<fs::path> FilesAmong(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    std::set<fs::path> inside;
    std::error_code no_folder;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, no_folder))
      inside.insert(entry.path());
    if (inside.empty()) inside.insert(path);
    for (const fs::path& file : inside) {
      if (!AddOnce(files, file))
        throw UsageError("--workload has {} twice; give it once", file.string());
    }
  }
  return files;
}

// With just its script or its log.
Workload ReadWorkloadFiles(const std::vector<fs::path>& paths, const Strings& classes) {
  const std::vector<fs::path> files = FilesAmong(paths);
  std::vector<LogFile> logs;
  std::optional<std::string> text;
  for (const fs::path& path : files) {
    try {
      const TextFile file(path);
      if (const auto log = LogFile::Of(file, path)) {
        if (const LogFormat format = logs.emplace_back(*log).format; format != logs.front().format)
          throw UsageError(
              "a slow and a general log have the same statements; give only the slow one");
      } else if (files.size() == 1) {
        text = WholeWorkloadFile(file);
      } else if (!file.Read()().empty()) {  // A rotation can leave an empty one.
        throw UsageError(
            "it is no query log, and --workload takes either one workload file or the files of one "
            "log");
      }
    } catch (const UsageError& error) {
      throw UsageError("cannot use {}: {}", path.string(), error.what());
    }
  }
  if (text) return {.script = std::make_shared<WorkloadScript>(*text, files.front())};
  if (logs.empty() && !files.empty()) throw UsageError("all files of --workload are empty");
  if (logs.empty()) return {};
  return {.log = std::make_shared<QueryLog>(QueryLog::Read(logs, classes))};
}

}  // namespace

SchemaFiles::SchemaFiles(const Arguments& arguments) {
  const std::optional<Shares> mix = arguments.Find(flag::kTenantMix);
  if (arguments.Find(flag::kTenant)) {
    const std::vector<TenantClass> all = ReadTenantFiles(arguments);
    classes = mix ? WithShares(all, *mix) : all;
    for (const TenantClass& each : all) {
      const auto names_it = [&](const auto& share) {
        return EqualsIgnoreCase(share.first, each.name);
      };
      if (mix && std::ranges::none_of(*mix, names_it))
        notes.push_back(
            fmt::format("--tenant-mix does not name {}, so that class is left out", each.name));
    }
  } else if (const auto table = arguments.Find(flag::kDdl)) {
    classes = {ReadDdlFile(*table, arguments)};
  }
  workload = ReadWorkloadFiles(arguments.FindEach(kWorkloadFlag), Map(classes, &TenantClass::name));
  for (const TenantClass& each : classes) {
    const UserScript& script = *each.contents->script;
    for (const std::string& note : InFile(script.origin(), script.preview().notes))
      AddOnce(notes, note);
  }
}

}  // namespace mtbench
