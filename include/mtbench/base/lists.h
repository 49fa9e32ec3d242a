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

// The first item that passes a test, or null.
template <typename List, typename Test>
auto* FirstWhere(List& list, const Test& passes) {
  const auto found = std::ranges::find_if(list, passes);
  return found == std::end(list) ? nullptr : &*found;
}

// The same for the first whose `key` is `value`.
template <typename List, typename Value, typename Key>
auto* FirstWith(List& list, const Key& key, const Value& value) {
  return FirstWhere(list, [&](const auto& item) { return std::invoke(key, item) == value; });
}

template <typename List, typename Test>
List Filter(List list, const Test& passes) {
  std::erase_if(list, std::not_fn(passes));
  return list;
}

template <typename List, typename Convert>
auto SumOf(const List& list, const Convert& convert) {
  std::decay_t<std::invoke_result_t<Convert, decltype(*std::begin(list))>> sum{};
  for (const auto& item : list) sum += std::invoke(convert, item);
  return sum;
}

// False if it was there already.
template <typename Item>
bool AddOnce(std::vector<Item>& list, const std::type_identity_t<Item>& item) {
  const bool is_new = !Includes(list, item);
  if (is_new) list.push_back(item);
  return is_new;
}

}  // namespace mtbench
