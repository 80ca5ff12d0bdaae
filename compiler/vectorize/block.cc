#include "compiler/vectorize/block.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/vectorize/addends.h"
#include "compiler/vectorize/bundler.h"
#include "compiler/vectorize/lane_sums.h"
#include "compiler/vectorize/shuffle_networks.h"

namespace bitlathe {
namespace {

// All that the body puts in one place.
struct Output {
  ExprId place;
  std::vector<ExprId> values;
  std::optional<Accumulation> accumulation;
};

class BlockVectorizer {
 public:
  BlockVectorizer(const Kernel& kernel, ScalarBody& body, const VectorTarget& target, int step,
                  LaneOrder order)
      : kernel_(kernel),
        body_(body),
        builder_(kernel, target, step),
        bundler_(body, builder_, order == LaneOrder::kTerms),
        step_(step),
        order_(order),
        natural_lanes_(body.NaturalLanes(target.register_bytes)) {}

  VectorProgram Run() && {
    std::map<int64_t, std::vector<Output>> streams;
    for (const auto& [place, value, accumulation] : kernel_.stores) {
      std::vector<Output>& outputs = streams[body_[place].immediate];
      auto output = std::ranges::find(outputs, place, &Output::place);
      if (output == outputs.end()) output = outputs.insert(output, {place, {}, accumulation});
      output->values.push_back(value);
    }
    for (auto& [stream, outputs] : streams) {
      if (!kernel_.loops[kernel_.vector_loop].reduced) {
        StoreStream(static_cast<int>(stream), std::move(outputs));
        continue;
      }
      for (const Output& output : outputs)
        output.accumulation.value().running ? ScanAlong(output) : ReduceAlong(output);
    }
    return std::move(builder_.program());
  }

 private:
  // The lanes are different places.
  void StoreStream(int stream, std::vector<Output> outputs) {
    std::ranges::sort(outputs, {},
                      [&](const Output& output) { return body_[output.place].address.constant(); });
    const DType type = body_[outputs[0].place].dtype;
    const int size = ByteSize(type);
    const std::optional<Accumulation> accumulation = outputs[0].accumulation;
    std::vector<ExprId> values;
    std::map<Address, Lane> lanes;
    for (const Output& output : outputs) {
      ExprId value = output.values[0];
      for (ExprId more : std::span(output.values).subspan(1))
        value = body_.Apply(accumulation.value().combine, type, {value, more});
      values.push_back(value);
      for (int i = 0; i < step_; ++i) lanes.emplace(bundler_.AddressOf({output.place, i}), Lane{value, i});
    }

    const int64_t group = std::ssize(values) * size;
    const bool is_dense = builder_.StrideOf(stream) == group && kernel_.streams[stream].span == group;
    const bool planes_fill_sections = type != DType::kBool && step_ * size >= kSectionBytes;
    if (order_ == LaneOrder::kPlanes && is_dense && planes_fill_sections) {
      StoreInterleaved(lanes.begin()->first, values, accumulation);
      return;
    }
    if (!is_dense && step_ > 1 && group < kSectionBytes) {
      builder_.NoteObstacle(fmt::format("s{} is stored in pieces: its elements are not adjacent", stream));
    }
    for (auto lane = lanes.begin(); lane != lanes.end();) {
      const Address start = lane->first;
      Bundle run;
      for (Address next = start; lane != lanes.end() && lane->first == next; ++lane, next.offset += size) {
        run.push_back(lane->second);
      }
      StoreRun(start, run, accumulation);
    }
  }

  void StoreRun(const Address& start, const Bundle& run, const std::optional<Accumulation>& accumulation) {
    const int size = ByteSize(body_[run[0].expr].dtype);
    const auto length = static_cast<int>(run.size());
    for (int done = 0; done < length;) {
      // What is left at the end overlaps the vector before it.
      const auto count =
          static_cast<int>(std::min({unsigned(natural_lanes_), std::bit_ceil<unsigned>(length - done),
                                     std::bit_floor<unsigned>(length)}));
      const int first = std::min(done, length - count);
      const Bundle bundle(run.begin() + first, run.begin() + first + count);
      Address address = start;
      address.offset += int64_t{first} * size;
      Emit(address, order_ != LaneOrder::kPlanes ? bundler_.Build(bundle) : FromPlanes(bundle), accumulation);
      done = first + count;
    }
  }

