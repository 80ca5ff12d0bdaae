// A view is a core, which slices and permutes, and then an expansion, which adds broadcast axes and axes
// of one element. The simplifier moves cores towards the inputs and expansions towards the outputs.
#pragma once

#include "compiler/ir/view.h"

namespace bitlathe {

// The one way to write a view: an axis of one element names no source axis.
View WithUnitAxesDetached(View view);

bool IsIdentity(const View& view, const Shape& source);

// `Core(view).Then(Expansion(view))` reads what `view` does.
View Core(View view);
View Expansion(const View& view);

Shape WithoutUnitAxes(Shape shape);

}  // namespace bitlathe
