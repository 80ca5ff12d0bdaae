// Every function of the library, for the builder. call.h says how they are called.
// Generated from the library's table: BITLATHE_UPDATE_DOCS=1 build/tests/frontend_test
#pragma once

#include "client/cpp/call.h"

// clang-format off
// NOLINTBEGIN(readability-identifier-naming): the names are NumPy's.

namespace bitlathe::expr::bl {
inline Expr count_ones(const Value& x, Location caller = Location::current()) { return Call("bl.count_ones", {x}, {}, caller); }
inline Expr leading_zeros(const Value& x, Location caller = Location::current()) { return Call("bl.leading_zeros", {x}, {}, caller); }
inline Expr trailing_zeros(const Value& x, Location caller = Location::current()) { return Call("bl.trailing_zeros", {x}, {}, caller); }
inline Expr find_first_set(const Value& x, Location caller = Location::current()) { return Call("bl.find_first_set", {x}, {}, caller); }
inline Expr reverse_bits(const Value& x, Location caller = Location::current()) { return Call("bl.reverse_bits", {x}, {}, caller); }
struct unpack_bits_options { Value bitorder{}, signed_{}; };
inline Expr unpack_bits(const Value& data, const Value& width, const unpack_bits_options& options = {}, Location caller = Location::current()) { return Call("bl.unpack_bits", {data, width}, {{"bitorder", options.bitorder}, {"signed", options.signed_}}, caller); }
struct pack_bits_options { Value bitorder{}; };
inline Expr pack_bits(const Value& values, const Value& width, const pack_bits_options& options = {}, Location caller = Location::current()) { return Call("bl.pack_bits", {values, width}, {{"bitorder", options.bitorder}}, caller); }
struct split_options { Value axis{}; };
inline Expr split(const Value& x, const Value& sizes, const split_options& options = {}, Location caller = Location::current()) { return Call("bl.split", {x, sizes}, {{"axis", options.axis}}, caller); }
struct dynamic_slice_options { Value strides{}; };
inline Expr dynamic_slice(const Value& x, const Value& starts, const Value& lengths, const dynamic_slice_options& options = {}, Location caller = Location::current()) { return Call("bl.dynamic_slice", {x, starts, lengths}, {{"strides", options.strides}}, caller); }
inline Expr dynamic_update_slice(const Value& x, const Value& update, const Value& starts, Location caller = Location::current()) { return Call("bl.dynamic_update_slice", {x, update, starts}, {}, caller); }
struct onnx_slice_options { Value axes{}, steps{}; };
inline Expr onnx_slice(const Value& x, const Value& starts, const Value& ends, const onnx_slice_options& options = {}, Location caller = Location::current()) { return Call("bl.onnx_slice", {x, starts, ends}, {{"axes", options.axes}, {"steps", options.steps}}, caller); }
struct strided_slice_options { Value strides{}, begin_mask{}, end_mask{}, ellipsis_mask{}, new_axis_mask{}, shrink_axis_mask{}; };
inline Expr strided_slice(const Value& x, const Value& begin, const Value& end, const strided_slice_options& options = {}, Location caller = Location::current()) { return Call("bl.strided_slice", {x, begin, end}, {{"strides", options.strides}, {"begin_mask", options.begin_mask}, {"end_mask", options.end_mask}, {"ellipsis_mask", options.ellipsis_mask}, {"new_axis_mask", options.new_axis_mask}, {"shrink_axis_mask", options.shrink_axis_mask}}, caller); }
inline Expr slice(const Value& x, const Value& begin, const Value& size, Location caller = Location::current()) { return Call("bl.slice", {x, begin, size}, {}, caller); }
struct top_k_options { Value axis{}, largest{}; };
inline Expr top_k(const Value& x, const Value& k, const top_k_options& options = {}, Location caller = Location::current()) { return Call("bl.top_k", {x, k}, {{"axis", options.axis}, {"largest", options.largest}}, caller); }
}  // namespace bitlathe::expr::bl

namespace bitlathe::expr::ndarray {
struct copy_options { Value order{}; };
inline Expr copy(const Value& a, const copy_options& options = {}, Location caller = Location::current()) { return Call(".copy", {a}, {{"order", options.order}}, caller); }
inline Expr conjugate(const Value& a, Location caller = Location::current()) { return Call(".conjugate", {a}, {}, caller); }
struct view_options { Value dtype{}; };
inline Expr view(const Value& a, const view_options& options = {}, Location caller = Location::current()) { return Call(".view", {a}, {{"dtype", options.dtype}}, caller); }
inline Expr tobytes(const Value& a, Location caller = Location::current()) { return Call(".tobytes", {a}, {}, caller); }
struct byteswap_options { Value inplace{}; };
inline Expr byteswap(const Value& a, const byteswap_options& options = {}, Location caller = Location::current()) { return Call(".byteswap", {a}, {{"inplace", options.inplace}}, caller); }
struct reshape_options { Value order{}, copy{}; };
inline Expr reshape(const Value& a, const Value& shape, const reshape_options& options = {}, Location caller = Location::current()) { return Call(".reshape", {a, shape}, {{"order", options.order}, {"copy", options.copy}}, caller); }
struct flatten_options { Value order{}; };
inline Expr flatten(const Value& a, const flatten_options& options = {}, Location caller = Location::current()) { return Call(".flatten", {a}, {{"order", options.order}}, caller); }
struct transpose_options { Value axes{}; };
inline Expr transpose(const Value& a, const transpose_options& options = {}, Location caller = Location::current()) { return Call(".transpose", {a}, {{"axes", options.axes}}, caller); }
inline Expr fill(const Value& a, const Value& value, Location caller = Location::current()) { return Call(".fill", {a, value}, {}, caller); }
struct compress_options { Value axis{}, out{}; };
inline Expr compress(const Value& a, const Value& condition, const compress_options& options = {}, Location caller = Location::current()) { return Call(".compress", {a, condition}, {{"axis", options.axis}, {"out", options.out}}, caller); }
struct sort_options { Value axis{}, kind{}, order{}, stable{}; };
inline Expr sort(const Value& a, const sort_options& options = {}, Location caller = Location::current()) { return Call(".sort", {a}, {{"axis", options.axis}, {"kind", options.kind}, {"order", options.order}, {"stable", options.stable}}, caller); }
struct partition_options { Value axis{}, kind{}, order{}; };
inline Expr partition(const Value& a, const Value& kth, const partition_options& options = {}, Location caller = Location::current()) { return Call(".partition", {a, kth}, {{"axis", options.axis}, {"kind", options.kind}, {"order", options.order}}, caller); }
}  // namespace bitlathe::expr::ndarray

