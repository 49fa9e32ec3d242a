#include "capture/value_mask.h"

#include <arpa/inet.h>
#include <utf8.h>

#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

constexpr std::string_view kDecimal = "0123456789";
constexpr std::string_view kHexadecimal = "0123456789abcdefABCDEF";

// What a character of a word can become: so many from `first` on, or else one of the `letters`.
struct Alphabet {
  char32_t At(uint32_t place) const { return letters.empty() ? first + place : letters[place]; }
  uint32_t radix() const { return letters.empty() ? size : letters.size(); }

  char32_t first = 0;
  uint32_t size = 0;
  std::u32string_view letters{};
};

// Nothing for spaces and punctuation. An ASCII character stays among its like. Any other becomes
// one that is as long in UTF-8, and that no collation takes for another: an accent could be
// ignored, so accented letters become signs.
std::optional<Alphabet> AlphabetOf(char32_t c) {
  const auto is_in = [c](char32_t first, char32_t last) { return c >= first && c <= last; };
  if (is_in(U'a', U'z') || is_in(U'A', U'Z')) return Alphabet{U'a', 26};
  if (is_in(U'0', U'9')) return Alphabet{U'0', 10};
  if (is_in(1, 8)) return Alphabet{1, 8};
  if (is_in(14, 31)) return Alphabet{14, 18};
  if (c < U'À' || c == U'×' || c == U'÷' || is_in(0x2000, 0x20FF) || is_in(0x3000, 0x303F))
    return std::nullopt;
  if (c < 0x370) return Alphabet{.letters = U"¢£¤¥¦§©¬®°±¶×÷þ"};
  if (c < 0x400) return Alphabet{.letters = U"αβγδεζηθικλμνξοπρστυφχψω"};
  if (c < 0x800) return Alphabet{.letters = U"абвгдежзиклмнопрстуфхцчшщъыьэюя"};
  return c < 0x10000 ? Alphabet{U'一', 20'000} : Alphabet{0x20000, 40'000};
}

// A number gets no leading zero, and loses none.
Alphabet AlphabetAt(std::u32string_view word, size_t at) {
  const Alphabet alphabet = AlphabetOf(word[at]).value();
  if (at > 0 || alphabet.first != U'0') return alphabet;
  return word[at] == U'0' ? Alphabet{U'0', 1} : Alphabet{U'1', 9};
}

std::u32string InLowerCase(std::u32string_view word) {
  constexpr char32_t kFromCapital = 32;
  std::u32string lower(word);
  for (char32_t& c : lower) {
    if ((c >= U'A' && c <= U'Z') || (c >= U'Α' && c <= U'Ω') || (c >= U'А' && c <= U'Я'))
      c += kFromCapital;
  }
  return lower;
}

bool IsAscii(char32_t c) { return c < 0x80; }

// Only those of ASCII characters have a value.
std::vector<Numeral> NumeralsOf(std::u32string_view lower) {
  std::vector<Numeral> numerals(lower.size());
  for (size_t at = 0; at < lower.size(); ++at) {
    const Alphabet alphabet = AlphabetAt(lower, at);
    numerals[at] = {IsAscii(lower[at]) ? lower[at] - alphabet.first : 0, alphabet.radix()};
  }
  return numerals;
}

std::string_view BytesOf(std::u32string_view text) {
  return {reinterpret_cast<const char*>(text.data()), text.size() * sizeof(char32_t)};
}

size_t HashOf(std::u32string_view word) { return std::hash<std::u32string_view>()(word); }

// Gives each word of a UTF-8 text, which may be empty, and the character after it, if any.
template <typename Visit>
void ForEachWord(std::string_view text, const Visit& visit) {
  std::u32string word;
  for (const char* at = text.begin(); at != text.end();) {
    const char* start = at;
    if (const char32_t c = utf8::unchecked::next(at); AlphabetOf(c)) {
      word += c;
    } else {
      visit(word, std::string_view(start, at));
      word.clear();
    }
  }
  visit(word, std::string_view());
}

