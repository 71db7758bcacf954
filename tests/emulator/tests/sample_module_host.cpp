#include "sample_module.hpp"

double first_on_host(const double* values) { return element(values, 0); }
