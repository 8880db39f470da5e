// Each limit is above real use. docs/input.md lists them.
export const MAX_INPUT_MIB = 64;
export const MAX_DEPTH = 100;
export const MAX_ALIAS_GROWTH_MIB = 4;
export const MAX_DOCUMENTS = 250_000;
export const MAX_VALUES = 2_000_000;
