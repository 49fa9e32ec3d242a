#pragma once

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "capture/cipher.h"
#include "mtbench/base/text.h"

namespace mtbench {

// Which words of a value are encrypted, so that they still match. The others become random.
enum class Matching { kAllWords, kSoughtWords };

// Replaces one customer's values with others of the same shape. A word is a run of letters and
// digits; what stands between words stays. It must be told all before it masks anything. For one
// thread.
class ValueMask {
 public:
  // Up to so many bytes, a value may be a name or a code that something else refers to.
  static constexpr size_t kLongestName = 64;

  // One of the schema's own, which stays where it is a whole value.
  void Keep(std::string_view value);
  // One that a statement looks for. In a LIKE pattern, its words may be parts of longer ones.
  void Seek(std::string_view value);
  void SeekPattern(std::string_view pattern);
  // Words that differ within so many first characters still do, as a key on a prefix needs.
  void KeepApartWithin(size_t characters) { cuts_.insert(characters); }

  bool Keeps(std::string_view value) const;

  // For any bytes. Values that differ stay different with Matching::kAllWords.
  std::string Value(std::string_view value, Matching matching);
  // For what is no whole value, such as a pattern.
  std::string Words(std::string_view text, Matching matching);
  // One to one. It keeps its sign, its digits' count, and its place among the integer types'
  // limits.
  std::string Number(std::string_view number);
  std::string Vector(size_t bytes);  // A random one.

 private:
  enum class Shape { kKept, kBinary, kPackedAscii, kUuid, kIpv4, kIpv6, kJson, kWords };

  Shape ShapeOf(std::string_view value) const;
  std::string InShape(Shape shape, std::string_view value, Matching matching);
  std::string Bytes(std::string_view bytes, Matching matching);
  std::string PackedAscii(std::string_view bytes);
  std::string Uuid(std::string_view uuid);
  std::string Ipv4(std::string_view address);
  std::string Ipv6(std::string_view address);
  std::string Json(std::string_view json, Matching matching);
  std::string JsonString(std::string_view quoted, Matching matching);
  void AppendWord(std::u32string_view word, Matching matching, std::string& out);
  void EncryptWord(std::u32string_view word, std::span<Numeral> numerals);
  void DrawPiece(std::u32string_view up_to_end, std::span<Numeral> piece);
  void PlantParts(std::u32string_view word, std::span<Numeral> numerals);
  std::string Digits(std::string_view digits, std::string_view tweak);

  Cipher cipher_;
  std::unordered_set<std::string> kept_{"", "true", "false", "null", "on", "off"};
  // Words are in lower case, and these two have only their hashes.
  std::unordered_set<size_t> sought_;
  std::unordered_set<size_t> inner_parts_;
  std::set<size_t> inner_lengths_;
  // A word is encrypted piece by piece, so that a beginning that is sought is still one. These tell
  // where a piece ends: in any word, and in one that begins so.
  std::set<size_t> cuts_;
  std::unordered_map<std::u32string, size_t> next_cuts_;
  std::unordered_map<size_t, uint8_t> draws_;  // Which draw a piece got, by its hash.
  std::unordered_set<size_t> drawn_;
  std::unordered_map<std::u32string, std::vector<Numeral>> recent_;  // Encrypted words.
};

std::optional<std::string> FromHex(std::string_view digits);
std::string ToHex(std::string_view bytes);

}  // namespace mtbench
