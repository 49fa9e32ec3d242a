#pragma once

#include "mtbench/catalog/manifest.h"

namespace mtbench {

// The tables beside the manifest that hold each class's rows as its script left them, where those
// are too many for a template. Tenants are copied from them, and nothing writes to them. Borrows
// all; not thread-safe.
class Originals {
 public:
  Originals(Connection& admin, const Dialect& dialect, const Manifest& manifest, std::string prefix)
      : admin_(admin), dialect_(dialect), manifest_(manifest), prefix_(std::move(prefix)) {}

  bool Has(const SchemaTemplate& contents);
  // Moves them out of a scratch schema in which the template's script has run.
  void Keep(const SchemaTemplate& contents, const std::string& scratch);
  // Whether this object has kept any since the last call of Forget.
  bool has_kept() const { return has_kept_; }
  void Forget() { has_kept_ = false; }

  // As KeySet::OfOriginal. The server is asked only once.
  const std::optional<KeySet>& KeysOf(const TableDefinition& definition,
                                      const std::vector<size_t>& places);

 private:
  Connection& admin_;
  const Dialect& dialect_;
  const Manifest& manifest_;
  std::string prefix_;
  bool has_kept_ = false;
  std::map<std::pair<std::string, std::vector<size_t>>, std::optional<KeySet>> keys_;
};

}  // namespace mtbench
