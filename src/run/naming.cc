#include "mtbench/run/naming.h"

#include <algorithm>

namespace mtbench {

Labels RowLabels(const Case& test, const CatalogSpec& spec, const Labels& more) {
  Labels labels;
  if (test.mode->catalog_use != CatalogUse::kNone) {
    labels = {{"tables", std::to_string(spec.tables)}, {"layout", kLayouts.Name(spec.layout)}};
  }
  for (const Labels& source : {test.workload->RowLabels(spec), more, test.varied}) {
    for (const auto& label : source) {
      const auto same_key = [&](const auto& known) { return known.first == label.first; };
      if (label.first != "threads" && std::none_of(labels.begin(), labels.end(), same_key))
        labels.push_back(label);
    }
  }
  labels.emplace_back("threads", std::to_string(test.threads));
  return labels;
}

std::string RowName(const Case& test, const std::string& phase, const Labels& labels) {
  std::string name(test.mode->name);
  if (!phase.empty()) name += "/" + phase;
  for (const auto& [key, value] : labels) name += fmt::format("/{}:{}", key, value);
  return name;
}

std::string PlannedName(const Case& test) {
  const CatalogSpec spec =
      test.catalog.ForNewCatalog(test.workload->DefaultTables(nullptr), Layout::kFile);
  return RowName(test, "", RowLabels(test, spec));
}

}  // namespace mtbench
