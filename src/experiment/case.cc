#include "mtbench/experiment/case.h"

#include "mtbench/server/server_options.h"

namespace mtbench {

bool Case::Varies(std::string_view setting) const {
  return std::any_of(varied.begin(), varied.end(),
                     [&](const auto& label) { return SettingOf(label.first) == setting; });
}

CaseName Case::NameFor(const CatalogSpec& spec) const {
  Labels own;
  if (needs.use != CatalogUse::kNone)
    own = {{"tables", std::to_string(spec.tables)}, {"layout", kLayouts.Name(spec.layout)}};
  if (needs.finds_size) {
    own.erase(own.begin());
  } else if (spec.has_tenants() && !own.empty()) {
    own.emplace(own.begin() + 1, "tenants", std::to_string(spec.schemas()));
  }
  for (const auto& label : workload->RowLabels(spec)) own.push_back(label);
  if (needs.replica) own.emplace_back("replica", "1");
  if (needs.replica && needs.replica->threads)
    own.emplace_back("replica-threads", std::to_string(*needs.replica->threads));
  CaseName name{mode, own, varied, threads};
  for (const auto& label : varied) {
    const std::optional<std::string> option = LastOption(sandbox.options, SettingOf(label.first));
    if (option && ValueOf(*option) == label.second) name.options.push_back(label);
  }
  return name;
}

CaseName Case::LikelyName() const {
  const uint64_t tables = std::max(workload->DefaultTables(nullptr), LeastTables());
  return NameFor(catalog.ForNewCatalog(tables, Layout::kFile));
}

uint64_t Case::LeastTables() const {
  const uint64_t each = catalog.ForNewCatalog(1, Layout::kFile).tables_per_schema;
  return std::max(needs.least_tables, needs.least_tenants * each);
}

Storage ResolvedCase::storage() const {
  const ServerInfo& server = *prospect.server;
  if (!prospect.sandbox)
    return {server.dialect, server.page_size(), server.settings.IsOn("log_bin")};
  return {server.dialect, prospect.sandbox->page_size.value_or(kDefaultPageSize),
          HasBinaryLog(*prospect.sandbox, server.dialect),
          needs().has_second_server()
              ? std::optional(EmptyServerBytes(*prospect.sandbox, server.dialect))
              : std::nullopt};
}

std::optional<std::string> ResolvedCase::ExplainLackOfRoom() const {
  if (!prospect.room) return std::nullopt;
  return ExplainLackOfSpace(spec, spec.tables, storage(), *prospect.room,
                            {.layout = true, .page_size = true});
}

}  // namespace mtbench