  // The vector of `value` over successive iterations that holds the given one.
  LaneOf InPlane(ExprId value, int iteration, int least_lanes = 1) {
    const int count = std::min(step_, std::max(natural_lanes_, least_lanes));
    Bundle plane;
    for (int i = 0; i < count; ++i) plane.push_back({value, iteration / count * count + i});
    return {bundler_.Build(std::move(plane)), iteration % count};
  }

  InstId FromPlanes(const Bundle& bundle) {
    std::vector<LaneOf> lanes;
    for (const auto& [value, iteration] : bundle) lanes.push_back(InPlane(value, iteration));
    return Assemble(builder_, lanes);
  }

  void StoreInterleaved(Address address, std::span<const ExprId> values,
                        const std::optional<Accumulation>& accumulation) {
    const int size = ByteSize(body_[values[0]].dtype);
    const int count = std::min(step_, builder_.target().register_bytes / size);
    for (int first = 0; first < step_; first += count) {
      std::vector<InstId> planes;
      for (ExprId value : values) {
        const auto [plane, lane] = InPlane(value, first, count);
        planes.push_back(builder_.Slice(plane, lane, count));
      }
      for (InstId vector : Interleave(builder_, planes)) {
        Emit(address, vector, accumulation);
        address.offset += int64_t{count} * size;
      }
    }
  }

  void Emit(const Address& address, InstId value, const std::optional<Accumulation>& accumulation) {
    if (!accumulation) return AddStore(address, value, builder_.innermost_depth());
    const DType type = builder_.dtype(value);
    // A running sum starts from its first element, to which only -0 adds nothing.
    const bool adds_floats = accumulation->running && accumulation->combine == Op::kAdd && IsFloat(type);
    const Bits start = adds_floats ? SignBit(type) : ReductionStart(accumulation->combine, type);
    const InstId next = Accumulate(accumulation->combine, value, start);
    if (accumulation->running) return AddStore(address, next, builder_.innermost_depth());
    AddStore(address, LastTotal(), builder_.innermost_depth() + 1);
  }

  void AddStore(const Address& address, InstId value, int depth) {
    if (builder_.dtype(value) == DType::kBool) value = builder_.Cast(value, DType::kUint8);
    builder_.program().stores.push_back({address, value, depth});
  }

  InstId AccumulatorState(Inst::Kind kind, InstId like, int64_t accumulator) {
    return builder_.Add(
        {.kind = kind, .dtype = builder_.dtype(like), .lanes = builder_.lanes(like), .data = {accumulator}});
  }

  // Returns the new accumulator's value after this block.
  InstId Accumulate(Op combine, InstId value, Bits start) {
    auto& accumulators = builder_.program().accumulators;
    const InstId before = AccumulatorState(Inst::Kind::kAccumulator, value, std::ssize(accumulators));
    const InstId next = builder_.Apply(combine, {before, value});
    accumulators.push_back({builder_.Constant(builder_.dtype(value), builder_.lanes(value), start), next});
    return next;
  }

  InstId LastTotal() {
    const auto& accumulators = builder_.program().accumulators;
    return AccumulatorState(Inst::Kind::kTotal, accumulators.back().next, std::ssize(accumulators) - 1);
  }

