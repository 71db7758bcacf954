#include "host/io/formats/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

[[noreturn]] void refuse_missing(const Table& table, std::string_view advice) {
  constexpr Index kMaxListed = 10;
  std::string lines;
  Index listed = 0;
  for (const auto& [column, gaps] : table.missing) {
    if (listed++ == kMaxListed) break;
    lines += fmt::format("\n  {} has {}, the first on {} {} ({})", table.columns.describe(column),
                         counted(gaps.count, "missing value"), table.is_text ? "line" : "row",
                         gaps.line, gaps.text.empty() ? "empty" : quote(gaps.text));
  }
  refuse(table.file, fmt::format("values are missing in {}:{}{}\n{}",
                                 counted(std::ssize(table.missing), "column"), lines,
                                 listed > kMaxListed ? "\n  ..." : "", advice));
}

std::shared_ptr<detail::SparseRows> take_sparse(std::shared_ptr<detail::SparseRows> all,
                                                std::span<const Index> some) {
  if (std::ssize(some) == all->columns && std::ranges::is_sorted(some)) return all;
  std::vector<detail::SparseIndex> places(all->columns, -1);
  for (Index k = 0; k < std::ssize(some); ++k)
    places[some[k]] = static_cast<detail::SparseIndex>(k);
  detail::SparseRows own{std::ssize(some)};
  own.reserve(all->entries());
  for (Index row = 0; row < all->rows(); ++row) {
    detail::for_each_entry(all->view(), row, [&](Index column, double value) {
      if (places[column] >= 0) own.add(places[column], value);
    });
    own.end_unsorted_row();
  }
  return std::make_shared<detail::SparseRows>(std::move(own));
}

/// Marks the rows in which the table lacks a value.
void find_gaps(const Table& table, std::vector<bool>& lacks_value) {
  for (const auto& entry : table.missing) {
    for (Index row = 0; !table.is_sparse(entry.first) && row < table.rows(); ++row) {
      if (std::isnan(table.at(row, entry.first))) lacks_value[row] = true;
    }
  }
  for (Index row = 0; table.sparse && row < table.rows(); ++row) {
    detail::for_each_entry(table.sparse->view(), row, [&](Index column, double value) {
      if (std::isnan(value) && table.missing.contains(column)) lacks_value[row] = true;
    });
  }
}

/// The column's name if a shell and an option take that as it is, and else its position.
std::string column_as_argument(const Columns& columns, Index column) {
  const std::string& name = columns.name(column);
  const bool is_plain = std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
                        std::ranges::all_of(name, [](unsigned char letter) {
                          return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
                        });
  return is_plain ? name : positional_name(column);
}

std::string advise_on_columns(const Table& table, std::span<const ColumnFault> faults) {
  std::vector<std::string> features;
  bool has_target = false;
  for (const ColumnFault& fault : faults) {
    has_target = has_target || fault.wanted.reading == Reading::target;
    if (fault.wanted.reading == Reading::feature)
      features.push_back(column_as_argument(table.columns, fault.wanted.column));
  }
  if (!table.is_file) {
    return features.empty() ? "Correct the cells."
                            : "Correct or drop such a column, or give it a categorical type to "
                              "make indicators of it anyway.";
  }
  std::string advice = "Correct the cells, or list the words for a missing value in --na.";
  if (!features.empty()) {
    advice += fmt::format(
        " --drop {} leaves such features out, and --categorical makes indicators of one anyway.",
        fmt::join(features, ","));
  }
  if (has_target) advice += " --family multinomial takes the target's cells as labels anyway.";
  return advice;
}

}  // namespace

Matrix Table::take(std::span<const Index> some) const {
  if (!some.empty() && is_sparse(some[0])) return sparse_matrix(take_sparse(sparse, some));
  std::vector<Index> own;
  for (const Index column : some) own.push_back(places[column]);
  return take_columns(file, cells, own);
}

std::vector<std::string> Table::level_names(Index column) const {
  std::vector<std::string> names;
  if (!levels.contains(column)) return names;
  for (const Sighting& level : levels.at(column)) names.push_back(level.text);
  return names;
}

std::string Table::locate(Index line, Index column) const {
  return fmt::format("{} {}, {}", is_text ? "line" : "row", line, columns.describe(column));
}

void Table::keep_rows(std::span<const Index> kept) {
  if (std::ssize(kept) == rows()) return;
  io::keep_rows(cells, kept);
  if (sparse) {
    detail::SparseRows own{sparse->columns};
    for (const Index row : kept) own.add_row(detail::sparse_row(sparse->view(), row));
    sparse = std::make_shared<detail::SparseRows>(std::move(own));
  }
  for (auto& [column, own] : levels) {
    for (Sighting& level : own) level.count = 0;
    for (Index row = 0; row < rows(); ++row) {
      if (!std::isnan(at(row, column))) ++own[static_cast<Index>(at(row, column))].count;
    }
    std::vector<double> new_places;
    double next = 0;
    for (const Sighting& level : own) new_places.push_back(level.count > 0 ? next++ : NAN);
    for (Index row = 0; row < rows(); ++row) {
      const double place = at(row, column);
      if (!std::isnan(place)) cells.set(row, places[column], new_places[static_cast<Index>(place)]);
    }
    std::erase_if(own, [](const Sighting& level) { return level.count == 0; });
  }
}

void refuse_columns(const Table& table, std::span<const ColumnFault> faults) {
  constexpr size_t kMaxListed = 10;
  if (faults.empty()) return;
  const auto listed = faults.first(std::min(faults.size(), kMaxListed));
  std::string lines;
  for (const auto& [wanted, reason] : listed)
    lines += fmt::format("\n  {} {}", table.columns.describe(wanted.column), reason);
  refuse(
      table.file,
      fmt::format("{} cannot be used:{}{}\n{}", counted(std::ssize(faults), "column"), lines,
                  faults.size() > kMaxListed ? "\n  ..." : "", advise_on_columns(table, listed)));
}

std::vector<Index> keep_complete_rows(std::span<Table* const> tables, bool may_drop) {
  std::vector<bool> lacks_value(tables[0]->rows());
  const Table* with_gaps = nullptr;
  for (const Table* table : tables) {
    if (table->missing.empty()) continue;
    if (!may_drop) {
      refuse_missing(*table, table->is_file
                                 ? "Give --drop-na to leave out those rows, or fill the values in."
                                 : "Drop those rows, or fill the values in. An empty text, and one "
                                   "such as \"NA\" or \"?\", counts as missing too.");
    }
    with_gaps = table;
    find_gaps(*table, lacks_value);
  }
  std::vector<Index> kept;
  for (Index row = 0; row < std::ssize(lacks_value); ++row) {
    if (!lacks_value[row]) kept.push_back(row);
  }
  if (kept.empty() && with_gaps != nullptr) {
    refuse_missing(*with_gaps, "--drop-na would leave no rows; leave out the emptiest columns.");
  }
  for (Table* table : tables) table->keep_rows(kept);
  return kept;
}

}  // namespace glmsweep::io
