#include "cli/schema_file.h"

#include "cli/common_flags.h"

namespace mtbench {
namespace {

constexpr SizeLimit kLargestSchema{
    16, "dump the schema with --no-data, and let --tenant-rows fill its tables"};

UserScript ReadTenantFile(const fs::path& file, const Arguments& arguments) {
  for (const AnyFlag* other : std::initializer_list<const AnyFlag*>{
           &flag::kDdl, &flag::kShape, &flag::kEngine, &flag::kTablesPerSchema}) {
    if (arguments.Has(*other))
      throw UsageError("--tenant says what each schema holds; leave --{} out", other->name);
  }
  return {ReadSqlFile(file, "--tenant file", kLargestSchema), file.string(), ScriptUse::kTenant,
          file.parent_path()};
}

UserScript ReadDdlFile(const fs::path& file, const Arguments& arguments) {
  if (arguments.Has(flag::kShape))
    throw UsageError("--ddl and --shape both say what a table looks like; give one of them");
  const std::string text = ReadSqlFile(file, "--ddl file");
  if (Printable(text) != text) {
    throw UsageError(
        "cannot use {}: it is not UTF-8 text; dump it with --default-character-set=utf8mb4 "
        "--no-data",
        file.string());
  }
  return {WithoutClientDecoration(text), file.string(), ScriptUse::kTable};
}

}  // namespace

SchemaFile::SchemaFile(const Arguments& arguments) {
  if (const auto tenant = arguments.Find(flag::kTenant)) {
    script = std::make_shared<UserScript>(ReadTenantFile(*tenant, arguments));
  } else if (const auto table = arguments.Find(flag::kDdl)) {
    script = std::make_shared<UserScript>(ReadDdlFile(*table, arguments));
  }
  if (script) sketch = std::make_shared<SchemaTemplate>(SchemaTemplate::Sketch(*script));
}

}  // namespace mtbench
