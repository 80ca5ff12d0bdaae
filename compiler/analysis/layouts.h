// Moving between strides and views. No layout here is empty.
#pragma once

#include <optional>

#include "compiler/ir/view.h"

namespace bitlathe {

// The same elements in the same order on as few axes as possible, but at least one.
Layout Coalesced(const Layout& layout);

// The same elements in the same order in another shape, if strides can express that.
std::optional<Layout> Reshaped(const Layout& layout, const Shape& shape);

// A view of a row-major `source` that reads the layout's elements in order, if there is one. Where an
// axis of the layout runs across several axes of the source, the view has an axis for each.
std::optional<View> ViewReading(const Shape& source, const Layout& layout);

}  // namespace bitlathe
