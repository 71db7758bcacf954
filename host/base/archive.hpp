// State as a list of doubles, for checkpoints and for other ranks. One function of a class both
// writes and reads its state, by passing each member to an Archive.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>
#include <vector>

#include "glmsweep/errors.hpp"
#include "host/base/nonzeros.hpp"

namespace glmsweep::detail {

class Archive {
 public:
  /// For writing.
  Archive() = default;
  /// For reading.
  explicit Archive(std::vector<double> words) : words_(std::move(words)), is_reading_(true) {}

  bool is_reading() const { return is_reading_; }
  bool has_more() const { return next_ < words_.size(); }
  std::vector<double> take_words() { return std::move(words_); }

  /// Numbers and enumerations. Whole numbers are exact up to 2^53.
  template <class... Values>
  void operator()(Values&... values) {
    (pass(values), ...);
  }

  /// Of a size that the reader knows. Each run of zeros takes two words.
  void array(std::span<double> values) {
    const auto is_zero = [](double value) { return value == 0; };
    for (auto at = values.begin(); at != values.end();) {
      size_t zeros = 0;
      size_t others = 0;
      if (!is_reading_) {
        const auto start = std::find_if_not(at, values.end(), is_zero);
        zeros = start - at;
        others = std::search_n(start, values.end(), 2, 0.0) - start;
      }
      (*this)(zeros, others);
      require(zeros + others > 0 && zeros + others <= static_cast<size_t>(values.end() - at));
      if (is_reading_) std::fill_n(at, zeros, 0.0);
      for (at += static_cast<Index>(zeros); others > 0; --others) pass(*at++);
    }
  }

  /// The same words, for an array of this size that is held by its non-zeros.
  void array(Nonzeros& entries, Index size) {
    if (is_reading_) entries = {};
    for (Index at = 0, k = 0; at < size;) {
      Index zeros = (k < entries.size() ? entries.places[k] : size) - at;
      Index others = 0;
      while (k + others < entries.size() && entries.places[k + others] == at + zeros + others)
        ++others;
      (*this)(zeros, others);
      require(zeros >= 0 && others >= 0 && zeros + others > 0 && zeros + others <= size - at);
      for (at += zeros; others > 0; --others, ++at) {
        double value = is_reading_ ? 0 : entries.values[k];
        pass(value);
        if (is_reading_ && value != 0) entries.add(at, value);
        k = is_reading_ ? entries.size() : k + 1;
      }
    }
  }

  static void require(bool is_sound) {
    if (!is_sound) throw DeviceError("saved state does not fit this sweep");
  }

 private:
  template <class T>
  void pass(T& value) {
    if (!is_reading_) return words_.push_back(static_cast<double>(value));
    require(has_more());
    value = static_cast<T>(words_[next_++]);
  }

  std::vector<double> words_;
  size_t next_ = 0;
  bool is_reading_ = false;
};

}  // namespace glmsweep::detail
