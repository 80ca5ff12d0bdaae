#pragma once

#include <string_view>

#include "client/cpp/client.h"

namespace bitlathe::cli {

inline bool IsResidentValue(std::string_view text) { return text.starts_with('@'); }

// "@ID", or a view in Python's notation, of integers and slices: "@ID[2, 10:20, ::-1]".
StatusOr<client::Resident> FindResident(std::string_view text, const client::Client& client);

}  // namespace bitlathe::cli
