#include "cli/common_flags.h"

namespace mtbench {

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
  return {&flag::kTables,  &flag::kTablesPerSchema, &flag::kPrefix,        &flag::kLayout,
          &flag::kEngine,  &flag::kShape,           &flag::kDdl,           &flag::kTenant,
          &flag::kTenants, &flag::kTenantRows,      &flag::kTenantAccounts};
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
           {&flag::kMode, &flag::kConfig, &flag::kFilter, &flag::kListTests, &flag::kHelp,
            &flag::kPrint, &flag::kVersion}},
          {"Your own server", ServerFlags()},
          {"Sandbox (a private server, started unless you name your own)", SandboxFlags()},
          {"Catalog", CatalogFlags()},
          {"Load", {&flag::kThreads, &flag::kPin, &flag::kSeed, &flag::kTimeout}},
          {"For some modes only", ModeFlags()},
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
