#include "extractor/cache/model_codec.hpp"

#include <nlohmann/json.hpp>
#include <tuple>

namespace riffle::extractor {
namespace {

using Json = nlohmann::json;

// A structured binding must name every member, so one that is added and not listed here does not compile.
#define RIFFLE_MEMBERS(Type, ...)                       \
  template <class T>                                    \
    requires std::same_as<std::remove_const_t<T>, Type> \
  auto members(T& whole) {                              \
    auto& [__VA_ARGS__] = whole;                        \
    return std::tie(__VA_ARGS__);                       \
  }

RIFFLE_MEMBERS(Location, file, line, column)
RIFFLE_MEMBERS(spec::StoreFunction, kind, name, positions)
RIFFLE_MEMBERS(spec::Cell, kind, name, at, size, floating, optional, count, initially, functions, keys)
RIFFLE_MEMBERS(spec::Argument, kind, choices)
RIFFLE_MEMBERS(spec::Row, cell, code)
RIFFLE_MEMBERS(spec::Handler, function, lambda, at, instances, arguments, after, repeats, unfair, strand, rows)
RIFFLE_MEMBERS(spec::Property, kind, name, at, cells, code, formulas, requires_trigger)
RIFFLE_MEMBERS(spec::Directive, kind, name, at, values)
RIFFLE_MEMBERS(spec::Declarations, name, at, cells, handlers, properties, directives, pool, pool_repeats, no_timeouts,
               sequential, closed_world, callables)
RIFFLE_MEMBERS(model::Value, kind, flags, tag, id, bits)
RIFFLE_MEMBERS(model::Piece, offset, size, from, value)
RIFFLE_MEMBERS(model::Domain::Interval, low, high)
RIFFLE_MEMBERS(model::Instruction, opcode, variant, width, flag, order, failure_order, results, result, site, immediate,
               operands, targets)
RIFFLE_MEMBERS(model::Function, name, parameters, registers, may_idle, starts_task, constants, code)
RIFFLE_MEMBERS(model::Gap, reason, at, message, criteria, stops, handler, effect)
RIFFLE_MEMBERS(model::Site, at, user, in_loop, writes_cell, op, criteria, action, subjects, callees)
RIFFLE_MEMBERS(model::ValueType, kind, size, enumerators)
RIFFLE_MEMBERS(model::Unknown, name, type, domain, argument_of, doubt)
RIFFLE_MEMBERS(model::Offsets, offset, stride, end)
RIFFLE_MEMBERS(model::Field, where, name, type, criteria)
RIFFLE_MEMBERS(model::CellSite, cell, offset, host, presence, holder)
RIFFLE_MEMBERS(model::Object, kind, name, initial, fields, cells, bases)
RIFFLE_MEMBERS(model::Cell, type, bit_offset, bit_width, owner, absent_as_word, has_value, counter, influence)
RIFFLE_MEMBERS(model::Model, spec, functions, objects, sites, unknowns, messages, gaps, standing_gaps, assumptions,
               populations, cells, handlers, callables, setup, base_exception, keys)

#undef RIFFLE_MEMBERS

template <class T>
concept Record = requires(T& whole) { members(whole); };

}  // namespace
}  // namespace riffle::extractor

namespace nlohmann {

template <riffle::extractor::Record T>
struct adl_serializer<T> {
  static void to_json(json& data, const T& whole) {
    data =
        std::apply([](const auto&... each) { return json::array_t{json(each)...}; }, riffle::extractor::members(whole));
  }
  static void from_json(const json& data, T& whole) {
    std::size_t index = 0;
    std::apply([&](auto&... each) { (data.at(index++).get_to(each), ...); }, riffle::extractor::members(whole));
  }
};

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& data, const std::optional<T>& value) { data = value ? json(*value) : json(); }
  static void from_json(const json& data, std::optional<T>& value) {
    value = data.is_null() ? std::nullopt : std::optional(data.get<T>());
  }
};

template <>
struct adl_serializer<riffle::spec::Constant> {
  static void to_json(json& data, const riffle::spec::Constant& constant) {
    if (const auto* integer = std::get_if<std::int64_t>(&constant)) data = *integer;
    if (const auto* real = std::get_if<double>(&constant)) data = *real;
    if (const auto* text = std::get_if<std::string>(&constant)) data = *text;
  }
  static void from_json(const json& data, riffle::spec::Constant& constant) {
    if (data.is_number_integer()) constant = data.get<std::int64_t>();
    if (data.is_number_float()) constant = data.get<double>();
    if (data.is_string()) constant = data.get<std::string>();
  }
};

template <>
struct adl_serializer<riffle::model::Bytes> {
  static void to_json(json& data, const riffle::model::Bytes& bytes) { data = bytes.pieces(); }
  static void from_json(const json& data, riffle::model::Bytes& bytes) { data.get_to(bytes.pieces()); }
};

template <>
struct adl_serializer<riffle::model::Domain> {
  using Intervals = std::vector<riffle::model::Domain::Interval>;

  static void to_json(json& data, const riffle::model::Domain& domain) {
    data = Intervals(domain.intervals().begin(), domain.intervals().end());
  }
  static void from_json(const json& data, riffle::model::Domain& domain) {
    domain = riffle::model::Domain::of_intervals(data.get<Intervals>());
  }
};

}  // namespace nlohmann

namespace riffle::extractor {

Json encode(const model::Model& model) { return model; }
model::Model decode(const Json& data) { return data.get<model::Model>(); }

}  // namespace riffle::extractor
