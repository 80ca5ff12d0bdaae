#include "client/cli/resident_value.h"

#include <algorithm>
#include <optional>
#include <string>

#include "client/cli/scanner.h"

namespace bitlathe::cli {
namespace {

// Reads one integer or slice, and applies it to the view's next source axis.
Status TakeIndex(Scanner& scanner, int64_t extent, View& view) {
  const int axis = static_cast<int>(view.starts.size());
  const std::optional<int64_t> start = scanner.TakeInteger();
  if (!scanner.Take(":")) {
    if (!start) return InvalidArgument("expected an integer or a slice at '{}'", scanner.rest());
    if (*start < -extent || *start >= extent) {
      return InvalidArgument("index {} is out of bounds for axis {} with size {}", *start, axis, extent);
    }
    view.starts.push_back(*start < 0 ? *start + extent : *start);
    return OkStatus();
  }
  const std::optional<int64_t> stop = scanner.TakeInteger();
  const int64_t step = scanner.Take(":") ? scanner.TakeInteger().value_or(1) : 1;
  if (step == 0) return InvalidArgument("a slice's step cannot be zero");
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = extent + low;
  const auto bound = [&](int64_t index) { return std::clamp(index < 0 ? index + extent : index, low, high); };
  const int64_t first = bound(start.value_or(step > 0 ? INT64_MIN : INT64_MAX));
  const int64_t span = bound(stop.value_or(step > 0 ? INT64_MAX : INT64_MIN)) - first;
  const bool is_empty = step > 0 ? span <= 0 : span >= 0;
  view.starts.push_back(first);
  view.axes.push_back({axis, step, is_empty ? 0 : (span - (step > 0 ? 1 : -1)) / step + 1});
  return OkStatus();
}

}  // namespace

StatusOr<client::Resident> FindResident(std::string_view text, const client::Client& client) {
  Scanner scanner(text);
  scanner.Take("@");
  BITLATHE_ASSIGN(client::Resident whole, client.Find(std::string(scanner.TakeUntil("["))));
  if (!scanner.Take("[")) return whole;

  const Shape& shape = whole.layout().shape;
  View view;
  for (bool more = true; more; more = scanner.Take(",") && !scanner.rest().starts_with(']')) {
    if (view.starts.size() == shape.size())
      return InvalidArgument("too many indices for {}", ToString(whole.type()));
    BITLATHE_TRY(TakeIndex(scanner, shape[view.starts.size()], view));
  }
  if (!scanner.Take("]") || !scanner.AtEnd())
    return InvalidArgument("expected a last ']' at '{}'", scanner.rest());
  for (auto axis = static_cast<int>(view.starts.size()); axis < std::ssize(shape); ++axis) {
    view.starts.push_back(0);
    view.axes.push_back({axis, 1, shape[axis]});
  }
  return whole.Viewed(view);
}

}  // namespace bitlathe::cli
