// The library's composite functions, which are written as program text in the .py files of this folder.
//
//     def ptp(a: array, axis: axes = None, keepdims: bool = False):
//         """np.ptp
//
//         The maximum less the minimum.
//         """
//         return a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)
//
// A file's docstring is the title of its family. A function's docstring has its names, and then its summary
// for the manual; one whose own name starts with `_` is only a helper. The annotations are the kinds that
// library.h lists, and the body gets its arguments already converted to them. `raise ValueError(message)`
// refuses the call with that message, at the caller's place.
//
// A first parameter called `ufunc` is not the caller's to give: it gets np.add in a call of np.add.at.
// `import core` gives the functions of numpy/intrinsics.cc.
#pragma once

#include <vector>

#include "compiler/frontend/numpy/library.h"

namespace bitlathe::frontend {

// One for each file.
const std::vector<Family>& PreludeFamilies();

}  // namespace bitlathe::frontend
