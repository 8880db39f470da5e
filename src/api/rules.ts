// Validation that the CRD and the commands share.
import type * as z from 'zod';

/** A rule across fields, in CEL for the API server and in TypeScript for when there is none. */
interface Rule<Value> {
  message: string;
  cel: string;
  holds: (value: Value) => boolean;
}

export function withRules<Schema extends z.ZodType>(schema: Schema, rules: Rule<z.output<Schema>>[]): Schema {
  return rules
    .reduce((checked, { holds, message }) => checked.refine(holds, message), schema)
    .meta({ 'x-kubernetes-validations': rules.map(({ cel, message }) => ({ rule: cel, message })) });
}

/** Checks that a schema already makes in TypeScript, and that a CRD can make only in CEL. */
export function inCel(rules: Record<string, string>): { 'x-kubernetes-validations': object[] } {
  return { 'x-kubernetes-validations': Object.entries(rules).map(([message, rule]) => ({ rule, message })) };
}

export function exactlyOne<Value>(...fields: (keyof Value & string)[]): Rule<Value> {
  return {
    message: `set exactly one of ${fields.join(', ')}`,
    cel: `[${fields.map((field) => `has(self.${field})`).join(', ')}].exists_one(isSet, isSet)`,
    holds: (value) => fields.filter((field) => value[field] !== undefined).length === 1,
  };
}
