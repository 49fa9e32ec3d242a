#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mtbench {

// An option here is NAME=VALUE or NAME, as a server takes it after two dashes.

// The setting that an option sets: in lower case with underscores, and without "loose" or "skip".
std::string SettingOf(std::string_view option);
std::string_view ValueOf(std::string_view option);

// Whether it turns its setting on or off. Nothing if its value is of another kind.
std::optional<bool> SwitchOf(std::string_view option);

// The one of `options` that decides a setting, and its value if that is a number or a size.
std::optional<std::string> LastOption(const std::vector<std::string>& options,
                                      std::string_view setting);
std::optional<uint64_t> LastNumber(const std::vector<std::string>& options,
                                   std::string_view setting);

// Whether it would move a sandbox's files out of its folder, or open it to the network.
bool IsReservedOption(std::string_view option);

// Whether it is known to have no bearing on how tables are stored, as the size of a cache has none.
bool LeavesDataAlone(std::string_view option);

// Whether its value is or has a secret, which must reach no output.
bool HoldsSecret(std::string_view option);

}  // namespace mtbench
