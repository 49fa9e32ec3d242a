#include "capture/fleet.h"

#include <cmath>

#include "mtbench/sql/fingerprint.h"

namespace mtbench {
namespace {

using Tenants = std::vector<FleetTenant>;

constexpr size_t kMostTenants = 100'000;
constexpr std::string_view kStatistics = "mysql.innodb_table_stats";

void RequirePrivileges(const Production& production, const std::string& schema,
                       const std::string& pattern) {
  const Strings needed = {"SELECT", "SHOW VIEW", "TRIGGER", "EVENT"};
  const std::optional<Grants>& grants = production.grants();
  const Strings missing =
      Filter(needed, [&](auto& each) { return grants && !grants->HasOnSchema(each, schema); });
  if (!missing.empty())
    throw Refusal(
        "this account lacks {} on {}, and its dump would not be whole; GRANT {} ON {}.* TO {}, or "
        "narrow --schemas",
        Join(missing, ", "), schema, Join(needed, ", "), pattern == "%" ? "*" : QuoteName(pattern),
        production.account().Sql());
}

void AddTable(std::string_view name, FleetTenant& tenant) {
  ++tenant.tables;
  // Names may have the tenant's number in them.
  const auto is_no_digit = [](char c) { return c < '0' || c > '9'; };
  tenant.structure += std::hash<std::string>()(Filter(std::string(name), is_no_digit));
}

// In pieces, by its primary key, so that the server can be left alone in between.
std::map<std::string, FleetTenant> ReadStatistics(Production& production,
                                                  const std::string& pattern) try {
  constexpr size_t kAtOnce = 2000;
  const uint64_t page = production.server().page_size();
  std::map<std::string, FleetTenant> tenants;
  Strings last = {"", ""};
  size_t rows = kAtOnce;
  std::string last_table;
  const auto add = [&](Connection::Row row) {
    ++rows;
    FleetTenant& tenant = tenants[std::string(row[0])];
    // Each partition has a row.
    const std::string_view table = row[1].substr(0, ToLower(row[1]).find("#p#"));
    if (row[0] != last[0] || table != last_table) AddTable(table, tenant);
    tenant.row_bytes += page * NumberIn(row[2]);
    tenant.bytes += page * (NumberIn(row[2]) + NumberIn(row[3]));
    last = {std::string(row[0]), std::string(row[1])};
    last_table = table;
  };
  while (std::exchange(rows, 0) == kAtOnce) {
    production.Read([&](Connection& connection) {
      connection.ForEachRow(
          fmt::format(
              "SELECT database_name, table_name, clustered_index_size, sum_of_other_index_sizes "
              "FROM {0} WHERE database_name > {1} OR database_name = {1} AND table_name > {2} "
              "ORDER BY 1, 2 LIMIT {3}",
              kStatistics, QuoteText(last[0]), QuoteText(last[1]), kAtOnce),
          add);
    });
  }
  std::erase_if(tenants, [&](auto& each) { return !MatchesPattern(pattern, each.first); });
  return tenants;
} catch (const ServerError& error) {
  if (error.kind() != ErrorKind::kDenied) throw;
  throw Refusal("this account may not read the sizes of the tables; GRANT SELECT ON {} TO {}",
                kStatistics, production.account().Sql());
}

// Splits a fleet again and again, where that makes its classes most alike.
class Classifier {
 public:
  explicit Classifier(const Tenants& fleet)
      : tenants_(static_cast<double>(fleet.size())),
        bytes_(SumOf(fleet, &FleetTenant::bytes)),
        statements_(SumOf(fleet, &FleetTenant::statements)) {}

  struct Split {
    double gain = 0;
    std::function<bool(const FleetTenant&)> leaves{};
  };

  Split BestSplit(const Tenants& tenants) const {
    const auto is_idle = [](const FleetTenant& each) { return each.statements == 0; };
    if (std::ranges::any_of(tenants, is_idle) && !std::ranges::all_of(tenants, is_idle))
      return {HUGE_VAL, is_idle};
    const auto bytes = [this](const FleetTenant& each) { return Ratio(each.bytes, bytes_); };
    const auto load = [this](const FleetTenant& each) {
      return Ratio(each.statements, statements_);
    };
    return std::ranges::max({ByStructure(tenants), OfGiant(tenants, bytes), OfGiant(tenants, load),
                             Along(tenants, bytes), Along(tenants, load)},
                            {}, &Split::gain);
  }

  // The structures among them, the weightiest first.
  std::vector<std::pair<double, uint64_t>> StructuresOf(const Tenants& tenants) const {
    std::map<uint64_t, double> weights;
    for (const FleetTenant& each : tenants)
      weights[each.structure] +=
          1 / tenants_ + Ratio(each.bytes, bytes_) + Ratio(each.statements, statements_);
    auto structures = Map(weights, [](auto& each) { return std::pair(each.second, each.first); });
    std::ranges::sort(structures, std::greater());
    return structures;
  }

 private:
  using Share = std::function<double(const FleetTenant&)>;

  Split ByStructure(const Tenants& tenants) const {
    const auto structures = StructuresOf(tenants);
    if (structures.size() < 2) return {};
    return {structures[1].first, [second = structures[1].second](const FleetTenant& each) {
              return each.structure == second;
            }};
  }

  // One that has over twice the mean. The gain is the excess, which no sample would show.
  static Split OfGiant(const Tenants& tenants, const Share& share) {
    const FleetTenant& giant = *std::ranges::max_element(tenants, {}, share);
    return {share(giant) - 2 * Ratio(SumOf(tenants, share), tenants.size()),
            [name = giant.schema](const FleetTenant& each) { return each.schema == name; }};
  }

