// A chart as inline SVG, and the figure around it. Styles are classes of the page's style sheet.
#pragma once

#include <map>

#include "host/io/report/axis.hpp"
#include "host/io/report/markup.hpp"

namespace glmsweep::io {

struct Spot {
  double x;
  double y;
};

/// Shapes are placed by the axes' values, and a spot with a NaN is left out. A tip shows on hover.
class Chart {
 public:
  /// It makes room for the labels of the y axis. Those of the x axis are thinned until they fit.
  Chart(Axis x, Axis y);

  const Axis& x() const { return x_; }
  const Axis& y() const { return y_; }

  /// With a dot at each spot, if they are few and the line is not faint.
  void line(std::span<const Spot> spots, std::string_view style, std::string_view tip = {});
  /// With no dots.
  void polyline(std::span<const Spot> spots, std::string_view style, std::string_view tip);
  void area(std::span<const Spot> outline, std::string_view style);
  void dot(Spot spot, std::string_view style, std::string_view tip = {});
  /// Many small dots, in few bytes.
  void scatter(std::span<const Spot> spots);
  /// Dashed lines across the chart. The labels of mark_x() stand above it, clear of the curves.
  void mark_x(double x, std::string_view label);
  void mark_y(double y, std::string_view label);
  /// From shares of the axes, not from values.
  void box(Spot from, Spot to, std::string_view colour, std::string_view tip);

  Markup svg(std::string_view description) const;

 private:
  double across(double share) const;
  double down(double share) const;
  Markup list(std::span<const Spot> spots) const;
  Markup x_ticks() const;
  Markup mark_labels() const;

  Axis x_;
  Axis y_;
  /// The edges of the plot, in pixels.
  double left_;
  double bottom_;
  Markup shapes_;
  /// The labels of mark_x(), by their pixel.
  std::multimap<double, std::string> marks_;
};

/// A bar for each distinct value, as high as its count. `width` is a share of the axis, and `noun`
/// is what is counted.
Chart bar_chart(const Axis& x, std::span<const double> values, double width, std::string_view noun);
/// A bar for each of some equal parts of the axis.
Chart histogram(const Axis& x, std::span<const double> values, std::string_view noun);

/// The first so many lines of a chart have colours of their own, and the rest are faint.
inline constexpr std::size_t kColours = 8;
std::string colour_style(std::size_t line);

/// One entry of a legend.
Markup key(std::string_view style, std::string_view label);

/// A table of numbers, with a name at the start of each row.
Markup table(const Markup& rows);

/// A table's cell with a bar, for a share from -1 to 1.
Markup bar_cell(double share);

Markup figure(std::string_view title, const Markup& body, std::string_view caption);

/// Up to `most` of the numbers below `count`, evenly spaced and with both ends.
std::vector<Index> spread_evenly(Index count, Index most);

}  // namespace glmsweep::io
