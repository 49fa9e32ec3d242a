#pragma once

#include <fmt/format.h>

#include <vector>

#include "mtbench/base/units.h"

namespace mtbench {

// NAME=VALUE or NAME, as a server takes it after two dashes.
class ServerOption {
 public:
  ServerOption(std::string text);  // NOLINT(google-explicit-constructor): it is written as text.
  ServerOption(const char* text)
      : ServerOption(std::string(text)) {}  // NOLINT(google-explicit-constructor)
  ServerOption(std::string_view name, uint64_t number)
      : ServerOption(fmt::format("{}={}", name, number)) {}

  bool operator==(const ServerOption& other) const { return text_ == other.text_; }

  const std::string& text() const { return text_; }
  std::string name() const { return text_.substr(0, text_.find('=')); }  // As it was written.
  // What it sets: in lower case with underscores, and without "loose" or "skip".
  const std::string& setting() const { return setting_; }
  std::string_view value() const;
  // Nothing if its value is of another kind. A number may be a size, such as 2G.
  std::optional<bool> IsOn() const;
  std::optional<uint64_t> Number() const { return ParseBytes(value()); }

  // Whether it would move a sandbox's files out of its folder, or open it to the network.
  bool IsReserved() const;
  // Whether it is known to have no bearing on how tables are stored, as the size of a cache has
  // none.
  bool LeavesDataAlone() const;
  // Whether its value is or has a secret, which must reach no output.
  bool HoldsSecret() const;

 private:
  std::string text_;
  std::string setting_;
  bool is_negated_ = false;
};

// Options in layers: a later one wins over an earlier one for the same setting.
struct ServerOptions : std::vector<ServerOption> {
  using vector::vector;

  template <typename Layer = ServerOptions>
  void Add(const Layer& layer) {
    insert(end(), layer.begin(), layer.end());
  }

  // The one that decides a setting, or null.
  const ServerOption* Find(std::string_view setting) const;
  std::optional<uint64_t> Number(std::string_view setting) const;
  // Those that decide one, by their settings, and without any that holds a secret.
  ServerOptions Decisive() const;
  std::vector<std::string> Texts() const;
};

}  // namespace mtbench
