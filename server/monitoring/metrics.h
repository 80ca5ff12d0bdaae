// Every metric that the server exports. Labels hold only the server's own words, never a user's.
#pragma once

#include <prometheus/metric_family.h>

#include <vector>

namespace bitlathe::server {

struct Resources;

std::vector<prometheus::MetricFamily> CollectMetrics(const Resources& resources);

}  // namespace bitlathe::server
