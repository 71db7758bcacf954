#include "host/io/input/grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "host/families/parameter_names.hpp"
#include "host/io/input/family_json.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

using Json = nlohmann::json;

Json parse_json(const FilePath& file) {
  // The parser would keep the last of two equal keys without a word.
  std::vector<std::set<std::string>> keys_of_open_objects;
  const auto refuse_repeats = [&](int /*depth*/, Json::parse_event_t event, const Json& value) {
    if (event == Json::parse_event_t::object_start) keys_of_open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) keys_of_open_objects.pop_back();
    if (event == Json::parse_event_t::key) {
      const auto& key = value.get_ref<const std::string&>();
      if (!keys_of_open_objects.back().insert(key).second) {
        refuse(file, fmt::format("the key {} is given twice", quote(key)));
      }
    }
    return true;
  };
  try {
    return Json::parse(open_input(file), refuse_repeats);
  } catch (const Json::exception& error) {
    refuse(file, fmt::format("this is not valid JSON: {}", error.what()));
  }
}

bool is_between(const Json& value, double low, double high) {
  return value.is_number() && value.get<double>() >= low && value.get<double>() <= high;
}

Path read_path(const FilePath& file, const Json& object, std::size_t number) {
  const auto require = [&](bool condition, std::string_view reason) {
    if (!condition) refuse(file, fmt::format("path {}: {}", number, reason));
  };
  require(object.is_object(), R"(expected an object such as {"lambdas": [1, 0.1]})");
  const auto numbers_from_zero = [&](const std::string& key, const Json& list) {
    require(list.is_array() && !list.empty(), key + " must be a list of one number or more");
    const auto is_allowed = [](const Json& value) {
      return is_between(value, 0, std::numeric_limits<double>::max());
    };
    require(std::all_of(list.begin(), list.end(), is_allowed), key + " must be numbers from 0 up");
    return list.get<std::vector<double>>();
  };
  Path path;
  for (const auto& item : object.items()) {
    const Json& value = item.value();
    if (item.key() == "l1_ratio") {
      require(is_between(value, 0, 1), "l1_ratio must be a number from 0 to 1");
      path.l1_ratio = value.get<double>();
    } else if (item.key() == "lambdas") {
      path.lambdas = numbers_from_zero(item.key(), value);
    } else if (item.key() == "penalty_factors") {
      path.penalty_factors = numbers_from_zero(item.key(), value);
    } else if (item.key() == "degree") {
      require(
          is_between(value, 1, std::numeric_limits<int>::max()) && is_whole(value.get<double>()),
          "degree must be a whole number from 1 up");
      path.degree = value.get<int>();
    } else {
      require(false, fmt::format(
                         "unknown key {}; a path has l1_ratio, lambdas, degree and penalty_factors",
                         quote(item.key())));
    }
  }
  return path;
}

Family read_family(const FilePath& file, const Json& value) {
  const std::string name = value.is_string() ? value.get<std::string>() : value.dump();
  if (const auto family = family_named(name)) return *family;
  refuse(file, fmt::format("the family {} is not supported; use {}", quote(name),
                           fmt::join(kFamilyNames, " or ")));
}

}  // namespace

Grid read_grid(const FilePath& file) {
  const Json root = parse_json(file);
  Grid grid;
  if (root.is_object()) {
    for (const auto& item : root.items()) {
      if (item.key() == "family") {
        grid.family = read_family(file, item.value());
      } else if (item.key() != "paths") {
        if (detail::family_of_parameter(item.key())) continue;
        refuse(file, fmt::format("unknown key {}; a grid has family and paths, and may have the "
                                 "family's tweedie_power, theta or ties",
                                 quote(item.key())));
      } else if (item.value().is_array()) {
        for (const Json& path : item.value()) {
          grid.paths.push_back(read_path(file, path, grid.paths.size() + 1));
        }
      }
    }
  }
  if (grid.paths.empty()) {
    refuse(file, R"(there are no paths; a grid looks like {"paths": [{"lambdas": [1, 0.1]}]})");
  }
  grid.family_parameters = read_family_parameters(file, root, grid.family);
  return grid;
}

}  // namespace glmsweep::io
