#pragma once

#include "mtbench/experiment/plan.h"

namespace mtbench {

// Works out the server facts of cases, without starting or changing anything.
class ServerSurvey {
 public:
  explicit ServerSurvey(const RunSettings& settings) : settings_(settings) {}

  // Throws Refusal if the case can have no sandbox. A user's own server must have been seen.
  ServerFacts FactsFor(const Case& test);
  // From now on, server facts have what the server of `test` says of itself.
  void See(const Case& test, const ServerInfo& server);

  const SandboxSurvey& SurveyOf(const Case& test);

 private:
  template <typename Value>
  using BySettings = std::deque<std::pair<SandboxSettings, Value>>;

  const RunSettings& settings_;
  BySettings<SandboxSurvey> surveys_;
  BySettings<std::shared_ptr<const ServerInfo>> seen_;
};

// The server that trials run on now, and the stopped ones whose data later trials get a copy of.
class ServerSupply {
 public:
  // `extra_options` go to a profiled case's sandbox, before the user's own.
  ServerSupply(const RunSettings& settings, ServerSurvey& survey, ServerOptions extra_options,
               Listener& listener)
      : settings_(settings),
        survey_(survey),
        extra_options_(std::move(extra_options)),
        listener_(listener) {}

  Server* current() const { return current_.get(); }
  bool Serves(const ResolvedCase& test) const {
    const bool options_matter = served_ && !extra_options_.empty();
    return current_ && served_ == test.facts.sandbox &&
           (!options_matter || has_extra_options_ == test.asked->is_profiled);
  }
  // The current server's, locked for as long as that runs.
  Catalog& catalog(const std::string& prefix);
  // The same, if it has been asked for.
  const std::optional<Catalog>& open_catalog() const { return catalog_; }

  // Makes a server with the case's settings the current one, whatever catalog it has.
  Server& Visit(const ResolvedCase& test);
  // The same, but a temporary sandbox also gets the data that the order asks for. True if that is
  // a copy of a catalog.
  bool Provide(const TrialOrder& order);
  // Once the catalog is built: starts afresh, as the later trials on it will.
  void StartAfresh(const TrialOrder& order);

 private:
  void ProvideEmpty(const TrialOrder& order);
  bool SetAside(const std::string& key, const TrialOrder& order);
  void Start(const ResolvedCase& test);
  void Restart(const ResolvedCase& test);
  void CloneOriginal(const std::string& key, const ResolvedCase& test);
  SandboxSettings SettingsOf(const ResolvedCase& test) const;
  void Adopt(const ResolvedCase& test);
  void Close();

  const RunSettings& settings_;
  ServerSurvey& survey_;
  ServerOptions extra_options_;
  Listener& listener_;

  std::map<std::string, std::unique_ptr<Server>> originals_;  // By kind of data, or by CatalogKey.
  std::unique_ptr<Server> current_;
  std::optional<Catalog> catalog_;
  std::optional<SandboxSettings> served_;
  bool has_extra_options_ = false;
  std::string data_kind_;
  bool is_unused_ = false;  // Whether no trial has run on its data.
};

}  // namespace mtbench
