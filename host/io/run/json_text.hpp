// What the writers of model.json and run.json share.
#pragma once

#include <nlohmann/json.hpp>

namespace glmsweep::io {

using OrderedJson = nlohmann::ordered_json;

/// Names and levels were checked when read. File names may be any bytes, and are only a record.
inline std::string to_text(const OrderedJson& json) {
  return json.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

}  // namespace glmsweep::io
