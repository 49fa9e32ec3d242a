#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "mtbench/base/record_codec.h"

namespace mtbench {

class Arguments;

// What the parser and --help know of a flag, whatever its type. It is also a key of --config files.
struct AnyFlag {
  enum class Arity {
    kSwitch,    // Takes no value.
    kOne,       // If it is given again, the last wins.
    kOnce,      // A file or a statement, which must not be passed over.
    kList,      // Takes several, with commas. The run has a case for each.
    kRepeated,  // May be given many times, and all of them count.
  };

  std::string name;  // Without dashes.
  std::string help;
  Arity arity = Arity::kOne;
  char letter = 0;
  std::string placeholder;             // Stands for the value in --help.
  std::string default_text;            // Empty if it has no default.
  bool names_input = false;            // If so, a --config file means the one beside itself.
  std::vector<std::string> choices{};  // Its values, if they are few.
  // If it has an effect only beside other flags: those in words, and whether they are there.
  std::string companion{};
  std::function<bool(const Arguments&)> has_companion{};
};

// How a flag's text becomes a value.
template <typename Value>
struct ValueType {
  std::string placeholder;
  std::string expected;  // Completes "--flag takes".
  std::function<std::optional<Value>(const std::string&)> parse;
  std::function<std::string(const Value&)> format{};  // For a default.
  std::vector<std::string> choices{};
};

// One flag, with its type and its default. Each of the modifiers gives a changed copy.
template <typename Value>
struct Flag : AnyFlag {
  Flag(const std::string& its_name, ValueType<Value> its_type, const std::string& its_help)
      : AnyFlag{.name = its_name,
                .help = its_help,
                .arity = std::is_same_v<Value, bool> ? Arity::kSwitch : Arity::kOne,
                .placeholder = its_type.placeholder,
                .choices = its_type.choices},
        type(std::move(its_type)) {}

  Flag WithDefault(const Value& value) const {
    Flag flag = With(&Flag::default_text, type.format(value));
    flag.default_value = value;
    return flag;
  }
  Flag WithLetter(char its_letter) const { return With(&Flag::letter, its_letter); }
  Flag AsList() const { return With(&Flag::arity, Arity::kList); }
  Flag Once() const { return With(&Flag::arity, Arity::kOnce); }
  Flag Repeated() const { return With(&Flag::arity, Arity::kRepeated); }
  Flag AsInput() const { return With(&Flag::names_input, true); }
  Flag OnlyWith(std::string words, std::function<bool(const Arguments&)> is_there) const {
    return With(&Flag::companion, std::move(words)).With(&Flag::has_companion, std::move(is_there));
  }

  ValueType<Value> type;
  std::optional<Value> default_value;

 private:
  template <typename Member, typename Field>
  Flag With(Member member, Field field) const {
    Flag flag = *this;
    flag.*member = std::move(field);
    return flag;
  }
};

}  // namespace mtbench
