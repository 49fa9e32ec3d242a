#include "cli/server_option_flags.h"

#include "cli/common_flags.h"
#include "mtbench/server/server_options.h"

namespace mtbench {
namespace {

constexpr std::string_view kFilePerTable = "innodb_file_per_table";

std::string ReadServerOption(std::string_view option) {
  option = Trim(option);
  if (option.starts_with("--")) option.remove_prefix(2);
  const std::string name = ReplaceAll(ToLower(Trim(option.substr(0, option.find('=')))), "-", "_");
  if (!IsPlainName(ReplaceAll(name, ".", ""))) {
    // What follows a space or a colon may be a secret.
    throw UsageError(
        "--server-option takes NAME=VALUE or NAME, unlike the one that starts with '{}'",
        name.substr(0, name.find_first_of(" \t:")));
  }
  if (ServerOption(name).IsReserved()) {
    throw UsageError(
        "the sandbox sets {} itself, to stay private and within its folder; see --sandbox and "
        "--page-size, or start a server of your own",
        name);
  }
  return Contains(option, "=")
             ? fmt::format("{}={}", name, ServerOption(std::string(option)).value())
             : name;
}

// What takes the place of `setting` in this case, if anything does.
std::optional<std::string> Overruler(const Case& test, std::string_view setting) {
  // A tenant's script starts with the server's defaults, as it would in the mysql client.
  const auto& script = test.catalog.script;
  if (script && script->use() == ScriptUse::kTenant &&
      (setting == "sql_mode" || setting == "default_storage_engine"))
    return std::nullopt;
  if (IsSetInEverySession(setting)) return "mtbench sets it in each of its sessions";
  if (test.needs.use == CatalogUse::kNone) return std::nullopt;
  if (setting == "default_storage_engine") return "--engine decides that";
  if (!script && (setting == "character_set_server" || setting == "collation_server"))
    return "the built-in shapes are utf8mb4; tables from --ddl or --tenant would follow it";
  return std::nullopt;
}

}  // namespace

ServerOptions ReadServerOptions(const Arguments& arguments) {
  ServerOptions options;
  for (const std::string& option : arguments.All(flag::kServerOption))
    options.emplace_back(ReadServerOption(option));
  return options;
}

void ReconcileServerOptions(Case& test, std::vector<std::string>& warnings) {
  const auto overrule = [&](std::string_view setting, std::string_view reason) {
    if (test.Varies(setting))
      throw UsageError("varying {} would measure the same each time: {}", setting, reason);
    warnings.push_back(fmt::format("the server option {} has no effect: {}", setting, reason));
  };
  std::optional<bool> file_per_table;
  for (const ServerOption& option : test.sandbox.options) {
    const std::string& setting = option.setting();
    if (const auto reason = Overruler(test, setting)) overrule(setting, *reason);
    if (setting == kFilePerTable) file_per_table = option.IsOn();
  }

  CatalogRequest& catalog = test.catalog;
  if (!file_per_table || test.needs.use == CatalogUse::kNone) return;
  const Layout implied = *file_per_table ? Layout::kFile : Layout::kSystem;
  if (catalog.engine && !EqualsIgnoreCase(*catalog.engine, kInnoDb)) {
    overrule(kFilePerTable, "the tables are not InnoDB's");
  } else if (catalog.layout.value_or(implied) != implied) {
    overrule(kFilePerTable, "--layout decides that; leave one of them out");
  } else {
    (test.Varies(kFilePerTable) ? catalog.layout : catalog.implied_layout) = implied;
  }
}

std::vector<std::string> ReconcileConfigOptions(Case& test, const ServerOptions& options) {
  std::vector<std::string> overruled;
  for (const ServerOption& option : options) {
    if (const std::string& setting = option.setting(); Overruler(test, setting))
      overruled.push_back(setting);
  }

  const ServerOption* last = options.Find(kFilePerTable);
  const std::optional<bool> file_per_table = last != nullptr ? last->IsOn() : std::nullopt;
  CatalogRequest& catalog = test.catalog;
  if (!file_per_table || test.needs.use == CatalogUse::kNone) return overruled;
  const Layout implied = *file_per_table ? Layout::kFile : Layout::kSystem;
  if (catalog.layout.value_or(implied) != implied) {
    overruled.emplace_back(kFilePerTable);
  } else if (!catalog.engine || EqualsIgnoreCase(*catalog.engine, kInnoDb)) {
    catalog.implied_layout = implied;
  }
  return overruled;
}

}  // namespace mtbench
