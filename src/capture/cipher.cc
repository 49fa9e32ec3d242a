#include "capture/cipher.h"

#include <sys/random.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace mtbench {
namespace {

void FillAtRandom(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t got = getrandom(bytes.data(), bytes.size(), 0);
    if (got < 0) throw Failure("cannot mask, for lack of random numbers: {}", ErrnoText());
    bytes = bytes.subspan(got);
  }
}

void AppendNumber(uint32_t number, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

Cipher::Cipher() {
  std::array<uint8_t, 32> key{};
  FillAtRandom(std::as_writable_bytes(std::span(key)));
  sha3_256_init(&keyed_);
  sha3_256_update(&keyed_, key.size(), key.data());
  explicit_bzero(key.data(), key.size());
}

Cipher::~Cipher() { explicit_bzero(&keyed_, sizeof keyed_); }

std::span<const uint32_t> Cipher::Draw(std::string_view input, size_t count) {
  drawn_.resize(count);
  sha3_256_ctx shake = keyed_;
  sha3_256_update(&shake, input.size(), reinterpret_cast<const uint8_t*>(input.data()));
  sha3_256_shake(&shake, count * sizeof(uint32_t), reinterpret_cast<uint8_t*>(drawn_.data()));
  return drawn_;
}

void Cipher::Encrypt(std::span<Numeral> text, std::string_view tweak) {
  constexpr uint32_t kRounds = 10;
  if (text.empty()) return;
  std::string input;
  AppendNumber(text.size(), input);
  for (const Numeral& each : text) AppendNumber(each.radix, input);
  input += tweak;

  // One numeral has no halves. Its alphabet is shuffled.
  if (text.size() == 1) {
    const std::span<const uint32_t> lots = Draw(input, text[0].radix);
    const auto own = lots.begin() + text[0].value;
    text[0].value = std::ranges::count_if(lots, [&](uint32_t lot) { return lot < *own; }) +
                    std::count(lots.begin(), own, *own);
    return;
  }
  const size_t start = input.size();
  std::span<Numeral> read = text.first(text.size() / 2);
  std::span<Numeral> changed = text.subspan(read.size());
  for (uint32_t round = 0; round < kRounds; ++round, std::swap(read, changed)) {
    input.resize(start);
    for (const Numeral& each : read) AppendNumber(each.value, input);
    AppendNumber(round, input);
    const std::span<const uint32_t> steps = Draw(input, changed.size());
    for (size_t i = 0; i < changed.size(); ++i)
      changed[i].value = (uint64_t{changed[i].value} + steps[i]) % changed[i].radix;
  }
}

void Cipher::Randomise(std::span<Numeral> text) {
  constexpr int kAtOnce = 4096;
  for (Numeral& each : text) {
    if (random_.empty()) {
      random_.resize(kAtOnce);
      FillAtRandom(std::as_writable_bytes(std::span(random_)));
    }
    each.value = random_.back() % each.radix;
    random_.pop_back();
  }
}

}  // namespace mtbench
