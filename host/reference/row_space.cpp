#include "host/reference/row_space.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace glmsweep::reference {

RowSpace::RowSpace(const Problem& problem, const Vector& ridge)
    : rows_(problem.rows()),
      columns_(problem.columns()),
      bands_(make_bands(problem, ridge)),
      reduced_(problem.with_design(reduced_design())) {}

std::vector<RowSpace::Band> RowSpace::make_bands(const Problem& problem, const Vector& ridge) {
  std::vector<Band> bands;
  for (const bool penalised : {false, true}) {
    std::vector<Index> columns;
    for (Index j = 0; j < problem.columns(); ++j) {
      if ((ridge[j] > 0) == penalised) columns.push_back(j);
    }
    if (columns.empty()) continue;
    // Reflections keep the digits of small columns if the large ones come first.
    std::ranges::sort(columns, {}, [&](Index j) { return std::pair(ridge[j], j); });
    Vector divisors(columns.size(), 1);
    for (size_t j = 0; penalised && j < columns.size(); ++j) {
      divisors[j] = ridge[columns[j]] / ridge[columns[0]];
    }
    Matrix design(problem.rows(), std::ssize(columns));
    Vector row(problem.columns());
    for (Index i = 0; i < design.rows(); ++i) {
      problem.read_row(i, row);
      for (Index j = 0; j < design.columns(); ++j) design(i, j) = row[columns[j]] / divisors[j];
    }
    bands.push_back({std::move(columns), std::move(divisors), LqFactors(std::move(design))});
  }
  return bands;
}

Index RowSpace::width(const Band& band) const { return std::min(rows_, std::ssize(band.columns)); }

Matrix RowSpace::reduced_design() const {
  Index total = 0;
  for (const Band& band : bands_) total += width(band);
  Matrix design(rows_, total);
  Index first = 0;
  for (const Band& band : bands_) {
    const Matrix lower = band.factors.lower();
    for (Index i = 0; i < rows_; ++i) {
      std::ranges::copy(lower.row(i), design.row(i).begin() + first);
    }
    first += width(band);
  }
  return design;
}

Penalty RowSpace::reduce(const Vector& ridge) const {
  Penalty penalty;
  for (const Band& band : bands_) {
    penalty.ridge.insert(penalty.ridge.end(), width(band), ridge[band.columns[0]]);
  }
  penalty.l1.resize(penalty.ridge.size());
  return penalty;
}

double RowSpace::magnification() const {
  return std::sqrt(static_cast<double>(rows_)) * bands_.back().divisors.back();
}

Vector RowSpace::expand(const Vector& v) const {
  Vector u(reduced_.outputs() * columns_);
  std::span<const double> rest = v;
  for (Index k = 0; k < reduced_.outputs(); ++k) {
    for (const Band& band : bands_) {
      const Vector scaled = band.factors.expand(rest.first(width(band)));
      for (size_t j = 0; j < scaled.size(); ++j) {
        u[k * columns_ + band.columns[j]] = scaled[j] / band.divisors[j];
      }
      rest = rest.subspan(width(band));
    }
  }
  return u;
}

}  // namespace glmsweep::reference
