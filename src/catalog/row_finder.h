#pragma once

#include "mtbench/catalog/traffic_mix.h"

namespace mtbench {

// Finds rows of one class's tables: among the script's own, or among the generated ones.
class RowFinder {
 public:
  RowFinder(const CatalogSpec& spec, size_t tenant_class, Originals* originals, TrafficMix& mix)
      : spec_(spec), tenant_class_(tenant_class), originals_(originals), mix_(mix) {}

  const CatalogSpec& spec() const { return spec_; }
  const SchemaTemplate& contents() const { return *spec_.classes()[tenant_class_].contents; }
  TableDefinition TableAt(size_t place) const { return {tenant_class_, contents(), place}; }
  const TableRows& generated(size_t place) const { return plan_.tables[place]; }

  // Whether the table has, or will get, generated rows.
  bool HasGenerated(size_t place) const {
    return generated(place).can_be_filled() &&
           (!spec_.has_real_rows() || generated(place).is_wanted);
  }

  std::optional<KeySet> AmongGenerated(size_t place, const std::vector<size_t>& columns) const {
    const TableModel& model = contents().models[place];
    const bool is_key = !model.keys.empty() && columns == model.keys[0];
    if (!HasGenerated(place) || (is_key && !model.is_found_by_key)) return std::nullopt;
    auto keys = KeySet::OfGenerated(model, generated(place), columns);
    if (keys && !spec_.has_real_rows()) mix_.uses_generated_rows = true;
    return keys;
  }

  // Whichever are more.
  std::optional<KeySet> AmongAll(size_t place, const std::vector<size_t>& columns) const {
    const TemplateTable& table = contents().tables[place];
    std::optional<KeySet> own = AmongOwn(place, columns);
    const uint64_t asked = std::min(generated(place).loaded, spec_.rows.For(table.name));
    if (own && std::max(own->rows, table.row_count) >= asked) return own;
    std::optional<KeySet> others = AmongGenerated(place, columns);
    return others ? others : own;
  }

 private:
  std::optional<KeySet> AmongOwn(size_t place, const std::vector<size_t>& columns) const {
    const TableDefinition definition = TableAt(place);
    if (definition.table.original.empty())
      return KeySet::OfOwn(*definition.model(), definition.table, columns);
    return originals_ != nullptr ? originals_->KeysOf(definition, columns)
                                 : KeySet::StandIn(*definition.model(), columns);
  }

  const CatalogSpec& spec_;
  size_t tenant_class_;
  Originals* originals_;
  TrafficMix& mix_;
  RowPlan plan_{contents().models, spec_.rows, 0};
};

}  // namespace mtbench
