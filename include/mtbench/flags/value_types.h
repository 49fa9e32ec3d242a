#pragma once

#include <optional>
#include <string>

#include "mtbench/base/choices.h"
#include "mtbench/base/cpus.h"
#include "mtbench/base/files.h"
#include "mtbench/base/units.h"
#include "mtbench/flags/flag.h"

// The types that flags can have.
namespace mtbench::takes {

ValueType<bool> Nothing();  // A switch. In a file, it is true or false.
ValueType<std::string> Text(std::string placeholder);
ValueType<fs::path> Path(std::string placeholder);
ValueType<uint64_t> Count(uint64_t least, uint64_t most);
ValueType<uint64_t> Bytes(uint64_t least = 1);
ValueType<double> Real(std::string placeholder, double least, double most);
ValueType<double> Percent(double least);  // Up to 100, with or without the sign.
ValueType<Duration> Time(Duration least = std::chrono::milliseconds(1));
// For a goal, where nobody would notice that a bare number was taken for seconds.
ValueType<Duration> TimeWithUnit(Duration least = std::chrono::milliseconds(1));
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

}  // namespace mtbench::takes
