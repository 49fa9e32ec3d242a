#include "cli/common_flags.h"

#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

// Of NAME=N,NAME=N. An item without a name has an empty one.
std::optional<Shares> ParseNamedCounts(const std::string& text) {
  Shares counts;
  for (const std::string_view item : Split(text, ',')) {
    const size_t equals = item.rfind('=');
    const bool has_name = equals != std::string_view::npos;
    const std::string name(has_name ? Trim(item.substr(0, equals)) : "");
    const auto count = ParseCount(Trim(item.substr(has_name ? equals + 1 : 0)));
    if (!count || *count > kMostTables || has_name == name.empty() ||
        Includes(counts, name, &Shares::value_type::first))
      return std::nullopt;
    counts.emplace_back(name, *count);
  }
  return counts;
}

}  // namespace

ValueType<Shares> takes::Mix() {
  const auto is_mix = [](const Shares& shares) {
    const uint64_t all = SumOf(shares, &Shares::value_type::second);
    return all > 0 && all <= TenantClass::kLargestShare &&
           !Includes(shares, "", &Shares::value_type::first);
  };
  return Only<Shares>(
      {"CLASS=N,...", "", ParseNamedCounts}, is_mix,
      fmt::format("each class once, such as large=1,small=100, with 1 to {} tenants in all",
                  TenantClass::kLargestShare));
}

ValueType<RowCounts> takes::Rows() {
  const auto parse = [](const std::string& text) -> std::optional<RowCounts> {
    const std::optional<Shares> counts = ParseNamedCounts(ToLower(text));
    if (!counts || counts->empty()) return std::nullopt;
    RowCounts rows;
    for (const auto& [table, count] : *counts)
      (table.empty() ? rows.each : rows.by_table[table]) = count;
    return rows;
  };
  return {"[TABLE=]N,...",
          fmt::format("one number for all tables, one for each that is named, or both, such as "
                      "100,orders=5k; at most {}",
                      kMostTables),
          parse, &RowCounts::Text};
}

ValueType<uint64_t> takes::PageSize() {
  const auto is_page_size = [](uint64_t size) {
    return std::has_single_bit(size) && size >= 4 * kKiB && size <= 64 * kKiB;
  };
  return Only(Bytes(), is_page_size, "4k, 8k, 16k, 32k or 64k");
}

ValueType<std::string> takes::Prefix() {
  return Only(Text("NAME"), IsValidPrefix,
              "up to 40 lower-case letters, digits and underscores, starting with a letter");
}

ValueType<SharedTemplate> takes::BuiltInShape() {
  return {"NAME", "one of " + ListShapes(), FindShape,
          [](const SharedTemplate& known) { return known->shape; }};
}

ValueType<std::string> takes::Pattern() {
  constexpr size_t kLongest = 500;
  return Only(
      Text("REGEX"), [](const std::string& text) { return text.size() <= kLongest; },
      fmt::format("a regular expression of up to {} characters", kLongest));
}

FlagList ServerFlags() {
  return {&flag::kHost,
          &flag::kPort,
          &flag::kSocket,
          &flag::kUser,
          &flag::kPassword,
          &flag::kDefaultsFile,
          &flag::kDefaultsExtraFile,
          &flag::kLoginPath,
          &flag::kSslMode,
          &flag::kSslCa,
          &flag::kSslCert,
          &flag::kSslKey,
          &flag::kGetServerPublicKey,
          &flag::kNoDefaults,
          &flag::kAllowSetGlobal};
}

FlagList SandboxFlags() {
  return {&flag::kSandbox,      &flag::kSandboxParent, &flag::kMysqld,
          &flag::kServerConfig, &flag::kServerOption,  &flag::kVaryOption,
          &flag::kDurability,   &flag::kPageSize,      &flag::kServerCpus};
}

FlagList CatalogFlags() {
  return {&flag::kTables,    &flag::kTablesPerSchema, &flag::kPrefix,     &flag::kLayout,
          &flag::kEngine,    &flag::kShape,           &flag::kDdl,        &flag::kTenant,
          &flag::kTenantMix, &flag::kTenants,         &flag::kTenantRows, &flag::kTenantAccounts};
}

FlagList CaptureFlags() {
  return {&flag::kSchemas,     &flag::kClasses, &flag::kMask,
          &flag::kMaskColumns, &flag::kDuty,    &flag::kBusyThreads};
}

FlagList FlagsBesideCapture() {
  static const Flag kLog(kWorkloadFlag.name, kWorkloadFlag.type,
                         "A slow or general log (repeat it for rotated files), or mysql.slow_log");
  static const Flag kFolder(flag::kOut.name, flag::kOut.type, "A new folder for the twin");
  static const Flag kPlan(flag::kDryRun.name, flag::kDryRun.type,
                          "Say what would be read, and write nothing");
  FlagList flags = {&kLog, &kFolder, &kPlan, &flag::kQuiet, &flag::kTimeout};
  Extend(flags, ServerFlags());
  std::erase(flags, &flag::kAllowSetGlobal);
  return flags;
}

FlagList ModeFlags() {
  FlagList flags;
  for (const Mode& mode : Modes()) {
    for (const AnyFlag* flag : mode.flags) {
      if (!Includes(flags, flag->name, &AnyFlag::name)) flags.push_back(flag);
    }
  }
  return flags;
}

std::vector<FlagGroup> FlagGroups() {
  return {{"What",
           {&flag::kMode, &flag::kConfig, &flag::kTwin, &flag::kFilter, &flag::kListTests,
            &flag::kHelp, &flag::kPrint, &flag::kVersion}},
          {"Your own server", ServerFlags()},
          {"Sandbox (a private server, started unless you name your own)", SandboxFlags()},
          {"Catalog", CatalogFlags()},
          {"Load", {&flag::kThreads, &flag::kPin, &flag::kSeed, &flag::kTimeout}},
          {"For some modes only", ModeFlags()},
          {"For capture only", CaptureFlags()},
          {"Comparing", {&flag::kPaired, &flag::kPrecision}},
          {"Output",
           {&flag::kOut, &flag::kReport, &flag::kBenchmarkOut, &flag::kBenchmarkOutFormat,
            &flag::kBenchmarkFormat, &flag::kRepetitions, &flag::kProfile, &flag::kProfiled,
            &flag::kLockSource, &flag::kDryRun, &flag::kForce, &flag::kQuiet}}};
}

FlagList AllFlags() {
  FlagList flags;
  for (const FlagGroup& group : FlagGroups()) Extend(flags, group.flags);
  return flags;
}

}  // namespace mtbench
