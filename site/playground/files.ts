/** The editors, by the names under which the server compiles their texts. */
export const ROLES = { "door.hpp": "Domain", "handlers.cpp": "Handlers", "spec.cpp": "Spec" } as const;

export type FileName = keyof typeof ROLES;
export type Files = Record<FileName, string>;

export const FILE_NAMES = Object.keys(ROLES) as FileName[];

export function isFileName(name: unknown): name is FileName {
  return FILE_NAMES.includes(name as FileName);
}

export function byFile<Value>(make: (name: FileName) => Value): Record<FileName, Value> {
  return Object.fromEntries(FILE_NAMES.map((name) => [name, make(name)])) as Record<FileName, Value>;
}
