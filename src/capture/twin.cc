#include "mtbench/capture/twin.h"

#include "mtbench/base/record_codec.h"

namespace mtbench {

void Fields(Twin::Totals& totals, const Field& field) {
  field("tenants", totals.tenants);
  field("tables", totals.tables);
  field("bytes", totals.bytes);
  field("statements_per_second", totals.statements_per_second);
}

void Fields(Twin::Class& each, const Field& field) {
  field("name", each.name);
  field("tenants", each.tenants);
  field("tables", each.tables);
  field("bytes", each.bytes);
  field("statements_per_second", each.statements_per_second);
}

// The rest is stored with the twin and its classes.
void Fields(FleetTraffic& traffic, const Field& field) {
  field("seconds", traffic.seconds);
  field("is_pooled", traffic.is_pooled);
  field("connections", traffic.connections);
}

void Fields(ServerMachine& machine, const Field& field) {
  field("cpus", machine.cpus);
  field("loops_per_second", machine.loops_per_second);
}

void Fields(Twin& twin, const Field& field) {
  field("format_version", twin.format_version);
  field("server", twin.server);
  field("machine", twin.machine);
  field("is_masked", twin.is_masked);
  field("fleet", twin.fleet);
  field("classes", twin.classes);
  field("log", twin.traffic);
  field("not_represented", twin.lacks);
}

Twin Twin::Read(const fs::path& file) try {
  const auto json = nlohmann::json::parse(ReadUserText(file, "twin's file"));
  if (const int version = json.at("format_version"); version != kFormatVersion)
    throw UsageError(
        "the twin of {} has format {}, and this mtbench knows only {}; use a later release",
        file.string(), version, kFormatVersion);
  auto twin = json.get<Twin>();
  if (twin.traffic) twin.traffic->is_masked = twin.is_masked;
  for (const Class& each : twin.classes) {
    if (each.statements_per_second < 0)
      throw UsageError("{} gives {} a negative rate; mend that", file.string(), each.name);
    if (twin.traffic) twin.traffic->statements_per_second[each.name] = each.statements_per_second;
  }
  return twin;
} catch (const nlohmann::json::exception& error) {
  throw UsageError("{} is not as --mode capture wrote it ({}); copy it again", file.string(),
                   error.what());
}

std::string Twin::Json() const {
  return nlohmann::json(*this).dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

Twin::Totals Twin::totals() const {
  Totals sum;
  for (const Class& each : classes) {
    sum.tenants += each.tenants;
    sum.tables += each.tenants * each.tables;
    sum.bytes += each.tenants * each.bytes;
    sum.statements_per_second += static_cast<double>(each.tenants) * each.statements_per_second;
  }
  return sum;
}

std::string Twin::Describe() const {
  size_t width = 5;
  for (const Class& each : classes) width = std::max(width, each.name.size());
  const auto line = [&](std::string_view name, const auto& figures) {
    return fmt::format(
        "  {:<{}}  {:>8}  {:>9}  {:>10}  {:>12}\n", name, width, FormatCount(figures.tenants),
        FormatCount(figures.tables), FormatBytes(figures.bytes),
        traffic && traffic->seconds > 0 ? FormatNumber(figures.statements_per_second) : "-");
  };
  const auto head = [&](std::string_view title) {
    return fmt::format("\n{:<{}}   Tenants     Tables       Bytes  Statements/s\n", title,
                       width + 2);
  };
  std::string text =
      head("In all") + line("Fleet", fleet) + line("Twin", totals()) + head("Each of");
  for (const Class& each : classes) text += line(each.name, each);
  text += "\nNot represented\n";
  for (const std::string& lack : lacks) text += fmt::format("  - {}\n", lack);
  return text;
}

}  // namespace mtbench
