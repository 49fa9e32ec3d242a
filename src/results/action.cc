#include "mtbench/results/action.h"

#include <algorithm>
#include <set>

namespace mtbench {

void Rank(std::vector<Action>& actions) {
  std::set<std::string> tried;
  for (const Action& action : actions) {
    if (action.gain) tried.insert(action.apart);
  }
  std::erase_if(actions, [&](const Action& action) {
    return !action.gain && !action.settings.empty() && tried.contains(action.apart);
  });
  std::ranges::stable_sort(actions, std::greater(), &Action::gain);
}

}  // namespace mtbench
