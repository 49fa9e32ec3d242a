#include "cli/common_flags.h"
#include "cli/options.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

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

}  // namespace

SchemaFiles::SchemaFiles(const Arguments& arguments) {
  if (const auto file = arguments.Find(flag::kTwin)) twin = Twin::Read(*file);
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
  // Another log than the twin's has rates of its own.
  const bool has_other_log =
      arguments.IsOptional(flag::kTenant) && !arguments.IsOptional(kWorkloadFlag);
  workload = ReadWorkloadFiles(arguments.FindEach(kWorkloadFlag), Map(classes, &TenantClass::name),
                               twin && !has_other_log ? twin->traffic : std::nullopt);
  for (const TenantClass& each : classes) {
    const UserScript& script = *each.contents->script;
    for (const std::string& note : InFile(script.origin(), script.preview().notes))
      AddOnce(notes, note);
  }
}

}  // namespace mtbench
