#pragma once

#include <nlohmann/json.hpp>
#include <variant>

#include "mtbench/base/error.h"
#include "mtbench/base/units.h"

namespace mtbench {

// A type becomes a record, which nlohmann::json reads and writes, through a function that gives
// its fields their keys. The keys then stay as they are, whatever the members come to be called.
// The library finds no type in an unnamed namespace.
//
//   void Fields(Point& point, const Field& field) { field("x", point.x); }
class Field {
 public:
  explicit Field(nlohmann::json* written) : written_(written) {}
  explicit Field(const nlohmann::json& read) : read_(&read) {}

  template <typename Value>
  void operator()(const char* key, Value& value) const {
    if (written_ != nullptr) {
      (*written_)[key] = value;
    } else {
      read_->at(key).get_to(value);
    }
  }

  template <typename Value>
  void operator()(const char* key, std::optional<Value>& value) const {
    if (read_ != nullptr && read_->contains(key)) value.emplace();
    if (value) (*this)(key, *value);
  }

  // A variant, as the number of its alternative and the value of that.
  template <typename... Kinds>
  void OneOf(const std::string& key, std::variant<Kinds...>& value) const {
    size_t kind = value.index();
    (*this)((key + "_kind").c_str(), kind);
    size_t place = 0;
    if (kind != value.index())
      ((place++ == kind ? void(value.template emplace<Kinds>()) : void()), ...);
    std::visit([&](auto& held) { (*this)(key.c_str(), held); }, value);
  }

  // For a key that earlier versions of a stored record lack. The value then stays as it is.
  template <typename Value>
  void IfThere(const char* key, Value& value) const {
    if (read_ == nullptr || read_->contains(key)) (*this)(key, value);
  }

  void operator()(const char* key, Duration& time) const {
    int64_t nanos = time.count();
    (*this)(key, nanos);
    time = Duration(nanos);
  }

 private:
  nlohmann::json* written_ = nullptr;
  const nlohmann::json* read_ = nullptr;
};

template <typename Value>
concept Record = requires(Value& value, const Field& field) {
  Fields(value, field);
};

// The library looks for these two by their names.
template <Record Value>
void to_json(nlohmann::json& json, Value value) {  // NOLINT(readability-identifier-naming)
  json = nlohmann::json::object();
  Fields(value, Field(&json));
}

template <Record Value>
void from_json(const nlohmann::json& json, Value& value) {  // NOLINT(readability-identifier-naming)
  Fields(value, Field(json));
}

// For sending a record to another mtbench of the same release.
template <Record Value>
std::string EncodeRecord(const Value& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

// Throws Failure if the bytes are no such record.
template <Record Value>
Value DecodeRecord(std::string_view bytes) {
  try {
    return nlohmann::json::from_cbor(bytes).get<Value>();
  } catch (const std::exception& error) {
    throw Failure("cannot decode a message: {}", error.what());
  }
}

}  // namespace mtbench