// As 2024-11-06, with or without a time; or as MediaWiki's 20241106095735.
bool IsDate(std::string_view value) {
  constexpr std::string_view kLongest = "0000-00-00 00:00:00.000000";
  constexpr size_t kCompact = 14;
  constexpr size_t kDay = 10;
  if (value.ends_with('Z') || value.ends_with("+00:00"))
    value = value.substr(0, value.find_last_of("Z+"));
  if (value.size() < kDay || value.size() > kLongest.size()) return false;
  std::string form(value);
  for (char& c : form) c = Contains(kDecimal, {&c, 1}) ? '0' : c;
  if (form.size() > kDay && form[kDay] == 'T') form[kDay] = ' ';
  const bool is_compact = form == std::string(kCompact, '0');
  if (!is_compact && !kLongest.starts_with(form)) return false;
  return (value.starts_with("19") || value.starts_with("20") || value.starts_with("0000")) &&
         value.substr(is_compact ? 4 : 5, 2) <= "12" && value.substr(is_compact ? 6 : 8, 2) <= "31";
}

constexpr size_t kUuidBytes = 16;

// Or a digest of as many bytes.
bool IsUuid(std::string_view value) {
  constexpr std::string_view kForm = "........-....-....-....-............";
  if (value.size() == 2 * kUuidBytes) return IsMadeOf(value, kHexadecimal);
  return std::ranges::equal(value, kForm, [](char c, char form) {
    return form == '-' ? c == '-' : Contains(kHexadecimal, {&c, 1});
  });
}

// The bytes of an address or a UUID can happen to be ASCII, and would then pass for punctuation.
bool IsPackedAscii(std::string_view value) {
  return (value.size() == sizeof(in_addr) || value.size() == kUuidBytes) &&
         std::ranges::all_of(value, [](unsigned char c) { return IsAscii(c); }) &&
         std::ranges::any_of(value, [](char c) { return c < ' '; });
}

bool IsAddress(int family, std::string_view value) {
  in6_addr unused{};
  return value.size() < INET6_ADDRSTRLEN && IsMadeOf(value, "0123456789abcdefABCDEF.:") &&
         inet_pton(family, std::string(value).c_str(), &unused) == 1;
}

bool IsJsonText(std::string_view value) {
  const std::string_view start = Trim(value).substr(0, 1);
  return !start.empty() && Contains("{[\"", start) && nlohmann::json::accept(value);
}

std::string InCaseOf(std::string_view model, std::string lower) {
  if (model != ToLower(model)) std::ranges::transform(lower, lower.begin(), toupper);
  return lower;
}

// How many limits of integer types a number is above, among those with as many digits.
ptrdiff_t LimitsBelow(std::string_view digits) {
  constexpr std::array<std::string_view, 10> kLimits = {"127",
                                                        "255",
                                                        "32767",
                                                        "65535",
                                                        "8388607",
                                                        "16777215",
                                                        "2147483647",
                                                        "4294967295",
                                                        "9223372036854775807",
                                                        "18446744073709551615"};
  return std::ranges::count_if(kLimits, [&](std::string_view limit) {
    return limit.size() == digits.size() && limit < digits;
  });
}

}  // namespace

std::optional<std::string> FromHex(std::string_view digits) {
  if (!IsMadeOf(digits, kHexadecimal)) return std::nullopt;
  return boost::algorithm::unhex(std::string(digits.size() % 2, '0').append(digits));
}

std::string ToHex(std::string_view bytes) {
  return boost::algorithm::hex_lower(std::string(bytes));
}

void ValueMask::Keep(std::string_view value) { kept_.insert(ToLower(value)); }

void ValueMask::Seek(std::string_view value) {
  if (!IsUtf8(value)) return;
  ForEachWord(value, [&](std::u32string_view word, std::string_view /*after*/) {
    sought_.insert(HashOf(InLowerCase(word)));
  });
}

void ValueMask::SeekPattern(std::string_view pattern) {
  // Shorter parts are in so many words that they would give those away.
  constexpr size_t kShortestInnerPart = 3;
  if (!IsUtf8(pattern)) return;
  Seek(pattern);
  bool follows_wildcard = false;
  ForEachWord(pattern, [&](std::u32string_view word, std::string_view after) {
    const bool is_inner = std::exchange(follows_wildcard, after == "%");
    if (word.size() > kLongestName) return;
    const std::u32string lower = InLowerCase(word);
    for (size_t at = 0; (after == "%" || after == "*") && at < lower.size(); ++at) {
      size_t& cut = next_cuts_.try_emplace(lower.substr(0, at), lower.size()).first->second;
      cut = std::min(cut, lower.size());
    }
    if ((is_inner || after == "%" || after == "*") && lower.size() >= kShortestInnerPart) {
      inner_parts_.insert(HashOf(lower));
      inner_lengths_.insert(lower.size());
    }
  });
}

