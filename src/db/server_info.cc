#include "mtbench/db/server_info.h"

#include <algorithm>
#include <thread>

namespace mtbench {

NamedValues::NamedValues(Connection& connection, std::string_view show_statement) {
  connection.ForEachRow(show_statement,
                        [&](Connection::Row row) { values_[ToLower(row[0])] = row[1]; });
}

NamedValues::NamedValues(const std::map<std::string, uint64_t>& numbers) {
  for (const auto& [name, number] : numbers) values_[ToLower(name)] = std::to_string(number);
}

std::optional<std::string> NamedValues::Text(std::string_view name) const {
  const auto found = values_.find(ToLower(name));
  if (found == values_.end()) return std::nullopt;
  return found->second;
}

std::optional<uint64_t> NamedValues::Number(std::string_view name) const {
  return ParseNumber<uint64_t>(Text(name).value_or(""));
}

bool NamedValues::IsOn(std::string_view name) const {
  const std::string value = Text(name).value_or("OFF");
  return value != "OFF" && value != "0";
}

std::optional<uint64_t> NamedValues::RiseSince(const NamedValues& earlier,
                                               std::string_view name) const {
  const auto before = earlier.Number(name);
  const auto after = Number(name);
  if (!before || !after || *after < *before) return std::nullopt;
  return *after - *before;
}

void NamedValues::Add(const NamedValues& other) {
  for (const auto& [name, text] : other.values_) {
    if (const auto number = other.Number(name))
      values_[name] = std::to_string(Number(name).value_or(0) + *number);
  }
}

NamedValues ReadGlobalStatus(Connection& connection) { return {connection, "SHOW GLOBAL STATUS"}; }

uint64_t AwaitFreeConnections(Connection& connection, uint64_t limit, uint64_t wanted) {
  const auto count = [&] {
    const uint64_t in_use = ReadGlobalStatus(connection).Number("Threads_connected").value_or(0);
    return limit - std::min(limit, in_use);
  };
  uint64_t free = count();
  while (free < wanted && wanted < limit) {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    const uint64_t before = std::exchange(free, count());
    if (free <= before) break;
  }
  return free;
}

ServerInfo::ServerInfo(Connection& connection)
    : version_text(connection.Value("SELECT VERSION()").value_or("")),
      dialect(version_text),
      settings(connection, "SHOW GLOBAL VARIABLES") {}

}  // namespace mtbench
