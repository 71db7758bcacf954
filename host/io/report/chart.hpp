// A chart as inline SVG, and the figure around it. Styles are classes of the page's style sheet.
#pragma once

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
  /// `left` is the room for the labels of the y axis, in pixels.
  Chart(Axis x, Axis y, double left = 72);

  const Axis& x() const { return x_; }
  const Axis& y() const { return y_; }

  void line(std::span<const Spot> spots, std::string_view style, std::string_view tip = {});
  /// A straight line with no dots at its ends.
  void segment(Spot from, Spot to, std::string_view style, std::string_view tip);
  void area(std::span<const Spot> outline, std::string_view style);
  void dot(Spot spot, std::string_view style, std::string_view tip = {});
  /// Across the chart. Labels in row 0 lean left and those in row 1 right, as far as there is room.
  void mark_x(double x, std::string_view label, int row);
  void mark_y(double y, std::string_view label);
  /// From shares of the axes, not from values.
  void box(Spot from, Spot to, std::string_view colour, std::string_view tip);

  Markup svg(std::string_view description) const;

 private:
  double across(double share) const;
  static double down(double share);
  Markup list(std::span<const Spot> spots) const;
  void polyline(std::span<const Spot> spots, std::string_view style, std::string_view tip);

  Axis x_;
  Axis y_;
  double left_;
  Markup shapes_;
};

/// One entry of a legend.
Markup key(std::string_view style, std::string_view label);

/// A table's cell with a bar, for a share from -1 to 1.
Markup bar_cell(double share);

Markup figure(std::string_view title, const Markup& body, std::string_view caption);

/// Up to `most` of the numbers below `count`, evenly spaced and with both ends.
std::vector<Index> spread_evenly(Index count, Index most);

}  // namespace glmsweep::io
