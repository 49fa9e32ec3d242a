#pragma once

#include <any>
#include <map>
#include <type_traits>

#include "mtbench/base/machine.h"
#include "mtbench/base/record_codec.h"
#include "mtbench/base/text.h"

namespace mtbench {

class Arguments;

enum class Arity {
  kSwitch,    // Takes no value.
  kOne,       // If it is given again, the last wins.
  kOnce,      // A file or a statement, which must not be passed over.
  kList,      // Takes several, with commas. The run has a case for each.
  kRepeated,  // May be given many times, and all of them count.
};

// What the parser and --help know of a flag, whatever its type. It is also a key of --config files.
struct AnyFlag {
  std::string name;  // Without dashes.
  std::string help;
  Arity arity = Arity::kOne;
  char letter = 0;
  std::string placeholder;   // Stands for the value in --help.
  std::string default_text;  // Empty if it has no default.
  bool names_input = false;  // If so, a --config file means the one beside itself.
  Strings choices{};         // Its values, if they are few.
  // If it has an effect only beside other flags: those in words, and whether they are there.
  std::string companion{};
  std::function<bool(const Arguments&)> has_companion{};
};

using FlagList = std::vector<const AnyFlag*>;

// How a flag's text becomes a value.
template <typename Value>
struct ValueType {
  std::string placeholder;
  std::string expected;  // Completes "--flag takes".
  std::function<std::optional<Value>(const std::string&)> parse;
  std::function<std::string(const Value&)> format{};  // For a default.
  Strings choices{};
  Arity arity = Arity::kOne;
  bool names_input = false;
};

// One flag, with its type and any default. `names` is such as "tables", or "host,h" with a letter.
template <typename Value>
struct Flag : AnyFlag {
  Flag(const std::string& names, ValueType<Value> its_type, const std::string& its_help)
      : AnyFlag{.name = Split(names, ',').front(),
                .help = its_help,
                .arity = its_type.arity,
                .letter = Contains(names, ",") ? names.back() : '\0',
                .placeholder = its_type.placeholder,
                .names_input = its_type.names_input,
                .choices = its_type.choices},
        type(std::move(its_type)) {}
  Flag(const std::string& names, ValueType<Value> its_type,
       const std::type_identity_t<Value>& usual, const std::string& its_help)
      : Flag(Flag(names, std::move(its_type), its_help).WithDefault(usual)) {}

  // These two give a changed copy, for a mode that takes the flag in a way of its own.
  Flag WithDefault(const Value& value) const {
    Flag flag = *this;
    flag.default_value = value;
    flag.default_text = type.format(value);
    return flag;
  }
  Flag OnlyWith(const std::string& words,
                const std::function<bool(const Arguments&)>& is_there) const {
    Flag flag = *this;
    flag.companion = words;
    flag.has_companion = is_there;
    return flag;
  }

  ValueType<Value> type;
  std::optional<Value> default_value;
};

// The types that flags can have.
namespace takes {

ValueType<bool> Nothing();  // A switch. In a file, it is true or false.
ValueType<std::string> Text(std::string placeholder);
ValueType<fs::path> Path(std::string placeholder);
ValueType<fs::path> InputFile(Arity arity = Arity::kOnce);
ValueType<uint64_t> Count(uint64_t least, uint64_t most);
ValueType<uint64_t> Bytes(uint64_t least = 1);
ValueType<double> Real(std::string placeholder, double least, double most);
ValueType<double> Percent(double least);  // Up to 100, with or without the sign.
ValueType<Duration> Time(Duration least = 1ms);
// For a goal, where nobody would notice that a bare number was taken for seconds.
ValueType<Duration> TimeWithUnit(Duration least = 1ms);
ValueType<CpuList> Cpus();  // Of those that this process may use.

// `choices` must outlive the result.
template <typename Enum, size_t kCount>
ValueType<Enum> OneOf(std::string placeholder, const Choices<Enum, kCount>& choices) {
  return {std::move(placeholder),
          "one of " + choices.List(),
          [&choices](const std::string& text) { return choices.Find(Trim(text)); },
          [&choices](Enum value) { return choices.Name(value); },
          {choices.names.begin(), choices.names.end()}};
}

// The values of `type` that pass a test.
template <typename Value, typename Test>
ValueType<Value> Only(ValueType<Value> type, const Test& passes, const std::string& expected) {
  type.expected = expected;
  type.parse = [parse = type.parse, passes](const std::string& text) {
    const std::optional<Value> value = parse(text);
    return value && passes(*value) ? value : std::nullopt;
  };
  return type;
}

// The same with another arity than kOne.
template <typename Value>
ValueType<Value> List(ValueType<Value> type, Arity arity = Arity::kList) {
  type.arity = arity;
  return type;
}
inline auto Once(const auto& type) { return List(type, Arity::kOnce); }
inline auto Repeated(const auto& type) { return List(type, Arity::kRepeated); }

}  // namespace takes

// A value that stands for a flag unless the user gives that.
struct Preset {
  template <typename Value>
  Preset(const Flag<Value>& flag, const std::type_identity_t<Value>& its_value)
      : name(flag.name), value(its_value), text(flag.type.format(its_value)) {}

