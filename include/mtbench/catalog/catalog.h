#pragma once

#include <optional>

#include "mtbench/catalog/inventory.h"
#include "mtbench/catalog/manifest.h"
#include "mtbench/catalog/placement_check.h"
#include "mtbench/catalog/spec.h"
#include "mtbench/db/global_changes.h"
#include "mtbench/db/named_lock.h"

namespace mtbench {

// Exclusive use of the catalog with one prefix, for as long as the connection lives.
// Borrows the connection; not thread-safe.
class Catalog {
 public:
  // Throws Refusal if another mtbench has it, or if its name is taken by somebody else's schema.
  Catalog(Connection& connection, const Dialect& dialect, const std::string& prefix);

  // Takes the lock again, after the connection was reopened.
  void Lock();
  bool is_locked() const { return lock_ == LockOutcome::kTaken; }

  // What the manifest says, if there is one.
  const std::optional<CatalogSpec>& stored() const { return stored_; }

  // What exists of the stored catalog. Asks the server only once, until Changed is called.
  const Inventory& inventory();
  void Changed() { inventory_.reset(); }

  // Throws Refusal if anything that `spec` would add to the manifest exists already.
  void RefuseIfNamesAreTaken(const CatalogSpec& spec);

  // Throws Refusal if there are tables beyond those of `spec`. They would bear on every figure.
  void RefuseIfLargerThan(const CatalogSpec& spec);

  // Readies the server for making the tables of `spec`, and records them as mtbench's own. Throws
  // Refusal, with nothing changed, if a trial table shows that the server cannot make them.
  void Claim(const CatalogSpec& spec, GlobalChanges& globals);

  // Makes sure that tables made or rebuilt from now on get the layout of `spec`.
  void ChooseLayout(const CatalogSpec& spec, GlobalChanges& globals);

  // Makes a table with one row (id 1) in the manifest's schema, apart from all the others, and
  // returns its full name. The catalog must be claimed.
  std::string ProvideLoneTable();

  // Checks with the server that every table of `spec` is there, and has its layout.
  LayoutEvidence VerifyComplete(const CatalogSpec& spec, Listing listing);

  // Removes the manifest, once the tables are gone. False if its schema has to stay.
  bool Release();

 private:
  void TryOut(CatalogSpec spec);

  Connection& connection_;
  Dialect dialect_;
  std::string prefix_;
  Manifest manifest_;
  LockOutcome lock_ = LockOutcome::kNotOffered;
  std::optional<CatalogSpec> stored_;
  std::optional<Inventory> inventory_;
};

}  // namespace mtbench