  // The gain is how much the squared distances from the means fall. They are between the roots of
  // the shares, so that the many small tenants count too.
  static Split Along(const Tenants& tenants, const Share& share) {
    const auto measure = [share](const FleetTenant& each) { return std::sqrt(share(each)); };
    std::vector<double> values = Map(tenants, measure);
    std::ranges::sort(values);
    const double sum = SumOf(values, std::identity());
    const auto count = static_cast<double>(values.size());
    Split best;
    double border = 0;
    double sum_below = 0;
    for (size_t at = 1; at < values.size(); ++at) {
      sum_below += values[at - 1];
      const auto below = static_cast<double>(at);
      const double gap = (sum - sum_below) / (count - below) - sum_below / below;
      const double gain = gap * gap * below * (count - below) / count;
      if (values[at] == values[at - 1] || gain <= best.gain) continue;
      best.gain = gain;
      border = values[at];
    }
    best.leaves = [measure, border](const FleetTenant& each) { return measure(each) >= border; };
    return best;
  }

  double tenants_;
  uint64_t bytes_;
  double statements_;
};

// The busiest of those that are about the wanted size, since the log tells most about that one.
FleetTenant ChooseSample(const Classifier& classifier, Tenants tenants, double wanted_bytes) {
  constexpr double kNearEnough = 0.03;
  if (SumOf(tenants, &FleetTenant::statements) > 0)
    std::erase_if(tenants, [](const FleetTenant& each) { return each.statements == 0; });
  const uint64_t structure = classifier.StructuresOf(tenants)[0].second;
  std::erase_if(tenants, [&](const FleetTenant& each) { return each.structure != structure; });
  return std::ranges::min(tenants, {}, [&](const FleetTenant& each) {
    const double distance = std::abs(static_cast<double>(each.bytes) - wanted_bytes);
    return std::tuple(std::max(distance, kNearEnough * wanted_bytes), -each.statements, distance);
  });
}

// A class with more to choose from makes up for the bytes that those before it are off by.
void ChooseSamples(const Classifier& classifier, std::vector<FleetClass>& classes) {
  constexpr double kFarthestFromMean = 1.5;
  std::ranges::stable_sort(classes, {}, [](const FleetClass& each) { return each.tenants.size(); });
  double missing = 0;
  for (FleetClass& each : classes) {
    const auto count = static_cast<double>(each.tenants.size());
    const double mean = each.Mean(&FleetTenant::bytes);
    each.sample = ChooseSample(
        classifier, each.tenants,
        std::clamp(mean + missing / count, mean / kFarthestFromMean, mean * kFarthestFromMean));
    missing += count * (mean - static_cast<double>(each.sample.bytes));
  }
}

}  // namespace

std::vector<FleetTenant> ListFleet(Production& production, const std::string& pattern,
                                   Strings& lacks) {
  std::map<std::string, FleetTenant> known = ReadStatistics(production, pattern);
  Strings schemas;
  production.Read([&](Connection& connection) { schemas = connection.Column("SHOW DATABASES"); });
  std::erase_if(schemas,
                [&](auto& each) { return IsSystemSchema(each) || !MatchesPattern(pattern, each); });
  // The statistics also have those that the account cannot see.
  for (const auto& [schema, tenant] : known) {
    if (!IsSystemSchema(schema)) RequirePrivileges(production, schema, pattern);
  }
  if (schemas.size() > kMostTenants)
    throw Refusal("{} schemas match, and the limit is {}; narrow --schemas",
                  FormatCount(schemas.size()), FormatCount(kMostTenants));

  Tenants fleet;
  uint64_t unmeasured = 0;
  for (const std::string& schema : schemas) {
    RequirePrivileges(production, schema, pattern);
    FleetTenant& tenant = known[schema];
    tenant.schema = schema;
    if (tenant.tables == 0) {
      production.Read([&](Connection& connection) {
        connection.ForEachRowUnless({ErrorKind::kMissing}, "SHOW TABLES FROM " + QuoteName(schema),
                                    [&](Connection::Row row) { AddTable(row[0], tenant); });
      });
      unmeasured += tenant.tables > 0 ? 1 : 0;
    }
    if (tenant.tables > 0) fleet.push_back(tenant);
  }
  if (fleet.empty())
    throw Refusal("this account sees no schema with tables that matches --schemas {}",
                  ShellQuote(pattern));
  if (fleet.size() < schemas.size())
    lacks.push_back(FormatCountOf(schemas.size() - fleet.size(), "schema") + " without a table");
  if (unmeasured > 0)
    lacks.push_back(fmt::format(
        "the sizes of {}, on which InnoDB keeps no statistics; they count as 0 bytes here",
        FormatCountOf(unmeasured, "tenant")));
  return fleet;
}

std::vector<FleetClass> Classify(const std::vector<FleetTenant>& fleet, size_t most) {
  // Under a thousandth of all that there is to gain is not worth another dump.
  constexpr double kLeastGain = 0.001;
  const Classifier classifier(fleet);
  std::vector<FleetClass> classes = {{fleet}};
  while (classes.size() < most) {
    const auto splits =
        Map(classes, [&](auto& each) { return classifier.BestSplit(each.tenants); });
    const auto best = std::ranges::max_element(splits, {}, &Classifier::Split::gain);
    if (best->gain < kLeastGain) break;
    Tenants& staying = classes[best - splits.begin()].tenants;
    Tenants leaving = Filter(staying, best->leaves);
    std::erase_if(staying, best->leaves);
    classes.push_back({std::move(leaving)});
  }

  ChooseSamples(classifier, classes);
  std::ranges::stable_sort(classes, std::greater(), [](const FleetClass& each) {
    return std::pair(each.sample.bytes, each.sample.statements);
  });
  return classes;
}

}  // namespace mtbench
