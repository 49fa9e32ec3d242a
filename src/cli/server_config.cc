#include "cli/server_config.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/common_flags.h"
#include "mtbench/server/confinement.h"

namespace mtbench {
namespace {

void AddOnce(std::vector<std::string>& list, const std::string& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
}

// What is no name at all may be a password that lacks its equals sign.
std::string DescribeUnknown(const FileOption& line) {
  if (!IsPlainName(ReplaceAll(ReplaceAll(line.name, "-", ""), ".", ""))) return line.Where();
  return fmt::format("{} ({})", line.name, line.Where());
}

uint64_t ReadPageSize(const FileOption& line) {
  const ValueType<uint64_t> type = takes::PageSize();
  if (const auto size = type.parse(line.value.value_or(""))) return *size;
  throw UsageError("innodb_page_size in {} must be {}", line.Where(), type.expected);
}

// The file's versions group the settings in different ways, but each is {"NAME": {"Value": "..."}}.
void CollectPersisted(const nlohmann::json& group, const fs::path& origin,
                      std::vector<FileOption>& settings) {
  for (const auto& [name, entry] : group.items()) {
    if (!entry.is_object()) continue;
    if (const auto value = entry.find("Value"); value != entry.end() && value->is_string()) {
      settings.push_back({name, value->get<std::string>(), "mysqld", origin, 1});
    } else {
      CollectPersisted(entry, origin, settings);
    }
  }
}

}  // namespace

std::vector<FileOption> ParsePersistedSettings(std::string_view json, const fs::path& origin) {
  const auto document = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!document.is_object() || !document.contains("Version")) {
    throw UsageError("{} is neither an option file nor a whole mysqld-auto.cnf; copy it again",
                     origin.string());
  }
  std::vector<FileOption> settings;
  CollectPersisted(document, origin, settings);
  return settings;
}

ServerConfig::ServerConfig(const OptionFiles& files, const ServerVocabulary& vocabulary,
                           const std::vector<FileOption>& persisted)
    : server_(vocabulary.dialect().Name()) {
  for (const FileOption& line : files.options) {
    if (!vocabulary.Reads(line.group)) {
      List("groups that it does not read", "[" + line.group + "]");
    } else if (Take(line, vocabulary)) {
      lines_.push_back({line.group, line.name});
    }
  }
  for (const FileOption& setting : persisted) Take(setting, vocabulary);
  if (files_.empty()) {
    throw UsageError("the --server-config file has no option for {}, which reads the groups [{}]",
                     server_, Join(vocabulary.groups(), "], ["));
  }
}

bool ServerConfig::Take(const FileOption& line, const ServerVocabulary& vocabulary) {
  AddOnce(files_, line.file.string());
  const std::optional<KnownOption> known = vocabulary.Find(line.name);
  if (known) {
    TakeKnown(line, *known);
  } else {
    List("left out (unknown to it, or a plugin's)", DescribeUnknown(line));
  }
  return known.has_value();
}

void ServerConfig::TakeKnown(const FileOption& line, const KnownOption& known) {
  if (known.name == "innodb_page_size") {
    page_size_ = ReadPageSize(line);
    return;
  }
  const auto [option, change] = Confine(known, line.value);
  if (!change.empty()) List(change, known.name);
  if (!option) return;
  // The server would take the next option for the value.
  if (known.needs_value && known.modifier.empty() && !line.value)
    throw UsageError("{} in {} lacks its value; write {}=VALUE", known.name, line.Where(),
                     line.name);
  options_.emplace_back(*option);
}

void ServerConfig::List(std::string_view change, const std::string& name) {
  AddOnce(names_by_change_[std::string(change)], name);
}

std::string ServerConfig::Describe() const {
  std::string text = fmt::format("the sandbox of {} has the settings of {}{}", server_,
                                 Join(files_, ", "), names_by_change_.empty() ? "" : ", except:");
  for (const auto& [change, names] : names_by_change_)
    text += fmt::format("\n- {}: {}", change, Join(names, ", "));
  return text;
}

}  // namespace mtbench
