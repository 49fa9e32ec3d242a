#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace mtbench {

using Strings = std::vector<std::string>;

template <typename Item, typename More = std::initializer_list<Item>>
void Extend(std::vector<Item>& list, const More& more) {
  list.insert(list.end(), std::begin(more), std::end(more));
}

template <typename List, typename Value, typename Key = std::identity>
bool Includes(const List& list, const Value& value, Key key = {}) {
  return std::ranges::find(list, value, key) != std::end(list);
}

// What a function or a member gives for each item.
template <typename List, typename Convert>
auto Map(const List& list, const Convert& convert) {
  std::vector<std::decay_t<std::invoke_result_t<Convert, decltype(*std::begin(list))>>> results;
  results.reserve(std::size(list));
  for (const auto& item : list) results.push_back(std::invoke(convert, item));
  return results;
}

}  // namespace mtbench
