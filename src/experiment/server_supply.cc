#include "mtbench/experiment/server_supply.h"

#include "mtbench/server/replication.h"

namespace mtbench {
namespace {

auto* ValueFor(const SandboxSettings& settings, const auto& entries) {
  const auto* found = FirstWhere(entries, [&](const auto& each) { return each.first == settings; });
  return found == nullptr ? nullptr : &found->second;
}

constexpr auto kSettingUnknown =
    WarningKind("setting_unknown",
                "the server shows no setting {setting}, so its cases may all measure the same");
constexpr auto kOptionChanged =
    WarningKind("option_changed", "the server was given {option}, and made that {value}");
constexpr auto kConfigChanged =
    WarningKind("config_changed", "the server changed settings of --server-config: {changes}");
constexpr auto kSettingsLeft = WarningKind("settings_left_changed", "{reason}");

// Servers clamp what is out of range and pass over what is obsolete, and say so only in their log.
bool WasChanged(const ServerOption& option, const NamedValues& settings) {
  const std::string& setting = option.setting();
  const auto differ = [](const auto& a, const auto& b) { return a && b && a != b; };
  return differ(option.Number(), settings.Number(setting)) ||
         differ(option.IsOn(), ParseSwitch(settings.Text(setting).value_or("")));
}

void WarnOfUnheededOptions(const Case& test, const SandboxSettings& sandbox,
                           const ServerInfo& server, Listener& listener) {
  for (const ServerOption& option : test.sandbox.options.Decisive()) {
    const std::optional<std::string> got = server.settings.Text(option.setting());
    if (!got && test.Varies(option.setting()))
      listener.Warn(kSettingUnknown("setting"_a = option.setting()));
    if (got && WasChanged(option, server.settings))
      listener.Warn(kOptionChanged("option"_a = option.text(), "value"_a = *got));
  }
  // One warning for all, since a production file can have many.
  Strings changes;
  for (const ServerOption& option : ConfigOptionsInForce(sandbox, server.dialect).Decisive()) {
    if (WasChanged(option, server.settings))
      changes.push_back(option.text() + " to " + server.settings.Text(option.setting()).value());
  }
  if (!changes.empty()) listener.Warn(kConfigChanged("changes"_a = Join(changes, ", ")));
}

}  // namespace

ServerFacts ServerSurvey::FactsFor(const Case& test) {
  const auto* seen = ValueFor(test.sandbox, seen_);
  if (settings_.own_server)
    return {.server = seen_.at(0).second, .timeout = settings_.timeout, .spare = test.sandbox};

  const SandboxSurvey& survey = SurveyOf(test);
  SandboxSettings sandbox = test.sandbox;
  // Once there is data, it settles the page size.
  if (survey.record) sandbox.page_size = survey.record->page_size;
  if (!sandbox.page_size && !seen_.empty()) sandbox.page_size = seen_.front().second->page_size();
  return {.server = seen != nullptr ? *seen : std::make_shared<ServerInfo>(survey.program.dialect),
          .sandbox = sandbox,
          .room = settings_.ShareOf(survey.RoomWith(sandbox)),
          .is_new = !survey.record,
          .timeout = settings_.timeout};
}

void ServerSurvey::See(const Case& test, const ServerInfo& server) {
  if (ValueFor(test.sandbox, seen_) == nullptr)
    seen_.emplace_back(test.sandbox, std::make_shared<ServerInfo>(server));
}

const SandboxSurvey& ServerSurvey::SurveyOf(const Case& test) {
  SandboxSettings without_options = test.sandbox;
  without_options.options.clear();
  if (const SandboxSurvey* known = ValueFor(without_options, surveys_)) return *known;
  return surveys_.emplace_back(without_options, SandboxSurvey(without_options)).second;
}

Catalog& ServerSupply::catalog(const std::string& prefix) {
  if (catalog_) return *catalog_;
  catalog_.emplace(current_->admin(), current_->info(), prefix);
  for (const std::string& schema : {prefix, CatalogSpec{prefix}.ScratchName()})
    RemoveOrphanFolder(*current_, schema);
  return *catalog_;
}

Server& ServerSupply::Visit(const ResolvedCase& test) {
  if (test.is_temporary() && data_kind_ != test.data_kind) Close();
  if (!current_) Start(test);
  if (!Serves(test)) Restart(test);
  return *current_;
}

bool ServerSupply::Provide(const TrialOrder& order) {
  const ResolvedCase& test = *order.test;
  const std::string key = order.CatalogKey();
  const bool is_copy = order.is_built_anew() && originals_.contains(key);
  if (is_copy) {
    CloneOriginal(key, test);
    if (!order.catalog_recurs) originals_.erase(key);
  } else if (order.decision.starts_anew && test.is_temporary()) {
    ProvideEmpty(order);
  }
  if (!order.empty_data_recurs) originals_.erase(test.data_kind);
  Visit(test);
  is_unused_ = false;
  return is_copy;
}

void ServerSupply::StartAfresh(const TrialOrder& order) {
  if (order.catalog_recurs && SetAside(order.CatalogKey(), order)) return;
  if (order.needs_cold_start) Restart(*order.test);
}

void ServerSupply::ProvideEmpty(const TrialOrder& order) {
  const ResolvedCase& test = *order.test;
  if (originals_.contains(test.data_kind)) return CloneOriginal(test.data_kind, test);
  if (!is_unused_) Close();
  Visit(test);
  if (order.empty_data_recurs) SetAside(test.data_kind, order);
}

// Keeps the current server as an original, and goes on with a copy. False if the disk is too small.
bool ServerSupply::SetAside(const std::string& key, const TrialOrder& order) {
  const fs::path data = current_->sandbox()->data_folder();
  DiskSpace need = order.later_need;
  need.bytes += EmptyServerBytes(served_.value(), current_->dialect());
  need.bytes = std::max(need.bytes, AllocatedBytes(data).value_or(0));
  if (!settings_.ShareOf(FileSystem(data).Usable()).Holds(need)) return false;
  catalog_.reset();
  originals_[key] = std::move(current_);
  CloneOriginal(key, *order.test);
  return true;
}

void ServerSupply::Start(const ResolvedCase& test) {
  if (settings_.own_server) {
    current_ = std::make_unique<Server>(*settings_.own_server, settings_.allow_set_global);
    current_->globals().RecoverAndRecord(
        test.asked->catalog.prefix,
        [this](const std::string& text) { listener_.Warn(kSettingsLeft("reason"_a = text)); });
    return;
  }
  const SandboxSettings settings = SettingsOf(test);
  const ServerProgram& program = survey_.SurveyOf(*test.asked).program;
  listener_.Note(fmt::format("Starting a sandbox: {}, durability {}, {} {}", program.dialect.Name(),
                             DurabilityNameOf(settings),
                             test.is_temporary() ? "temporary, under" : "kept in",
                             SandboxLocation(settings).string()));
  current_ =
      std::make_unique<Server>(std::make_unique<Sandbox>(settings, program, settings_.timeout));
  if (!test.is_temporary()) RemoveReplicationLeftovers(current_->endpoint());
  is_unused_ = true;
  Adopt(test);
}

void ServerSupply::Restart(const ResolvedCase& test) {
  listener_.Note("Restarting the sandbox on the same data");
  catalog_.reset();
  current_->Restart(SettingsOf(test));
  Adopt(test);
}

void ServerSupply::CloneOriginal(const std::string& key, const ResolvedCase& test) {
  Close();
  listener_.Note("Starting on a copy of the sandbox");
  current_ = std::make_unique<Server>(originals_.at(key)->Copy(SettingsOf(test)));
  Adopt(test);
}

SandboxSettings ServerSupply::SettingsOf(const ResolvedCase& test) const {
  SandboxSettings settings = test.facts.sandbox.value();
  if (test.asked->is_profiled)
    settings.options.insert(settings.options.begin(), extra_options_.begin(), extra_options_.end());
  return settings;
}

void ServerSupply::Adopt(const ResolvedCase& test) {
  served_ = test.facts.sandbox;
  has_extra_options_ = test.asked->is_profiled;
  data_kind_ = test.data_kind;
  WarnOfUnheededOptions(*test.asked, SettingsOf(test), current_->info(), listener_);
}

void ServerSupply::Close() {
  catalog_.reset();
  current_.reset();
  is_unused_ = false;
}

}  // namespace mtbench
