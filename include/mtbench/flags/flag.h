#pragma once

#include <string_view>

namespace mtbench {

// One command-line flag, which is also a key of --config files.
struct Flag {
  enum class Kind {
    kSwitch,    // Takes no value.
    kValue,     // Takes one; if it is given again, the last wins.
    kInput,     // Takes one, once: a file or a statement that must not be passed over.
    kList,      // Takes several, with commas. The run has a case for each.
    kRepeated,  // May be given many times, and all of them count.
  };

  std::string_view name;  // Without dashes.
  Kind kind;
  std::string_view value_name;
  std::string_view help;
  char letter = 0;
};

}  // namespace mtbench
