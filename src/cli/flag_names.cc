#include "cli/flag_names.h"

#include <map>

#include "cli/common_flags.h"
#include "mtbench/base/nearest.h"

namespace mtbench {
namespace {

std::string PlainName(std::string_view name) { return ReplaceAll(ToLower(name), "_", "-"); }

// What other benchmarks and tools call a flag.
const std::map<std::string, std::string>& OtherNames() {
  static const std::map<std::string, std::string> kNames = {{"benchmark-min-time", "time"},
                                                            {"clients", "connections"},
                                                            {"concurrency", "threads"},
                                                            {"customers", "tenants"},
                                                            {"database", "prefix"},
                                                            {"duration", "time"},
                                                            {"json", "benchmark_format"},
                                                            {"jobs", "threads"},
                                                            {"my-cnf", "server-config"},
                                                            {"output", "out"},
                                                            {"runs", "benchmark_repetitions"},
                                                            {"schema", "tenant"},
                                                            {"seconds", "time"},
                                                            {"workers", "threads"}};
  return kNames;
}

}  // namespace

const AnyFlag* FindFlag(std::string_view name) {
  for (const AnyFlag* flag : AllFlags()) {
    if (PlainName(flag->name) == PlainName(name)) return flag;
  }
  return nullptr;
}

std::string SuggestFlag(std::string_view name, std::string_view lead) {
  std::map<std::string, std::string> meanings = OtherNames();
  for (const AnyFlag* flag : AllFlags()) meanings[PlainName(flag->name)] = flag->name;
  std::vector<std::string> names;
  names.reserve(meanings.size());
  for (const auto& [each, meaning] : meanings) names.push_back(each);
  const std::optional<std::string> nearest = Nearest(PlainName(name), names);
  return nearest ? fmt::format("did you mean {}{}?", lead, meanings.at(*nearest)) : "";
}

}  // namespace mtbench
