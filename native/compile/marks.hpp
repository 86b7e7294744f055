// How what is learned from a unit's AST travels into its IR.
#pragma once

namespace riffle::native {

/// Begins an annotation of a variable or a field. The layout and the offset in it follow, with a colon between.
inline constexpr const char* kLayoutMark = "riffle:";
/// A function's attribute: its place among the Program's callees.
inline constexpr const char* kCalleeMark = "riffle-callee";
inline constexpr const char* kRoutinePrefix = "__riffle_routine_";

}  // namespace riffle::native