namespace bitlathe::expr::np {
struct array_options { Value dtype{}, copy{}, order{}, subok{}, ndmin{}; };
inline Expr array(const Value& object, const array_options& options = {}, Location caller = Location::current()) { return Call("np.array", {object}, {{"dtype", options.dtype}, {"copy", options.copy}, {"order", options.order}, {"subok", options.subok}, {"ndmin", options.ndmin}}, caller); }
struct asarray_options { Value dtype{}, order{}, copy{}; };
inline Expr asarray(const Value& a, const asarray_options& options = {}, Location caller = Location::current()) { return Call("np.asarray", {a}, {{"dtype", options.dtype}, {"order", options.order}, {"copy", options.copy}}, caller); }
struct asanyarray_options { Value dtype{}, order{}, copy{}; };
inline Expr asanyarray(const Value& a, const asanyarray_options& options = {}, Location caller = Location::current()) { return Call("np.asanyarray", {a}, {{"dtype", options.dtype}, {"order", options.order}, {"copy", options.copy}}, caller); }
struct ascontiguousarray_options { Value dtype{}, order{}; };
inline Expr ascontiguousarray(const Value& a, const ascontiguousarray_options& options = {}, Location caller = Location::current()) { return Call("np.ascontiguousarray", {a}, {{"dtype", options.dtype}, {"order", options.order}}, caller); }
struct astype_options { Value order{}, casting{}, subok{}, copy{}; };
inline Expr astype(const Value& x, const Value& dtype, const astype_options& options = {}, Location caller = Location::current()) { return Call("np.astype", {x, dtype}, {{"order", options.order}, {"casting", options.casting}, {"subok", options.subok}, {"copy", options.copy}}, caller); }
struct copy_options { Value order{}, subok{}; };
inline Expr copy(const Value& a, const copy_options& options = {}, Location caller = Location::current()) { return Call("np.copy", {a}, {{"order", options.order}, {"subok", options.subok}}, caller); }
struct arange_options { Value start{}, stop{}, step{}, dtype{}; };
inline Expr arange(const arange_options& options = {}, Location caller = Location::current()) { return Call("np.arange", {}, {{"start", options.start}, {"stop", options.stop}, {"step", options.step}, {"dtype", options.dtype}}, caller); }
struct zeros_options { Value dtype{}, order{}; };
inline Expr zeros(const Value& shape, const zeros_options& options = {}, Location caller = Location::current()) { return Call("np.zeros", {shape}, {{"dtype", options.dtype}, {"order", options.order}}, caller); }
struct empty_options { Value dtype{}, order{}; };
inline Expr empty(const Value& shape, const empty_options& options = {}, Location caller = Location::current()) { return Call("np.empty", {shape}, {{"dtype", options.dtype}, {"order", options.order}}, caller); }
struct ones_options { Value dtype{}, order{}; };
inline Expr ones(const Value& shape, const ones_options& options = {}, Location caller = Location::current()) { return Call("np.ones", {shape}, {{"dtype", options.dtype}, {"order", options.order}}, caller); }
struct full_options { Value dtype{}, order{}; };
inline Expr full(const Value& shape, const Value& fill_value, const full_options& options = {}, Location caller = Location::current()) { return Call("np.full", {shape, fill_value}, {{"dtype", options.dtype}, {"order", options.order}}, caller); }
struct zeros_like_options { Value dtype{}, order{}, subok{}, shape{}; };
inline Expr zeros_like(const Value& a, const zeros_like_options& options = {}, Location caller = Location::current()) { return Call("np.zeros_like", {a}, {{"dtype", options.dtype}, {"order", options.order}, {"subok", options.subok}, {"shape", options.shape}}, caller); }
struct empty_like_options { Value dtype{}, order{}, subok{}, shape{}; };
inline Expr empty_like(const Value& a, const empty_like_options& options = {}, Location caller = Location::current()) { return Call("np.empty_like", {a}, {{"dtype", options.dtype}, {"order", options.order}, {"subok", options.subok}, {"shape", options.shape}}, caller); }
struct ones_like_options { Value dtype{}, order{}, subok{}, shape{}; };
inline Expr ones_like(const Value& a, const ones_like_options& options = {}, Location caller = Location::current()) { return Call("np.ones_like", {a}, {{"dtype", options.dtype}, {"order", options.order}, {"subok", options.subok}, {"shape", options.shape}}, caller); }
struct full_like_options { Value dtype{}, order{}, subok{}, shape{}; };
inline Expr full_like(const Value& a, const Value& fill_value, const full_like_options& options = {}, Location caller = Location::current()) { return Call("np.full_like", {a, fill_value}, {{"dtype", options.dtype}, {"order", options.order}, {"subok", options.subok}, {"shape", options.shape}}, caller); }
struct dtype_options { Value align{}; };
inline Expr dtype(const Value& dtype, const dtype_options& options = {}, Location caller = Location::current()) { return Call("np.dtype", {dtype}, {{"align", options.align}}, caller); }
inline Expr result_type(const Value& arrays_and_dtypes, Location caller = Location::current()) { return Call("np.result_type", {arrays_and_dtypes}, {}, caller); }
inline Expr promote_types(const Value& type1, const Value& type2, Location caller = Location::current()) { return Call("np.promote_types", {type1, type2}, {}, caller); }
struct can_cast_options { Value casting{}; };
inline Expr can_cast(const Value& from_, const Value& to, const can_cast_options& options = {}, Location caller = Location::current()) { return Call("np.can_cast", {from_, to}, {{"casting", options.casting}}, caller); }
inline Expr iinfo(const Value& int_type, Location caller = Location::current()) { return Call("np.iinfo", {int_type}, {}, caller); }
inline Expr finfo(const Value& dtype, Location caller = Location::current()) { return Call("np.finfo", {dtype}, {}, caller); }
struct asfortranarray_options { Value dtype{}; };
inline Expr asfortranarray(const Value& a, const asfortranarray_options& options = {}, Location caller = Location::current()) { return Call("np.asfortranarray", {a}, {{"dtype", options.dtype}}, caller); }
struct linspace_options { Value num{}, endpoint{}, retstep{}, dtype{}; };
inline Expr linspace(const Value& start, const Value& stop, const linspace_options& options = {}, Location caller = Location::current()) { return Call("np.linspace", {start, stop}, {{"num", options.num}, {"endpoint", options.endpoint}, {"retstep", options.retstep}, {"dtype", options.dtype}}, caller); }
inline Expr isscalar(const Value& element, Location caller = Location::current()) { return Call("np.isscalar", {element}, {}, caller); }
inline Expr isrealobj(const Value& x, Location caller = Location::current()) { return Call("np.isrealobj", {x}, {}, caller); }
inline Expr iscomplexobj(const Value& x, Location caller = Location::current()) { return Call("np.iscomplexobj", {x}, {}, caller); }
struct where_options { Value x{}, y{}; };
inline Expr where(const Value& condition, const where_options& options = {}, Location caller = Location::current()) { return Call("np.where", {condition}, {{"x", options.x}, {"y", options.y}}, caller); }
struct clip_options { Value a_min{}, a_max{}, out{}, min{}, max{}, dtype{}, casting{}; };
inline Expr clip(const Value& a, const clip_options& options = {}, Location caller = Location::current()) { return Call("np.clip", {a}, {{"a_min", options.a_min}, {"a_max", options.a_max}, {"out", options.out}, {"min", options.min}, {"max", options.max}, {"dtype", options.dtype}, {"casting", options.casting}}, caller); }
struct round_options { Value decimals{}, out{}; };
inline Expr round(const Value& a, const round_options& options = {}, Location caller = Location::current()) { return Call("np.round", {a}, {{"decimals", options.decimals}, {"out", options.out}}, caller); }
struct around_options { Value decimals{}, out{}; };
inline Expr around(const Value& a, const around_options& options = {}, Location caller = Location::current()) { return Call("np.around", {a}, {{"decimals", options.decimals}, {"out", options.out}}, caller); }
struct add_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr add(const Value& x1, const Value& x2, const add_options& options = {}, Location caller = Location::current()) { return Call("np.add", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct subtract_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr subtract(const Value& x1, const Value& x2, const subtract_options& options = {}, Location caller = Location::current()) { return Call("np.subtract", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct multiply_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr multiply(const Value& x1, const Value& x2, const multiply_options& options = {}, Location caller = Location::current()) { return Call("np.multiply", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct divide_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr divide(const Value& x1, const Value& x2, const divide_options& options = {}, Location caller = Location::current()) { return Call("np.divide", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct true_divide_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr true_divide(const Value& x1, const Value& x2, const true_divide_options& options = {}, Location caller = Location::current()) { return Call("np.true_divide", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct floor_divide_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr floor_divide(const Value& x1, const Value& x2, const floor_divide_options& options = {}, Location caller = Location::current()) { return Call("np.floor_divide", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct remainder_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr remainder(const Value& x1, const Value& x2, const remainder_options& options = {}, Location caller = Location::current()) { return Call("np.remainder", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct mod_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr mod(const Value& x1, const Value& x2, const mod_options& options = {}, Location caller = Location::current()) { return Call("np.mod", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct fmod_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr fmod(const Value& x1, const Value& x2, const fmod_options& options = {}, Location caller = Location::current()) { return Call("np.fmod", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct power_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr power(const Value& x1, const Value& x2, const power_options& options = {}, Location caller = Location::current()) { return Call("np.power", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct pow_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr pow(const Value& x1, const Value& x2, const pow_options& options = {}, Location caller = Location::current()) { return Call("np.pow", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct minimum_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr minimum(const Value& x1, const Value& x2, const minimum_options& options = {}, Location caller = Location::current()) { return Call("np.minimum", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct maximum_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr maximum(const Value& x1, const Value& x2, const maximum_options& options = {}, Location caller = Location::current()) { return Call("np.maximum", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct copysign_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr copysign(const Value& x1, const Value& x2, const copysign_options& options = {}, Location caller = Location::current()) { return Call("np.copysign", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct negative_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr negative(const Value& x, const negative_options& options = {}, Location caller = Location::current()) { return Call("np.negative", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct positive_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr positive(const Value& x, const positive_options& options = {}, Location caller = Location::current()) { return Call("np.positive", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct absolute_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr absolute(const Value& x, const absolute_options& options = {}, Location caller = Location::current()) { return Call("np.absolute", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct abs_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr abs(const Value& x, const abs_options& options = {}, Location caller = Location::current()) { return Call("np.abs", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct square_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr square(const Value& x, const square_options& options = {}, Location caller = Location::current()) { return Call("np.square", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct sign_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr sign(const Value& x, const sign_options& options = {}, Location caller = Location::current()) { return Call("np.sign", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct floor_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr floor(const Value& x, const floor_options& options = {}, Location caller = Location::current()) { return Call("np.floor", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct ceil_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr ceil(const Value& x, const ceil_options& options = {}, Location caller = Location::current()) { return Call("np.ceil", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct trunc_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr trunc(const Value& x, const trunc_options& options = {}, Location caller = Location::current()) { return Call("np.trunc", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct rint_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr rint(const Value& x, const rint_options& options = {}, Location caller = Location::current()) { return Call("np.rint", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct sqrt_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr sqrt(const Value& x, const sqrt_options& options = {}, Location caller = Location::current()) { return Call("np.sqrt", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct isnan_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr isnan(const Value& x, const isnan_options& options = {}, Location caller = Location::current()) { return Call("np.isnan", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct isinf_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr isinf(const Value& x, const isinf_options& options = {}, Location caller = Location::current()) { return Call("np.isinf", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct isfinite_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr isfinite(const Value& x, const isfinite_options& options = {}, Location caller = Location::current()) { return Call("np.isfinite", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct signbit_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr signbit(const Value& x, const signbit_options& options = {}, Location caller = Location::current()) { return Call("np.signbit", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct equal_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr equal(const Value& x1, const Value& x2, const equal_options& options = {}, Location caller = Location::current()) { return Call("np.equal", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct not_equal_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr not_equal(const Value& x1, const Value& x2, const not_equal_options& options = {}, Location caller = Location::current()) { return Call("np.not_equal", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct less_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr less(const Value& x1, const Value& x2, const less_options& options = {}, Location caller = Location::current()) { return Call("np.less", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct less_equal_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr less_equal(const Value& x1, const Value& x2, const less_equal_options& options = {}, Location caller = Location::current()) { return Call("np.less_equal", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct greater_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr greater(const Value& x1, const Value& x2, const greater_options& options = {}, Location caller = Location::current()) { return Call("np.greater", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct greater_equal_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr greater_equal(const Value& x1, const Value& x2, const greater_equal_options& options = {}, Location caller = Location::current()) { return Call("np.greater_equal", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct logical_and_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr logical_and(const Value& x1, const Value& x2, const logical_and_options& options = {}, Location caller = Location::current()) { return Call("np.logical_and", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct logical_or_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr logical_or(const Value& x1, const Value& x2, const logical_or_options& options = {}, Location caller = Location::current()) { return Call("np.logical_or", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct logical_xor_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr logical_xor(const Value& x1, const Value& x2, const logical_xor_options& options = {}, Location caller = Location::current()) { return Call("np.logical_xor", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct logical_not_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr logical_not(const Value& x, const logical_not_options& options = {}, Location caller = Location::current()) { return Call("np.logical_not", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct bitwise_and_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr bitwise_and(const Value& x1, const Value& x2, const bitwise_and_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_and", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct bitwise_or_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr bitwise_or(const Value& x1, const Value& x2, const bitwise_or_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_or", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct bitwise_xor_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr bitwise_xor(const Value& x1, const Value& x2, const bitwise_xor_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_xor", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct invert_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr invert(const Value& x, const invert_options& options = {}, Location caller = Location::current()) { return Call("np.invert", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct bitwise_not_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr bitwise_not(const Value& x, const bitwise_not_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_not", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct bitwise_invert_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr bitwise_invert(const Value& x, const bitwise_invert_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_invert", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct left_shift_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr left_shift(const Value& x1, const Value& x2, const left_shift_options& options = {}, Location caller = Location::current()) { return Call("np.left_shift", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct bitwise_left_shift_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr bitwise_left_shift(const Value& x1, const Value& x2, const bitwise_left_shift_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_left_shift", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct right_shift_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr right_shift(const Value& x1, const Value& x2, const right_shift_options& options = {}, Location caller = Location::current()) { return Call("np.right_shift", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct bitwise_right_shift_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr bitwise_right_shift(const Value& x1, const Value& x2, const bitwise_right_shift_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_right_shift", {x1, x2}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct bitwise_count_options { Value out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr bitwise_count(const Value& x, const bitwise_count_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_count", {x}, {{"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
struct divmod_options { Value out1{}, out2{}, out{}, dtype{}, casting{}, where{}, order{}; };
inline Expr divmod(const Value& x1, const Value& x2, const divmod_options& options = {}, Location caller = Location::current()) { return Call("np.divmod", {x1, x2}, {{"out1", options.out1}, {"out2", options.out2}, {"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}, {"where", options.where}, {"order", options.order}}, caller); }
inline Expr real(const Value& val, Location caller = Location::current()) { return Call("np.real", {val}, {}, caller); }
inline Expr imag(const Value& val, Location caller = Location::current()) { return Call("np.imag", {val}, {}, caller); }
struct conjugate_options { Value out{}; };
inline Expr conjugate(const Value& x, const conjugate_options& options = {}, Location caller = Location::current()) { return Call("np.conjugate", {x}, {{"out", options.out}}, caller); }
struct conj_options { Value out{}; };
inline Expr conj(const Value& x, const conj_options& options = {}, Location caller = Location::current()) { return Call("np.conj", {x}, {{"out", options.out}}, caller); }
struct select_options { Value default_{}; };
inline Expr select(const Value& condlist, const Value& choicelist, const select_options& options = {}, Location caller = Location::current()) { return Call("np.select", {condlist, choicelist}, {{"default", options.default_}}, caller); }
struct choose_options { Value out{}, mode{}; };
inline Expr choose(const Value& a, const Value& choices, const choose_options& options = {}, Location caller = Location::current()) { return Call("np.choose", {a, choices}, {{"out", options.out}, {"mode", options.mode}}, caller); }
struct nan_to_num_options { Value copy{}, nan{}, posinf{}, neginf{}; };
inline Expr nan_to_num(const Value& x, const nan_to_num_options& options = {}, Location caller = Location::current()) { return Call("np.nan_to_num", {x}, {{"copy", options.copy}, {"nan", options.nan}, {"posinf", options.posinf}, {"neginf", options.neginf}}, caller); }
inline Expr frexp(const Value& x, Location caller = Location::current()) { return Call("np.frexp", {x}, {}, caller); }
inline Expr ldexp(const Value& x1, const Value& x2, Location caller = Location::current()) { return Call("np.ldexp", {x1, x2}, {}, caller); }
struct frombuffer_options { Value dtype{}, count{}, offset{}; };
inline Expr frombuffer(const Value& buffer, const frombuffer_options& options = {}, Location caller = Location::current()) { return Call("np.frombuffer", {buffer}, {{"dtype", options.dtype}, {"count", options.count}, {"offset", options.offset}}, caller); }
struct packbits_options { Value axis{}, bitorder{}; };
inline Expr packbits(const Value& a, const packbits_options& options = {}, Location caller = Location::current()) { return Call("np.packbits", {a}, {{"axis", options.axis}, {"bitorder", options.bitorder}}, caller); }
struct unpackbits_options { Value axis{}, count{}, bitorder{}; };
inline Expr unpackbits(const Value& a, const unpackbits_options& options = {}, Location caller = Location::current()) { return Call("np.unpackbits", {a}, {{"axis", options.axis}, {"count", options.count}, {"bitorder", options.bitorder}}, caller); }
struct reshape_options { Value order{}, copy{}; };
inline Expr reshape(const Value& a, const Value& shape, const reshape_options& options = {}, Location caller = Location::current()) { return Call("np.reshape", {a, shape}, {{"order", options.order}, {"copy", options.copy}}, caller); }
struct ravel_options { Value order{}; };
inline Expr ravel(const Value& a, const ravel_options& options = {}, Location caller = Location::current()) { return Call("np.ravel", {a}, {{"order", options.order}}, caller); }
struct transpose_options { Value axes{}; };
inline Expr transpose(const Value& a, const transpose_options& options = {}, Location caller = Location::current()) { return Call("np.transpose", {a}, {{"axes", options.axes}}, caller); }
struct permute_dims_options { Value axes{}; };
inline Expr permute_dims(const Value& a, const permute_dims_options& options = {}, Location caller = Location::current()) { return Call("np.permute_dims", {a}, {{"axes", options.axes}}, caller); }
inline Expr swapaxes(const Value& a, const Value& axis1, const Value& axis2, Location caller = Location::current()) { return Call("np.swapaxes", {a, axis1, axis2}, {}, caller); }
inline Expr moveaxis(const Value& a, const Value& source, const Value& destination, Location caller = Location::current()) { return Call("np.moveaxis", {a, source, destination}, {}, caller); }
struct squeeze_options { Value axis{}; };
inline Expr squeeze(const Value& a, const squeeze_options& options = {}, Location caller = Location::current()) { return Call("np.squeeze", {a}, {{"axis", options.axis}}, caller); }
inline Expr expand_dims(const Value& a, const Value& axis, Location caller = Location::current()) { return Call("np.expand_dims", {a, axis}, {}, caller); }
struct broadcast_to_options { Value subok{}; };
inline Expr broadcast_to(const Value& array, const Value& shape, const broadcast_to_options& options = {}, Location caller = Location::current()) { return Call("np.broadcast_to", {array, shape}, {{"subok", options.subok}}, caller); }
inline Expr shape(const Value& a, Location caller = Location::current()) { return Call("np.shape", {a}, {}, caller); }
inline Expr ndim(const Value& a, Location caller = Location::current()) { return Call("np.ndim", {a}, {}, caller); }
struct size_options { Value axis{}; };
inline Expr size(const Value& a, const size_options& options = {}, Location caller = Location::current()) { return Call("np.size", {a}, {{"axis", options.axis}}, caller); }
inline Expr atleast_1d(const Value& arys, Location caller = Location::current()) { return Call("np.atleast_1d", {arys}, {}, caller); }
inline Expr atleast_2d(const Value& arys, Location caller = Location::current()) { return Call("np.atleast_2d", {arys}, {}, caller); }
inline Expr atleast_3d(const Value& arys, Location caller = Location::current()) { return Call("np.atleast_3d", {arys}, {}, caller); }
inline Expr matrix_transpose(const Value& x, Location caller = Location::current()) { return Call("np.matrix_transpose", {x}, {}, caller); }
struct rollaxis_options { Value start{}; };
inline Expr rollaxis(const Value& a, const Value& axis, const rollaxis_options& options = {}, Location caller = Location::current()) { return Call("np.rollaxis", {a, axis}, {{"start", options.start}}, caller); }
struct rot90_options { Value k{}, axes{}; };
inline Expr rot90(const Value& m, const rot90_options& options = {}, Location caller = Location::current()) { return Call("np.rot90", {m}, {{"k", options.k}, {"axes", options.axes}}, caller); }
struct concatenate_options { Value axis{}, out{}, dtype{}, casting{}; };
inline Expr concatenate(const Value& arrays, const concatenate_options& options = {}, Location caller = Location::current()) { return Call("np.concatenate", {arrays}, {{"axis", options.axis}, {"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}}, caller); }
struct concat_options { Value axis{}, out{}, dtype{}, casting{}; };
inline Expr concat(const Value& arrays, const concat_options& options = {}, Location caller = Location::current()) { return Call("np.concat", {arrays}, {{"axis", options.axis}, {"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}}, caller); }
struct stack_options { Value axis{}, out{}, dtype{}, casting{}; };
inline Expr stack(const Value& arrays, const stack_options& options = {}, Location caller = Location::current()) { return Call("np.stack", {arrays}, {{"axis", options.axis}, {"out", options.out}, {"dtype", options.dtype}, {"casting", options.casting}}, caller); }
struct hstack_options { Value dtype{}, casting{}; };
inline Expr hstack(const Value& tup, const hstack_options& options = {}, Location caller = Location::current()) { return Call("np.hstack", {tup}, {{"dtype", options.dtype}, {"casting", options.casting}}, caller); }
struct vstack_options { Value dtype{}, casting{}; };
inline Expr vstack(const Value& tup, const vstack_options& options = {}, Location caller = Location::current()) { return Call("np.vstack", {tup}, {{"dtype", options.dtype}, {"casting", options.casting}}, caller); }
struct dstack_options { Value dtype{}, casting{}; };
inline Expr dstack(const Value& tup, const dstack_options& options = {}, Location caller = Location::current()) { return Call("np.dstack", {tup}, {{"dtype", options.dtype}, {"casting", options.casting}}, caller); }
struct column_stack_options { Value dtype{}, casting{}; };
inline Expr column_stack(const Value& tup, const column_stack_options& options = {}, Location caller = Location::current()) { return Call("np.column_stack", {tup}, {{"dtype", options.dtype}, {"casting", options.casting}}, caller); }
inline Expr tile(const Value& A, const Value& reps, Location caller = Location::current()) { return Call("np.tile", {A, reps}, {}, caller); }
struct repeat_options { Value axis{}; };
inline Expr repeat(const Value& a, const Value& repeats, const repeat_options& options = {}, Location caller = Location::current()) { return Call("np.repeat", {a, repeats}, {{"axis", options.axis}}, caller); }
struct roll_options { Value axis{}; };
inline Expr roll(const Value& a, const Value& shift, const roll_options& options = {}, Location caller = Location::current()) { return Call("np.roll", {a, shift}, {{"axis", options.axis}}, caller); }
struct pad_options { Value mode{}, constant_values{}; };
inline Expr pad(const Value& array, const Value& pad_width, const pad_options& options = {}, Location caller = Location::current()) { return Call("np.pad", {array, pad_width}, {{"mode", options.mode}, {"constant_values", options.constant_values}}, caller); }
struct append_options { Value axis{}; };
inline Expr append(const Value& arr, const Value& values, const append_options& options = {}, Location caller = Location::current()) { return Call("np.append", {arr, values}, {{"axis", options.axis}}, caller); }
struct delete_options { Value axis{}; };
inline Expr delete_(const Value& arr, const Value& obj, const delete_options& options = {}, Location caller = Location::current()) { return Call("np.delete", {arr, obj}, {{"axis", options.axis}}, caller); }
struct insert_options { Value axis{}; };
inline Expr insert(const Value& arr, const Value& obj, const Value& values, const insert_options& options = {}, Location caller = Location::current()) { return Call("np.insert", {arr, obj, values}, {{"axis", options.axis}}, caller); }
struct flip_options { Value axis{}; };
inline Expr flip(const Value& m, const flip_options& options = {}, Location caller = Location::current()) { return Call("np.flip", {m}, {{"axis", options.axis}}, caller); }
struct split_options { Value axis{}; };
inline Expr split(const Value& ary, const Value& indices_or_sections, const split_options& options = {}, Location caller = Location::current()) { return Call("np.split", {ary, indices_or_sections}, {{"axis", options.axis}}, caller); }
struct array_split_options { Value axis{}; };
inline Expr array_split(const Value& ary, const Value& indices_or_sections, const array_split_options& options = {}, Location caller = Location::current()) { return Call("np.array_split", {ary, indices_or_sections}, {{"axis", options.axis}}, caller); }
inline Expr flipud(const Value& m, Location caller = Location::current()) { return Call("np.flipud", {m}, {}, caller); }
inline Expr fliplr(const Value& m, Location caller = Location::current()) { return Call("np.fliplr", {m}, {}, caller); }
inline Expr hsplit(const Value& ary, const Value& indices_or_sections, Location caller = Location::current()) { return Call("np.hsplit", {ary, indices_or_sections}, {}, caller); }
inline Expr vsplit(const Value& ary, const Value& indices_or_sections, Location caller = Location::current()) { return Call("np.vsplit", {ary, indices_or_sections}, {}, caller); }
inline Expr dsplit(const Value& ary, const Value& indices_or_sections, Location caller = Location::current()) { return Call("np.dsplit", {ary, indices_or_sections}, {}, caller); }
struct unstack_options { Value axis{}; };
inline Expr unstack(const Value& x, const unstack_options& options = {}, Location caller = Location::current()) { return Call("np.unstack", {x}, {{"axis", options.axis}}, caller); }
struct take_options { Value axis{}, out{}, mode{}; };
inline Expr take(const Value& a, const Value& indices, const take_options& options = {}, Location caller = Location::current()) { return Call("np.take", {a, indices}, {{"axis", options.axis}, {"out", options.out}, {"mode", options.mode}}, caller); }
struct take_along_axis_options { Value axis{}; };
inline Expr take_along_axis(const Value& arr, const Value& indices, const take_along_axis_options& options = {}, Location caller = Location::current()) { return Call("np.take_along_axis", {arr, indices}, {{"axis", options.axis}}, caller); }
struct copyto_options { Value casting{}, where{}; };
inline Expr copyto(const Value& dst, const Value& src, const copyto_options& options = {}, Location caller = Location::current()) { return Call("np.copyto", {dst, src}, {{"casting", options.casting}, {"where", options.where}}, caller); }
struct sum_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr sum(const Value& a, const sum_options& options = {}, Location caller = Location::current()) { return Call("np.sum", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct prod_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr prod(const Value& a, const prod_options& options = {}, Location caller = Location::current()) { return Call("np.prod", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct min_options { Value axis{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr min(const Value& a, const min_options& options = {}, Location caller = Location::current()) { return Call("np.min", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct amin_options { Value axis{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr amin(const Value& a, const amin_options& options = {}, Location caller = Location::current()) { return Call("np.amin", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct max_options { Value axis{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr max(const Value& a, const max_options& options = {}, Location caller = Location::current()) { return Call("np.max", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct amax_options { Value axis{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr amax(const Value& a, const amax_options& options = {}, Location caller = Location::current()) { return Call("np.amax", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct any_options { Value axis{}, out{}, keepdims{}, where{}; };
inline Expr any(const Value& a, const any_options& options = {}, Location caller = Location::current()) { return Call("np.any", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}, {"where", options.where}}, caller); }
struct all_options { Value axis{}, out{}, keepdims{}, where{}; };
inline Expr all(const Value& a, const all_options& options = {}, Location caller = Location::current()) { return Call("np.all", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}, {"where", options.where}}, caller); }
struct count_nonzero_options { Value axis{}, keepdims{}; };
inline Expr count_nonzero(const Value& a, const count_nonzero_options& options = {}, Location caller = Location::current()) { return Call("np.count_nonzero", {a}, {{"axis", options.axis}, {"keepdims", options.keepdims}}, caller); }
struct argmin_options { Value axis{}, out{}, keepdims{}; };
inline Expr argmin(const Value& a, const argmin_options& options = {}, Location caller = Location::current()) { return Call("np.argmin", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}}, caller); }
struct argmax_options { Value axis{}, out{}, keepdims{}; };
inline Expr argmax(const Value& a, const argmax_options& options = {}, Location caller = Location::current()) { return Call("np.argmax", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}}, caller); }
struct bitwise_and_reduce_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr bitwise_and_reduce(const Value& a, const bitwise_and_reduce_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_and.reduce", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct bitwise_or_reduce_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr bitwise_or_reduce(const Value& a, const bitwise_or_reduce_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_or.reduce", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct bitwise_xor_reduce_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr bitwise_xor_reduce(const Value& a, const bitwise_xor_reduce_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_xor.reduce", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct add_reduce_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr add_reduce(const Value& a, const add_reduce_options& options = {}, Location caller = Location::current()) { return Call("np.add.reduce", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct multiply_reduce_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr multiply_reduce(const Value& a, const multiply_reduce_options& options = {}, Location caller = Location::current()) { return Call("np.multiply.reduce", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct minimum_reduce_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr minimum_reduce(const Value& a, const minimum_reduce_options& options = {}, Location caller = Location::current()) { return Call("np.minimum.reduce", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct maximum_reduce_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr maximum_reduce(const Value& a, const maximum_reduce_options& options = {}, Location caller = Location::current()) { return Call("np.maximum.reduce", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct logical_and_reduce_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr logical_and_reduce(const Value& a, const logical_and_reduce_options& options = {}, Location caller = Location::current()) { return Call("np.logical_and.reduce", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct logical_or_reduce_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr logical_or_reduce(const Value& a, const logical_or_reduce_options& options = {}, Location caller = Location::current()) { return Call("np.logical_or.reduce", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct logical_xor_reduce_options { Value axis{}, dtype{}, out{}, keepdims{}, initial{}, where{}; };
inline Expr logical_xor_reduce(const Value& a, const logical_xor_reduce_options& options = {}, Location caller = Location::current()) { return Call("np.logical_xor.reduce", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"initial", options.initial}, {"where", options.where}}, caller); }
struct cumsum_options { Value axis{}, dtype{}, out{}; };
inline Expr cumsum(const Value& a, const cumsum_options& options = {}, Location caller = Location::current()) { return Call("np.cumsum", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct ptp_options { Value axis{}, out{}, keepdims{}; };
inline Expr ptp(const Value& a, const ptp_options& options = {}, Location caller = Location::current()) { return Call("np.ptp", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}}, caller); }
struct diff_options { Value n{}, axis{}, prepend{}, append{}; };
inline Expr diff(const Value& a, const diff_options& options = {}, Location caller = Location::current()) { return Call("np.diff", {a}, {{"n", options.n}, {"axis", options.axis}, {"prepend", options.prepend}, {"append", options.append}}, caller); }
struct mean_options { Value axis{}, dtype{}, out{}, keepdims{}, where{}; };
inline Expr mean(const Value& a, const mean_options& options = {}, Location caller = Location::current()) { return Call("np.mean", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}, {"where", options.where}}, caller); }
struct var_options { Value axis{}, dtype{}, out{}, ddof{}, keepdims{}; };
inline Expr var(const Value& a, const var_options& options = {}, Location caller = Location::current()) { return Call("np.var", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"ddof", options.ddof}, {"keepdims", options.keepdims}}, caller); }
struct std_options { Value axis{}, dtype{}, out{}, ddof{}, keepdims{}; };
inline Expr std(const Value& a, const std_options& options = {}, Location caller = Location::current()) { return Call("np.std", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"ddof", options.ddof}, {"keepdims", options.keepdims}}, caller); }
struct nansum_options { Value axis{}, dtype{}, out{}, keepdims{}; };
inline Expr nansum(const Value& a, const nansum_options& options = {}, Location caller = Location::current()) { return Call("np.nansum", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}}, caller); }
struct nanprod_options { Value axis{}, dtype{}, out{}, keepdims{}; };
inline Expr nanprod(const Value& a, const nanprod_options& options = {}, Location caller = Location::current()) { return Call("np.nanprod", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}}, caller); }
struct nancumsum_options { Value axis{}, dtype{}, out{}; };
inline Expr nancumsum(const Value& a, const nancumsum_options& options = {}, Location caller = Location::current()) { return Call("np.nancumsum", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct nancumprod_options { Value axis{}, dtype{}, out{}; };
inline Expr nancumprod(const Value& a, const nancumprod_options& options = {}, Location caller = Location::current()) { return Call("np.nancumprod", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct nanmean_options { Value axis{}, dtype{}, out{}, keepdims{}; };
inline Expr nanmean(const Value& a, const nanmean_options& options = {}, Location caller = Location::current()) { return Call("np.nanmean", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"keepdims", options.keepdims}}, caller); }
struct nanvar_options { Value axis{}, dtype{}, out{}, ddof{}, keepdims{}; };
inline Expr nanvar(const Value& a, const nanvar_options& options = {}, Location caller = Location::current()) { return Call("np.nanvar", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"ddof", options.ddof}, {"keepdims", options.keepdims}}, caller); }
struct nanstd_options { Value axis{}, dtype{}, out{}, ddof{}, keepdims{}; };
inline Expr nanstd(const Value& a, const nanstd_options& options = {}, Location caller = Location::current()) { return Call("np.nanstd", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}, {"ddof", options.ddof}, {"keepdims", options.keepdims}}, caller); }
struct nanmin_options { Value axis{}, out{}, keepdims{}; };
inline Expr nanmin(const Value& a, const nanmin_options& options = {}, Location caller = Location::current()) { return Call("np.nanmin", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}}, caller); }
struct nanmax_options { Value axis{}, out{}, keepdims{}; };
inline Expr nanmax(const Value& a, const nanmax_options& options = {}, Location caller = Location::current()) { return Call("np.nanmax", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}}, caller); }
struct nanargmin_options { Value axis{}, out{}, keepdims{}; };
inline Expr nanargmin(const Value& a, const nanargmin_options& options = {}, Location caller = Location::current()) { return Call("np.nanargmin", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}}, caller); }
struct nanargmax_options { Value axis{}, out{}, keepdims{}; };
inline Expr nanargmax(const Value& a, const nanargmax_options& options = {}, Location caller = Location::current()) { return Call("np.nanargmax", {a}, {{"axis", options.axis}, {"out", options.out}, {"keepdims", options.keepdims}}, caller); }
struct array_equal_options { Value equal_nan{}; };
inline Expr array_equal(const Value& a1, const Value& a2, const array_equal_options& options = {}, Location caller = Location::current()) { return Call("np.array_equal", {a1, a2}, {{"equal_nan", options.equal_nan}}, caller); }
inline Expr flatnonzero(const Value& a, Location caller = Location::current()) { return Call("np.flatnonzero", {a}, {}, caller); }
inline Expr nonzero(const Value& a, Location caller = Location::current()) { return Call("np.nonzero", {a}, {}, caller); }
inline Expr argwhere(const Value& a, Location caller = Location::current()) { return Call("np.argwhere", {a}, {}, caller); }
struct compress_options { Value axis{}, out{}; };
inline Expr compress(const Value& condition, const Value& a, const compress_options& options = {}, Location caller = Location::current()) { return Call("np.compress", {condition, a}, {{"axis", options.axis}, {"out", options.out}}, caller); }
inline Expr extract(const Value& condition, const Value& arr, Location caller = Location::current()) { return Call("np.extract", {condition, arr}, {}, caller); }
struct unique_options { Value return_index{}, return_inverse{}, return_counts{}; };
inline Expr unique(const Value& ar, const unique_options& options = {}, Location caller = Location::current()) { return Call("np.unique", {ar}, {{"return_index", options.return_index}, {"return_inverse", options.return_inverse}, {"return_counts", options.return_counts}}, caller); }
struct sort_options { Value axis{}, kind{}, order{}, stable{}; };
inline Expr sort(const Value& a, const sort_options& options = {}, Location caller = Location::current()) { return Call("np.sort", {a}, {{"axis", options.axis}, {"kind", options.kind}, {"order", options.order}, {"stable", options.stable}}, caller); }
struct argsort_options { Value axis{}, kind{}, order{}, stable{}; };
inline Expr argsort(const Value& a, const argsort_options& options = {}, Location caller = Location::current()) { return Call("np.argsort", {a}, {{"axis", options.axis}, {"kind", options.kind}, {"order", options.order}, {"stable", options.stable}}, caller); }
struct partition_options { Value axis{}, kind{}, order{}; };
inline Expr partition(const Value& a, const Value& kth, const partition_options& options = {}, Location caller = Location::current()) { return Call("np.partition", {a, kth}, {{"axis", options.axis}, {"kind", options.kind}, {"order", options.order}}, caller); }
struct argpartition_options { Value axis{}, kind{}, order{}; };
inline Expr argpartition(const Value& a, const Value& kth, const argpartition_options& options = {}, Location caller = Location::current()) { return Call("np.argpartition", {a, kth}, {{"axis", options.axis}, {"kind", options.kind}, {"order", options.order}}, caller); }
struct median_options { Value axis{}, out{}, overwrite_input{}, keepdims{}; };
inline Expr median(const Value& a, const median_options& options = {}, Location caller = Location::current()) { return Call("np.median", {a}, {{"axis", options.axis}, {"out", options.out}, {"overwrite_input", options.overwrite_input}, {"keepdims", options.keepdims}}, caller); }
struct searchsorted_options { Value side{}, sorter{}; };
inline Expr searchsorted(const Value& a, const Value& v, const searchsorted_options& options = {}, Location caller = Location::current()) { return Call("np.searchsorted", {a, v}, {{"side", options.side}, {"sorter", options.sorter}}, caller); }
struct digitize_options { Value right{}; };
inline Expr digitize(const Value& x, const Value& bins, const digitize_options& options = {}, Location caller = Location::current()) { return Call("np.digitize", {x, bins}, {{"right", options.right}}, caller); }
struct isin_options { Value assume_unique{}, invert{}; };
inline Expr isin(const Value& element, const Value& test_elements, const isin_options& options = {}, Location caller = Location::current()) { return Call("np.isin", {element, test_elements}, {{"assume_unique", options.assume_unique}, {"invert", options.invert}}, caller); }
struct tensordot_options { Value axes{}; };
inline Expr tensordot(const Value& a, const Value& b, const tensordot_options& options = {}, Location caller = Location::current()) { return Call("np.tensordot", {a, b}, {{"axes", options.axes}}, caller); }
inline Expr dot(const Value& a, const Value& b, Location caller = Location::current()) { return Call("np.dot", {a, b}, {}, caller); }
struct matmul_options { Value out{}; };
inline Expr matmul(const Value& x1, const Value& x2, const matmul_options& options = {}, Location caller = Location::current()) { return Call("np.matmul", {x1, x2}, {{"out", options.out}}, caller); }
inline Expr inner(const Value& a, const Value& b, Location caller = Location::current()) { return Call("np.inner", {a, b}, {}, caller); }
inline Expr vdot(const Value& a, const Value& b, Location caller = Location::current()) { return Call("np.vdot", {a, b}, {}, caller); }
struct vecdot_options { Value axis{}; };
inline Expr vecdot(const Value& x1, const Value& x2, const vecdot_options& options = {}, Location caller = Location::current()) { return Call("np.vecdot", {x1, x2}, {{"axis", options.axis}}, caller); }
struct einsum_options { Value dtype{}, optimize{}; };
inline Expr einsum(const Value& subscripts, const Value& operands, const einsum_options& options = {}, Location caller = Location::current()) { return Call("np.einsum", {subscripts, operands}, {{"dtype", options.dtype}, {"optimize", options.optimize}}, caller); }
struct convolve_options { Value mode{}; };
inline Expr convolve(const Value& a, const Value& v, const convolve_options& options = {}, Location caller = Location::current()) { return Call("np.convolve", {a, v}, {{"mode", options.mode}}, caller); }
struct correlate_options { Value mode{}; };
inline Expr correlate(const Value& a, const Value& v, const correlate_options& options = {}, Location caller = Location::current()) { return Call("np.correlate", {a, v}, {{"mode", options.mode}}, caller); }
struct outer_options { Value out{}; };
inline Expr outer(const Value& a, const Value& b, const outer_options& options = {}, Location caller = Location::current()) { return Call("np.outer", {a, b}, {{"out", options.out}}, caller); }
inline Expr put_along_axis(const Value& arr, const Value& indices, const Value& values, const Value& axis, Location caller = Location::current()) { return Call("np.put_along_axis", {arr, indices, values, axis}, {}, caller); }
struct put_options { Value mode{}; };
inline Expr put(const Value& a, const Value& ind, const Value& v, const put_options& options = {}, Location caller = Location::current()) { return Call("np.put", {a, ind, v}, {{"mode", options.mode}}, caller); }
inline Expr putmask(const Value& a, const Value& mask, const Value& values, Location caller = Location::current()) { return Call("np.putmask", {a, mask, values}, {}, caller); }
inline Expr place(const Value& arr, const Value& mask, const Value& vals, Location caller = Location::current()) { return Call("np.place", {arr, mask, vals}, {}, caller); }
struct bincount_options { Value weights{}, minlength{}; };
inline Expr bincount(const Value& x, const bincount_options& options = {}, Location caller = Location::current()) { return Call("np.bincount", {x}, {{"weights", options.weights}, {"minlength", options.minlength}}, caller); }
struct histogram_options { Value bins{}, range{}, density{}, weights{}; };
inline Expr histogram(const Value& a, const histogram_options& options = {}, Location caller = Location::current()) { return Call("np.histogram", {a}, {{"bins", options.bins}, {"range", options.range}, {"density", options.density}, {"weights", options.weights}}, caller); }
struct add_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr add_accumulate(const Value& array, const add_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.add.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct subtract_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr subtract_accumulate(const Value& array, const subtract_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.subtract.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct multiply_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr multiply_accumulate(const Value& array, const multiply_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.multiply.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct minimum_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr minimum_accumulate(const Value& array, const minimum_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.minimum.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct maximum_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr maximum_accumulate(const Value& array, const maximum_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.maximum.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct bitwise_and_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr bitwise_and_accumulate(const Value& array, const bitwise_and_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_and.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct bitwise_or_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr bitwise_or_accumulate(const Value& array, const bitwise_or_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_or.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct bitwise_xor_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr bitwise_xor_accumulate(const Value& array, const bitwise_xor_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_xor.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct logical_and_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr logical_and_accumulate(const Value& array, const logical_and_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.logical_and.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct logical_or_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr logical_or_accumulate(const Value& array, const logical_or_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.logical_or.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct logical_xor_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr logical_xor_accumulate(const Value& array, const logical_xor_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.logical_xor.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct not_equal_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr not_equal_accumulate(const Value& array, const not_equal_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.not_equal.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct divide_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr divide_accumulate(const Value& array, const divide_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.divide.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct floor_divide_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr floor_divide_accumulate(const Value& array, const floor_divide_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.floor_divide.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct remainder_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr remainder_accumulate(const Value& array, const remainder_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.remainder.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct fmod_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr fmod_accumulate(const Value& array, const fmod_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.fmod.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct left_shift_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr left_shift_accumulate(const Value& array, const left_shift_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.left_shift.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct right_shift_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr right_shift_accumulate(const Value& array, const right_shift_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.right_shift.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct copysign_accumulate_options { Value axis{}, dtype{}, out{}; };
inline Expr copysign_accumulate(const Value& array, const copysign_accumulate_options& options = {}, Location caller = Location::current()) { return Call("np.copysign.accumulate", {array}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct cumprod_options { Value axis{}, dtype{}, out{}; };
inline Expr cumprod(const Value& a, const cumprod_options& options = {}, Location caller = Location::current()) { return Call("np.cumprod", {a}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct add_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr add_reduceat(const Value& array, const Value& indices, const add_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.add.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct subtract_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr subtract_reduceat(const Value& array, const Value& indices, const subtract_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.subtract.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct multiply_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr multiply_reduceat(const Value& array, const Value& indices, const multiply_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.multiply.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct minimum_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr minimum_reduceat(const Value& array, const Value& indices, const minimum_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.minimum.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct maximum_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr maximum_reduceat(const Value& array, const Value& indices, const maximum_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.maximum.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct bitwise_and_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr bitwise_and_reduceat(const Value& array, const Value& indices, const bitwise_and_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_and.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct bitwise_or_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr bitwise_or_reduceat(const Value& array, const Value& indices, const bitwise_or_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_or.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct bitwise_xor_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr bitwise_xor_reduceat(const Value& array, const Value& indices, const bitwise_xor_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.bitwise_xor.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct logical_and_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr logical_and_reduceat(const Value& array, const Value& indices, const logical_and_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.logical_and.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct logical_or_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr logical_or_reduceat(const Value& array, const Value& indices, const logical_or_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.logical_or.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
struct logical_xor_reduceat_options { Value axis{}, dtype{}, out{}; };
inline Expr logical_xor_reduceat(const Value& array, const Value& indices, const logical_xor_reduceat_options& options = {}, Location caller = Location::current()) { return Call("np.logical_xor.reduceat", {array, indices}, {{"axis", options.axis}, {"dtype", options.dtype}, {"out", options.out}}, caller); }
inline Expr add_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.add.at", {a, indices, b}, {}, caller); }
inline Expr subtract_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.subtract.at", {a, indices, b}, {}, caller); }
inline Expr multiply_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.multiply.at", {a, indices, b}, {}, caller); }
inline Expr minimum_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.minimum.at", {a, indices, b}, {}, caller); }
inline Expr maximum_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.maximum.at", {a, indices, b}, {}, caller); }
inline Expr bitwise_and_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.bitwise_and.at", {a, indices, b}, {}, caller); }
inline Expr bitwise_or_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.bitwise_or.at", {a, indices, b}, {}, caller); }
inline Expr bitwise_xor_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.bitwise_xor.at", {a, indices, b}, {}, caller); }
inline Expr logical_and_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.logical_and.at", {a, indices, b}, {}, caller); }
inline Expr logical_or_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.logical_or.at", {a, indices, b}, {}, caller); }
inline Expr logical_xor_at(const Value& a, const Value& indices, const Value& b, Location caller = Location::current()) { return Call("np.logical_xor.at", {a, indices, b}, {}, caller); }
}  // namespace bitlathe::expr::np

namespace bitlathe::expr::np::lib::stride_tricks {
struct sliding_window_view_options { Value axis{}, subok{}, writeable{}; };
inline Expr sliding_window_view(const Value& x, const Value& window_shape, const sliding_window_view_options& options = {}, Location caller = Location::current()) { return Call("np.lib.stride_tricks.sliding_window_view", {x, window_shape}, {{"axis", options.axis}, {"subok", options.subok}, {"writeable", options.writeable}}, caller); }
struct as_strided_options { Value shape{}, strides{}, subok{}, writeable{}; };
inline Expr as_strided(const Value& x, const as_strided_options& options = {}, Location caller = Location::current()) { return Call("np.lib.stride_tricks.as_strided", {x}, {{"shape", options.shape}, {"strides", options.strides}, {"subok", options.subok}, {"writeable", options.writeable}}, caller); }
}  // namespace bitlathe::expr::np::lib::stride_tricks

namespace bitlathe::expr::operator_ {
inline Expr getitem(const Value& a, const Value& key, Location caller = Location::current()) { return Call("operator.getitem", {a, key}, {}, caller); }
inline Expr setitem(const Value& a, const Value& key, const Value& value, Location caller = Location::current()) { return Call("operator.setitem", {a, key, value}, {}, caller); }
}  // namespace bitlathe::expr::operator_

// NOLINTEND(readability-identifier-naming)
// clang-format on
