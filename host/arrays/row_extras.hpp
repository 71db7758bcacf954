// The columns that go with the rows of x: their shapes, and one offset made of two.
#pragma once

#include "glmsweep/dataset.hpp"
#include "host/arrays/on_host.hpp"

namespace glmsweep::detail {

/// These three throw InputError unless the views are dense and have this many rows. The last two
/// take single columns, and allow one that is not given.
void check_rows(const MatrixView& view, const char* name, Index rows);
void check_column(const MatrixView& view, const char* name, Index rows);
void check_extras(const RowExtras& extras, Index rows);

/// The extras on the host, with the logarithm of any exposure added to the offset.
class ExtrasOnHost {
 public:
  ExtrasOnHost() = default;
  /// Throws InputError for a bad value. `first_row` numbers the rows in its message.
  explicit ExtrasOnHost(const RowExtras& given, void* stream = nullptr, Index first_row = 0);

  RowExtras view() const { return {.offset = offset_.view(), .strata = strata_.view()}; }

 private:
  OnHost offset_;
  OnHost strata_;
};

/// `count` rows from `first` of a column, which may not be given.
MatrixView rows_if_given(const MatrixView& column, Index first, Index count);

/// The same of all arrays, which are on the host.
Dataset rows_of(const Dataset& data, Index first, Index count);

}  // namespace glmsweep::detail
