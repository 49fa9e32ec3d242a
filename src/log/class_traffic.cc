#include <cmath>
#include <set>

#include "mtbench/base/error.h"
#include "mtbench/log/query_log.h"

namespace mtbench {
namespace {

using LoggedSchemas = std::vector<const LoggedSchema*>;

bool MayBeTenant(const LoggedSchema& schema) {
  return !schema.name.empty() && schema.uses_tables();
}

// Of a tenant, if this is a twin's log that covers some time.
std::optional<double> UnitsInFleet(const QueryLog& log, const std::string& tenant_class,
                                   const LoggedSchema* sample) {
  const auto rate = log.statements_per_second.find(tenant_class);
  if (sample == nullptr || rate == log.statements_per_second.end() || log.seconds <= 0)
    return std::nullopt;
  return rate->second * log.seconds * sample->units / sample->in_units.statements;
}

const LoggedSchema* FindNamed(const QueryLog& log, const std::string& name) {
  const LoggedSchema* found = FirstWith(log.schemas, &LoggedSchema::name, name);
  if (found == nullptr)
    found = FirstWhere(log.schemas, [&](auto& each) { return EqualsIgnoreCase(each.name, name); });
  return found != nullptr && found->units > 0 ? found : nullptr;
}

LoggedSchemas MatchClasses(const QueryLog& log, const LoggedSchemas& tenants,
                           const Strings& classes) {
  const LoggedSchema& nameless = log.schemas.front();
  // A twin's log has the names of its classes.
  const bool is_lone = classes.size() == 1 && !log.statements_per_second.contains(classes[0]);
  if (is_lone && tenants.size() == 1) return tenants;
  if (is_lone && tenants.empty() && nameless.uses_tables()) return {&nameless};
  return Map(classes, [&](const std::string& name) {
    const LoggedSchema* schema = FindNamed(log, name);
    return UnitsInFleet(log, name, schema) == 0 ? nullptr : schema;
  });
}

Refusal NothingToReplay(const QueryLog& log, LoggedSchemas schemas, const Strings& classes) {
  constexpr size_t kMostShown = 5;
  const std::string start = fmt::format("{} is {}", log.origin, log.InWords());
  if (schemas.empty())
    return Refusal(
        "{}, and has no statement of an application on the tables of a schema; record one while "
        "the application is in use, as docs/query-logs.md shows",
        start);
  std::ranges::sort(schemas, std::greater(), &LoggedSchema::units);
  schemas.resize(std::min(schemas.size(), kMostShown));
  return Refusal(
      "{}, and none of its schemas has the name of a class ({}). Its busiest are {}; give --tenant "
      "a dump of some of them",
      start, Join(classes, ", "), Join(Map(schemas, &LoggedSchema::name), ", "));
}

// Whether most of its statements are like those of the classes.
bool RunsSameApplication(const LoggedSchema& schema, const std::set<uint32_t>& of_classes) {
  const std::vector<uint32_t>& own = schema.first_fingerprints;
  const size_t shared =
      std::ranges::count_if(own, [&](uint32_t each) { return of_classes.contains(each); });
  return 2 * shared >= own.size();
}

// The class whose own schema was about as busy.
size_t NearestClass(const LoggedSchemas& of_classes, double units) {
  const auto distance = [&](const LoggedSchema* each) {
    return each == nullptr ? HUGE_VAL : std::abs(std::log(each->units / units));
  };
  return std::ranges::min_element(of_classes, {}, distance) - of_classes.begin();
}

}  // namespace

ClassTraffic::ClassTraffic(const QueryLog& log, const Strings& classes) {
  LoggedSchemas others;
  for (const LoggedSchema& each : log.schemas) {
    if (MayBeTenant(each)) others.push_back(&each);
  }
  schemas = MatchClasses(log, others, classes);
  const LoggedSchemas matched = Filter(schemas, [](auto* each) { return each != nullptr; });
  if (matched.empty()) throw NothingToReplay(log, others, classes);

  std::set<uint32_t> fingerprints;
  for (const LoggedSchema* each : matched) {
    if (each->sample.empty())
      throw Refusal(
          "{} has too many schemas to keep all in mind; give --tenant, to say which count",
          log.origin);
    std::erase(others, each);
    for (const auto& [fingerprint, of_it] : each->by_fingerprint) fingerprints.insert(fingerprint);
    for (const auto& [reason, totals] : each->omitted) omitted[reason] += totals;
  }

  units = Map(schemas, [](auto* each) { return each == nullptr ? 0 : each->units; });
  std::vector<double> members(classes.size(), 1);
  for (const LoggedSchema* each : others) {
    if (!RunsSameApplication(*each, fingerprints)) {
      strangers.push_back(each);
      continue;
    }
    const size_t nearest = NearestClass(schemas, each->units);
    units[nearest] += each->units;
    ++members[nearest];
    ++other_tenants;
  }
  const double own_part = SumOf(matched, &LoggedSchema::units) / SumOf(units, std::identity());
  for (size_t i = 0; i < units.size(); ++i)
    units[i] = UnitsInFleet(log, classes[i], schemas[i]).value_or(units[i] / members[i]);

  for (const LoggedSchema& each : log.schemas) {
    if (Includes(matched, &each) || MayBeTenant(each)) continue;
    for (const auto& [reason, totals] : each.omitted) omitted[reason] += totals.Times(own_part);
    if (each.units > 0) omitted[Omission::kNoSchema] += each.in_units.Times(own_part);
  }
}

}  // namespace mtbench
