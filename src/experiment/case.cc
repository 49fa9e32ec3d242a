#include "mtbench/experiment/case.h"

namespace mtbench {

bool Case::Varies(std::string_view setting) const {
  return std::ranges::any_of(
      varied, [&](const auto& label) { return ServerOption(label.first).setting() == setting; });
}

CaseName Case::NameFor(const CatalogSpec& spec) const {
  Labels own;
  if (needs.use != CatalogUse::kNone)
    own = {{"tables", std::to_string(spec.tables)}, {"layout", kLayouts.Name(spec.layout)}};
  if (traits.finds_size) {
    own.erase(own.begin());
  } else if (spec.counts_tenants() && !own.empty()) {
    own.emplace(own.begin() + 1, "tenants", std::to_string(spec.schemas()));
  }

  for (const auto& part : Parts(/*with_operations=*/false)) Extend(own, part->RowLabels(spec));
  if (!operations.empty()) own.emplace_back("meanwhile", Join(NamesOf(operations), "+"));
  for (const auto& operation : operations) Extend(own, operation->RowLabels(spec));
  if (const std::optional<Load>& load = strategy->load()) Extend(own, load->pacing.RowLabels());
  if (replica) own.emplace_back("replica", "1");
  if (replica && replica->threads)
    own.emplace_back("replica-threads", std::to_string(*replica->threads));

  CaseName name{mode, own, varied, threads};
  for (const auto& label : varied) {
    const ServerOption* option = sandbox.options.Find(ServerOption(label.first).setting());
    if (option != nullptr && option->value() == label.second) name.options.push_back(label);
  }
  return name;
}

CaseName Case::LikelyName() const {
  const uint64_t tables =
      std::max(catalog.DefaultTables(strategy->DefaultTables(nullptr)), LeastTables());
  return NameFor(catalog.ForNewCatalog(tables, Layout::kFile));
}

uint64_t Case::LeastTables() const {
  return std::max(needs.least_tables,
                  catalog.ForNewCatalog(1, Layout::kFile).FirstTableOf(needs.least_tenants));
}

CaseParts Case::Parts(bool with_operations) const {
  CaseParts parts = {strategy};
  Extend(parts, strategy->parts());
  if (with_operations) Extend(parts, operations);
  return parts;
}

Needs Case::NeedsOfParts() const {
  Needs all = strategy->needs();
  for (const auto& part : Parts()) {
    if (part != strategy) all.Add(part->needs());
  }
  all.spare_connections += operations.size();
  if (traits.works_on_copies) all.effect = Effect::kNone;
  return all;
}

Strings Case::SampleSql(const CatalogSpec& spec) const {
  Strings samples;
  for (const auto& part : Parts()) Extend(samples, part->SampleSql(spec));
  return samples;
}

void Case::Check(const CatalogSpec& spec, const ServerFacts& facts) const {
  if (!facts.can_restart() && needs.restarts)
    throw Refusal(
        "--mode {} restarts its server, so it runs in a sandbox only; give that your server's "
        "program and my.cnf as --mysqld and --server-config",
        mode);
  if (!facts.can_restart() && traits.is_search && needs.effect == Effect::kLastingChange)
    throw Refusal(
        "each probe needs tenants that have not had your change yet, so it runs on a copy of a "
        "sandbox; on your own server, use --alter add-index or add-column");
  CheckRowCounts(spec);
  for (const auto& part : Parts()) part->Check(spec, facts);
}

Storage ResolvedCase::storage() const {
  const ServerInfo& server = *facts.server;
  if (!facts.sandbox) return {server.dialect, server.page_size(), server.settings.IsOn("log_bin")};
  return {server.dialect, facts.sandbox->page_size.value_or(kDefaultPageSize),
          HasBinaryLog(*facts.sandbox, server.dialect),
          needs().second_server || asked->replica
              ? std::optional(EmptyServerBytes(*facts.sandbox, server.dialect))
              : std::nullopt};
}

std::optional<std::string> ResolvedCase::ExplainLackOfRoom() const {
  if (!facts.room) return std::nullopt;
  return ExplainLackOfSpace(spec, spec.tables, storage(), *facts.room,
                            {.layout = true, .page_size = true});
}

}  // namespace mtbench