bool ValueMask::Keeps(std::string_view value) const {
  constexpr size_t kLongestKept = 1000;
  constexpr size_t kFlagDigits = 2;
  const std::string_view digits = value.substr(value.starts_with('-') ? 1 : 0);
  if ((digits.size() <= kFlagDigits && IsMadeOf(digits, kDecimal)) || IsDate(value)) return true;
  if (value.size() > kLongestKept) return false;
  const std::string lower = ToLower(value);
  const auto is_kept = [&](const std::string& member) { return kept_.contains(member); };
  return is_kept(lower) ||
         (Contains(lower, ",") && std::ranges::all_of(Split(lower, ','), is_kept));
}

ValueMask::Shape ValueMask::ShapeOf(std::string_view value) const {
  if (Keeps(value)) return Shape::kKept;
  if (!IsUtf8(value)) return Shape::kBinary;
  if (IsPackedAscii(value)) return Shape::kPackedAscii;
  if (IsUuid(value)) return Shape::kUuid;
  if (IsAddress(AF_INET, value)) return Shape::kIpv4;
  if (IsAddress(AF_INET6, value)) return Shape::kIpv6;
  return IsJsonText(value) ? Shape::kJson : Shape::kWords;
}

// A result of another shape could equal that of another value, so it is encrypted again.
std::string ValueMask::Value(std::string_view value, Matching matching) {
  const Shape shape = ShapeOf(value);
  std::string masked = InShape(shape, value, matching);
  const bool is_drawn = shape == Shape::kWords &&
                        std::ranges::any_of(value, [](unsigned char c) { return !IsAscii(c); });
  while (!is_drawn && ShapeOf(masked) != shape) masked = InShape(shape, masked, matching);
  return masked;
}

std::string ValueMask::InShape(Shape shape, std::string_view value, Matching matching) {
  switch (shape) {
    case Shape::kKept:
      return std::string(value);
    case Shape::kBinary:
      return Bytes(value, matching);
    case Shape::kPackedAscii:
      return PackedAscii(value);
    case Shape::kUuid:
      return Uuid(value);
    case Shape::kIpv4:
      return Ipv4(value);
    case Shape::kIpv6:
      return Ipv6(value);
    case Shape::kJson:
      return Json(value, matching);
    case Shape::kWords:
      break;
  }
  return Words(value, matching);
}

// Sixteen may be a UUID, which MariaDB rejects unless its version and its variant go together.
std::string ValueMask::Bytes(std::string_view bytes, Matching matching) {
  std::vector<Numeral> numerals(bytes.size());
  for (size_t at = 0; at < bytes.size(); ++at) {
    const uint32_t radix = bytes.size() == kUuidBytes && (at == 6 || at == 8) ? 16 : 256;
    numerals[at] = {static_cast<unsigned char>(bytes[at]) % radix, radix};
  }
  if (matching == Matching::kAllWords || bytes.size() <= kLongestName) {
    cipher_.Encrypt(numerals, "");
  } else {
    cipher_.Randomise(numerals);
  }
  std::string masked(bytes);
  for (size_t at = 0; at < bytes.size(); ++at) {
    const auto [value, radix] = numerals[at];
    masked[at] = static_cast<char>(static_cast<unsigned char>(bytes[at]) / radix * radix + value);
  }
  return masked;
}

std::string ValueMask::PackedAscii(std::string_view bytes) {
  std::vector<Numeral> numerals = Map(bytes, [](unsigned char byte) { return Numeral{byte, 128}; });
  cipher_.Encrypt(numerals, "");
  const std::vector<char> masked =
      Map(numerals, [](auto& each) { return static_cast<char>(each.value); });
  return {masked.begin(), masked.end()};
}

std::string ValueMask::Uuid(std::string_view uuid) {
  std::string masked =
      ToHex(Bytes(FromHex(ReplaceAll(uuid, "-", "")).value(), Matching::kAllWords));
  for (size_t at = 0; at < uuid.size(); ++at) {
    if (uuid[at] == '-') masked.insert(at, "-");
  }
  return InCaseOf(uuid, masked);
}

