#pragma once

#include "mtbench/experiment/case.h"
#include "mtbench/flags/flags.h"

namespace mtbench {

// A value of --mode that stands for a list of modes, with other defaults. What the user gives wins.
inline constexpr std::string_view kCheckup = "checkup";

class Checkup {
 public:
  // If these arguments ask for none, it changes nothing.
  explicit Checkup(const Arguments& given);

  // With its modes in its place, and the defaults that hold for all of them.
  const Arguments& arguments() const { return arguments_; }
  // Adds those of the one mode that `arguments` have.
  void AddPresetsOfMode(Arguments& arguments) const;
  void Fit(Case& test) const;

 private:
  Arguments arguments_;
  bool is_asked_ = false;
  bool has_own_server_ = false;
};

std::vector<const AnyFlag*> CheckupFlags();  // Those of its modes.
bool CheckupSets(const AnyFlag& flag);       // With a default of its own.
std::string DescribeCheckup();               // Its modes and defaults.

}  // namespace mtbench
