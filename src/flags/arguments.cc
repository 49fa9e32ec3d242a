#include "mtbench/flags/arguments.h"

namespace mtbench {

void Arguments::Add(const Presets& presets) {
  for (const Preset& preset : presets) presets_[preset.name] = preset.value;
}

Arguments::Texts Arguments::All(const AnyFlag& flag) const {
  const auto found = texts_.find(flag.name);
  return found == texts_.end() ? Texts{} : found->second;
}

UsageError Arguments::Wrong(const AnyFlag& flag, std::string_view expected) const {
  return UsageError("--{} takes {}, not '{}'", flag.name, expected,
                    Has(flag) ? All(flag).back() : "");
}

}  // namespace mtbench