std::string ValueMask::Ipv4(std::string_view address) {
  constexpr std::array<Alphabet, 4> kByLength = {{{}, {0, 10}, {10, 90}, {100, 156}}};
  Strings parts = Split(address, '.');
  std::vector<Numeral> numerals = Map(parts, [&](const std::string& part) {
    const Alphabet& range = kByLength.at(part.size());
    return Numeral{static_cast<uint32_t>(NumberIn(part) - range.first), range.size};
  });
  cipher_.Encrypt(numerals, "");
  for (size_t i = 0; i < parts.size(); ++i)
    parts[i] = std::to_string(kByLength.at(parts[i].size()).first + numerals[i].value);
  return Join(parts, ".");
}

std::string ValueMask::Ipv6(std::string_view address) {
  if (const size_t last = address.rfind(':') + 1; Contains(address, "."))
    return Ipv6(address.substr(0, last)) + Ipv4(address.substr(last));
  std::string masked = ToLower(address);
  std::vector<Numeral> numerals;
  for (const char c : masked) {
    if (c != ':') numerals.push_back({static_cast<uint32_t>(kHexadecimal.find(c)), 16});
  }
  cipher_.Encrypt(numerals, "");
  for (auto next = numerals.begin(); char& c : masked) {
    if (c != ':') c = kHexadecimal[next++->value];
  }
  return InCaseOf(address, masked);
}

// Keys always match, so that they stay apart and paths find them.
std::string ValueMask::Json(std::string_view json, Matching matching) {
  std::string masked;
  for (size_t length = 0; !json.empty(); json.remove_prefix(length)) {
    if (json[0] == '"') {
      length = QuotedLength(json);
      const size_t next = json.find_first_not_of(" \t\r\n", length);
      const bool is_key = next != std::string_view::npos && json[next] == ':';
      masked += JsonString(json.substr(0, length), is_key ? Matching::kAllWords : matching);
    } else if (Contains(kDecimal, json.substr(0, 1))) {
      length = std::min(json.find_first_not_of("0123456789.eE+-"), json.size());
      masked += Number(json.substr(0, length));
    } else {
      masked += json.substr(0, length = 1);
    }
  }
  return masked;
}

std::string ValueMask::JsonString(std::string_view quoted, Matching matching) {
  if (!Contains(quoted, "\\"))
    return '"' + Value(quoted.substr(1, quoted.size() - 2), matching) + '"';
  const nlohmann::json masked = Value(nlohmann::json::parse(quoted).get<std::string>(), matching);
  const std::string text = masked.dump(-1, ' ', /*ensure_ascii=*/Contains(quoted, "\\u"));
  return Contains(quoted, "\\/") ? ReplaceAll(text, "/", "\\/") : text;
}

std::string ValueMask::Words(std::string_view text, Matching matching) {
  if (!IsUtf8(text)) return Value(text, matching);
  std::string masked;
  masked.reserve(text.size());
  ForEachWord(text, [&](std::u32string_view word, std::string_view after) {
    if (!word.empty()) AppendWord(word, matching, masked);
    masked += after;
  });
  return masked;
}

void ValueMask::AppendWord(std::u32string_view word, Matching matching, std::string& out) {
  const std::u32string lower = InLowerCase(word);
  std::vector<Numeral> numerals = NumeralsOf(lower);
  if (matching == Matching::kAllWords || sought_.contains(HashOf(lower))) {
    constexpr size_t kMostRecent = 50'000;
    if (recent_.size() > kMostRecent) recent_.clear();
    const auto [known, is_new] = recent_.try_emplace(lower, numerals);
    if (is_new) EncryptWord(lower, known->second);
    numerals = known->second;
    if (word.size() > kLongestName) recent_.erase(known);
  } else {
    cipher_.Randomise(numerals);
    PlantParts(lower, numerals);
  }
  for (size_t at = 0; at < word.size(); ++at) {
    const char32_t c = AlphabetAt(lower, at).At(numerals[at].value) - (lower[at] - word[at]);
    utf8::unchecked::append(c, std::back_inserter(out));
  }
}

// Where a piece ends follows from the pieces before it, so the whole is one to one.
void ValueMask::EncryptWord(std::u32string_view word, std::span<Numeral> numerals) {
  for (size_t at = 0, end = 0; at < word.size(); at = end) {
    const std::u32string before(word.substr(0, at));
    end = word.size();
    if (const auto cut = cuts_.upper_bound(at); cut != cuts_.end()) end = std::min(end, *cut);
    if (const auto cut = next_cuts_.find(before); cut != next_cuts_.end())
      end = std::min(end, cut->second);
    const std::span<Numeral> piece = numerals.subspan(at, end - at);
    if (std::ranges::all_of(word.substr(at, end - at), IsAscii)) {
      cipher_.Encrypt(piece, BytesOf(before));
    } else {
      DrawPiece(word.substr(0, end), piece);
    }
  }
}