  std::string name;
  std::any value;
  std::string text;  // For --help.
};

using Presets = std::vector<Preset>;

// The flags that were given, as text, and the one place where that becomes a checked value.
class Arguments {
 public:
  void Set(const AnyFlag& flag, Strings texts) { texts_[flag.name] = std::move(texts); }
  void Erase(const AnyFlag& flag) { texts_.erase(flag.name); }
  // One that a twin brings along. A run uses it only where it applies.
  void MarkOptional(const AnyFlag& flag) { optional_.push_back(flag.name); }
  bool IsOptional(const AnyFlag& flag) const { return Includes(optional_, flag.name); }
  void Add(const Presets& presets) {
    for (const Preset& preset : presets) presets_[preset.name] = preset.value;
  }

  // Whether it was given.
  bool Has(const AnyFlag& flag) const { return texts_.contains(flag.name); }
  Strings All(const AnyFlag& flag) const;

  // What was given, or else preset. Throws UsageError if that is not of the flag's type.
  template <typename Value>
  std::optional<Value> Find(const Flag<Value>& flag) const {
    if (!Has(flag)) {
      const auto preset = presets_.find(flag.name);
      if (preset == presets_.end()) return std::nullopt;
      return std::any_cast<Value>(preset->second);
    }
    if (auto value = flag.type.parse(All(flag).back())) return value;
    throw Wrong(flag, flag.type.expected);
  }

  // The same for each time that it was given.
  template <typename Value>
  std::vector<Value> FindEach(const Flag<Value>& flag) const {
    if (!Has(flag)) return Find(flag) ? std::vector{*Find(flag)} : std::vector<Value>();
    return Map(All(flag), [&](const std::string& text) {
      if (auto value = flag.type.parse(text)) return *value;
      throw UsageError("--{} takes {}, not '{}'", flag.name, flag.type.expected, text);
    });
  }

  // What Find gives, or else the default, which the flag must have.
  template <typename Value>
  Value Get(const Flag<Value>& flag) const {
    return Find(flag).value_or(flag.default_value.value());
  }

  bool IsOn(const Flag<bool>& flag) const { return Find(flag).value_or(false); }

  // What was read from the files that a flag names, so that all cases share one reading.
  void Attach(const AnyFlag& flag, std::any contents) {
    contents_[flag.name] = std::move(contents);
  }
  template <typename Contents>
  Contents AttachedTo(const AnyFlag& flag) const {
    const auto found = contents_.find(flag.name);
    return found == contents_.end() ? Contents() : std::any_cast<Contents>(found->second);
  }

  UsageError Wrong(const AnyFlag& flag, std::string_view expected) const;

 private:
  std::map<std::string, Strings> texts_;
  Strings optional_;
  std::map<std::string, std::any> presets_;
  std::map<std::string, std::any> contents_;
};

}  // namespace mtbench