  // The lanes are different terms of one total, and are combined once, after the loops.
  void ReduceAlong(const Output& output) {
    const Op combine = output.accumulation.value().combine;
    const DType type = body_[output.place].dtype;
    const auto terms = static_cast<int>(output.values.size()) * step_;
    const int whole_vectors = 1 << std::countr_zero<unsigned>(order_ != LaneOrder::kPlanes ? terms : step_);
    const bool may_widen = combine == Op::kAdd && whole_vectors >= kSectionBytes;
    const std::optional<Addends> addends = may_widen ? AsAddends(body_, output.values) : std::nullopt;
    const std::vector<ExprId>& values = addends ? addends->values : output.values;
    const int register_lanes = builder_.target().register_bytes / ByteSize(body_[values[0]].dtype);
    const int count = std::min(whole_vectors, addends ? register_lanes : natural_lanes_);

    const auto lanes_of = [&](std::span<const ExprId> members, int first) {
      const auto size = static_cast<int>(members.size());
      Bundle bundle;
      for (int term = first; term < first + count; ++term) {
        bundle.push_back(order_ != LaneOrder::kPlanes ? Lane{members[term % size], term / size}
                                                      : Lane{members[term / step_], term % step_});
      }
      return bundle;
    };
    std::vector<InstId> vectors;
    for (int first = 0; first < terms; first += count) {
      InstId& vector = vectors.emplace_back(WithoutOverlap(lanes_of(values, first), combine));
      if (addends && !addends->factors.empty())
        vector = SumOfPairProducts(builder_, vector, bundler_.Build(lanes_of(addends->factors, first)));
    }
    const InstId block = addends ? WideningSum(builder_, std::move(vectors), addends->largest, ByteSize(type))
                                 : CombineVectors(builder_, combine, std::move(vectors));
    Accumulate(combine, block, ReductionStart(combine, builder_.dtype(block)));
    const InstId total = builder_.Cast(CombineLanes(builder_, combine, LastTotal()), type);
    AddStore(bundler_.AddressOf({output.place, 0}), total, builder_.innermost_depth() + 1);
  }

  // A sum, a product or an exclusive or must not count the iterations that the last block repeats.
  InstId WithoutOverlap(const Bundle& bundle, Op combine) {
    const InstId value = bundler_.Build(bundle);
    const bool is_exact = kernel_.loops[kernel_.vector_loop].baked_extent.value_or(1) % step_ == 0;
    if (is_exact || (combine != Op::kAdd && combine != Op::kMul && combine != Op::kXor)) return value;
    const DType type = builder_.dtype(value);
    const DType mask_type = UnsignedOfSize(ByteSize(type));
    const int count = builder_.lanes(value);
    std::vector<int64_t> iterations;
    for (const Lane& lane : bundle) iterations.push_back(lane.iteration);
    const InstId overlap = builder_.Add({.kind = Inst::Kind::kOverlap, .dtype = DType::kUint8, .lanes = 1});
    const InstId is_new = builder_.Apply(Op::kLe, {builder_.Splat(builder_.Cast(overlap, mask_type), count),
                                                   builder_.Constant(mask_type, std::move(iterations))});
    return builder_.Apply(Op::kSelect,
                          {is_new, value, builder_.Constant(type, count, ReductionStart(combine, type))});
  }

  // A scan within each vector, combined with the total before it in every lane.
  void ScanAlong(const Output& output) {
    const Op combine = output.accumulation.value().combine;
    const DType type = body_[output.place].dtype;
    const int count = std::min(step_, builder_.target().register_bytes / ByteSize(type));
    const InstId start = builder_.Constant(type, count, ReductionStart(combine, type));
    InstId carry = AccumulatorState(Inst::Kind::kAccumulator, start, 0);
    for (int first = 0; first < step_; first += count) {
      const auto [plane, lane] = InPlane(output.values[0], first, count);
      const InstId totals = ScanLanes(builder_, combine, builder_.Slice(plane, lane, count));
      AddStore(bundler_.AddressOf({output.place, first}), builder_.Apply(combine, {totals, carry}),
               builder_.innermost_depth());
      carry =
          builder_.Apply(combine, {carry, builder_.Shuffle(totals, std::vector<int64_t>(count, count - 1))});
    }
    builder_.program().accumulators.push_back({start, carry, bundler_.AddressOf({output.place, -1})});
  }

  const Kernel& kernel_;
  ScalarBody& body_;
  VectorBuilder builder_;
  Bundler bundler_;
  int step_;
  LaneOrder order_;
  int natural_lanes_;
};

}  // namespace

VectorProgram VectorizeBlock(const Kernel& kernel, ScalarBody& body, const VectorTarget& target, int step,
                             LaneOrder order) {
  return BlockVectorizer(kernel, body, target, step, order).Run();
}

}  // namespace bitlathe
