// The members of a spec's declarations, which are part of both a model and a compiled spec.
#pragma once

#include "extractor/cache/codec.hpp"
#include "spec/declarations.hpp"

namespace cereal {

namespace spec = riffle::spec;

RIFFLE_MEMBERS(riffle::Location, file, line, column)
RIFFLE_MEMBERS(spec::Range, low, high, is_unsigned, is_any)
RIFFLE_MEMBERS(spec::StoreFunction, kind, name, positions)
RIFFLE_MEMBERS(spec::IntegerRange, digits, is_signed)
RIFFLE_MEMBERS(spec::Cell, kind, name, at, size, floating, range, optional, count, initially, functions, keys)
RIFFLE_MEMBERS(spec::Argument, kind, choices)
RIFFLE_MEMBERS(spec::Row, cell, code)
RIFFLE_MEMBERS(spec::Handler, function, lambda, at, instances, arguments, after, repeats, unfair, strand, rows,
               may_be_first, file)
RIFFLE_MEMBERS(spec::Member, word, text)
RIFFLE_MEMBERS(spec::Atom, predicate, argument)
RIFFLE_MEMBERS(spec::Property, kind, name, at, cells, code, formulas, requires_trigger, variable, members, atoms)
RIFFLE_MEMBERS(spec::Directive, kind, name, at, values, repeats)
RIFFLE_MEMBERS(spec::Declarations, name, at, cells, handlers, properties, directives, pool, pool_repeats, no_timeouts,
               sequential, closed_world, callables, constructors, serializable, scan_rules)

}  // namespace cereal
