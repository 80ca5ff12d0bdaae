#include "server/monitoring/call_record.h"

#include <absl/strings/ascii.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "proto/wire/messages.h"

namespace bitlathe::server {
namespace {

bool IsFitForLog(std::string_view id) {
  constexpr size_t kMaxBytes = 128;
  constexpr std::string_view kPunctuation = "-_.:/+=@";
  const auto is_fit = [&](char c) {
    return absl::ascii_isalnum(c) || kPunctuation.find(c) != kPunctuation.npos;
  };
  return !id.empty() && id.size() <= kMaxBytes && std::ranges::all_of(id, is_fit);
}

}  // namespace

void CallRecord::NotePhases(const CallReport& report) {
  for (size_t i = 0; i < kPhases.size(); ++i) {
    if (const double seconds = report.*kPhases[i].seconds; seconds > 0) metrics_.phases[i].Observe(seconds);
  }
}

void CallRecord::StartRequest() {
  ++requests_;
  is_in_request_ = true;
  stopwatch_.Lap();
}

void CallRecord::FinishRequest(const Status& status) {
  Record(status);
  is_in_request_ = false;
}

void CallRecord::Finish(const Status& status) {
  if (requests_ == 0 || !status.ok()) Record(status);
}

void CallRecord::Record(const Status& status) {
  const double seconds = stopwatch_.Lap();
  ++method_.requests_by_code[static_cast<int>(status.code())];
  method_.times.Observe(seconds);

  const auto level = absl::IsInternal(status) ? spdlog::level::err : spdlog::level::debug;
  if (!spdlog::should_log(level)) return;
  outcome_ = {absl::StatusCodeToString(status.code()), seconds};
  spdlog::log(level, "{}", status.ok() ? "answered" : wire::ToError(status).message());
  outcome_.reset();
}

const CallRecord::Origin& CallRecord::origin() {
  if (!origin_) {
    origin_ = find_origin_();
    if (!IsFitForLog(origin_->request_id)) origin_->request_id = wire::UnguessableId();
  }
  return *origin_;
}

CallFields CallRecord::Fields() {
  return {is_in_request_ ? fmt::format("{}/{}", id(), requests_) : id(), method_.method, origin().peer,
          outcome_};
}

}  // namespace bitlathe::server