// Other alphabets shrink, so their mapping is not one to one by itself. A piece that is short
// enough for two to meet is remembered, and drawn again if they do.
void ValueMask::DrawPiece(std::u32string_view up_to_end, std::span<Numeral> piece) {
  constexpr double kFewOutcomes = 1e15;
  constexpr uint8_t kMostDraws = 200;
  const auto draw = [&](uint8_t number) {
    for (Numeral& each : piece) each.value = 0;
    cipher_.Encrypt(piece, fmt::format("{}{:03}", BytesOf(up_to_end), number));
    const size_t start = up_to_end.size() - piece.size();
    std::u32string outcome(up_to_end);
    for (size_t at = start; at < outcome.size(); ++at)
      outcome[at] = AlphabetAt(up_to_end, at).At(piece[at - start].value);
    return HashOf(outcome);
  };
  double outcomes = 1;
  for (const Numeral& each : piece) outcomes *= each.radix;
  if (outcomes > kFewOutcomes) return void(draw(0));
  const auto [known, is_new] = draws_.try_emplace(HashOf(up_to_end), 0);
  if (!is_new) return void(draw(known->second));
  while (!drawn_.insert(draw(known->second)).second && known->second < kMostDraws) ++known->second;
}

// So that LIKE '%part%' finds the same rows.
void ValueMask::PlantParts(std::u32string_view word, std::span<Numeral> numerals) {
  for (const size_t length : inner_lengths_) {
    for (size_t at = 0; at + length <= word.size(); ++at) {
      const std::u32string_view part = word.substr(at, length);
      if (!inner_parts_.contains(HashOf(part))) continue;
      std::vector<Numeral> planted = NumeralsOf(part);
      EncryptWord(part, planted);
      planted[0].value += AlphabetAt(part, 0).first - AlphabetAt(word, at).first;
      for (size_t i = 0; i < length; ++i) numerals[at + i].value = planted[i].value;
    }
  }
}

std::string ValueMask::Vector(size_t bytes) {
  constexpr uint32_t kSteps = 1'000'000;
  std::vector<Numeral> numerals(bytes / sizeof(float), {0, kSteps});
  cipher_.Randomise(numerals);
  const std::vector<float> vector =
      Map(numerals, [](const Numeral& each) { return static_cast<float>(each.value) / kSteps; });
  return {reinterpret_cast<const char*>(vector.data()), vector.size() * sizeof(float)};
}

std::string ValueMask::Digits(std::string_view digits, std::string_view tweak) {
  const std::u32string word(digits.begin(), digits.end());
  std::vector<Numeral> numerals = NumeralsOf(word);
  cipher_.Encrypt(numerals, tweak);
  std::string masked(digits);
  for (size_t at = 0; at < word.size(); ++at)
    masked[at] = static_cast<char>(AlphabetAt(word, at).first + numerals[at].value);
  return masked;
}

// Zeros at either end stay, since 012.50 must still equal 12.5.
std::string ValueMask::Number(std::string_view number) {
  const auto end_of = [&](std::string_view characters, size_t from) {
    return std::min(number.find_first_not_of(characters, from), number.size());
  };
  std::string masked(number);
  const size_t first = end_of("+- 0", 0);
  const size_t point = end_of(kDecimal, first);
  const std::string_view whole = number.substr(first, point - first);
  std::string other = Digits(whole, "whole");
  while (LimitsBelow(other) != LimitsBelow(whole)) other = Digits(other, "whole");
  masked.replace(first, whole.size(), other);
  if (!number.substr(point).starts_with('.')) return masked;

  std::string fraction(number.substr(point + 1, end_of(kDecimal, point + 1) - point - 1));
  fraction.resize(fraction.find_last_not_of('0') + 1);
  std::ranges::reverse(fraction);
  fraction = Digits(fraction, whole);
  std::ranges::reverse(fraction);
  return masked.replace(point + 1, fraction.size(), fraction);
}

}  // namespace mtbench
