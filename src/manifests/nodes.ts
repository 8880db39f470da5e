// Checks each node as js-yaml builds it, for the forms that js-yaml and kubectl read differently.
import type { EventType, State } from 'js-yaml';
import { isRecord } from '../object/path.ts';
import type { ValueBudget } from './limits.ts';

export const MERGE_TAG = 'tag:yaml.org,2002:merge';

/** What follows a key. After a closing quote, as in JSON, the colon needs no space. */
const KEY_END = /(?<=["'])[ \t]*:|\s*:[\s,[\]{}]/y;
const COLON_WITHOUT_SPACE = /[ \t]*:\S/y;
/** A node may start with a tag and an anchor. */
const OPENING_QUOTE = /([!&]\S*\s+){0,2}["']/y;
const INDICATOR_IN_FLOW = /(?<=[[{,]\s*)(\?|([!&]\S*\s+){1,2}[?:])/y;
const ESCAPED_BREAK_BEFORE_EMPTY_LINE = /(?<!\\)(\\\\)*\\\r?\n[ \t]*\r?\n/;
/** A `-` with nothing after it, and the `-` of the next item. The groups are what stands before each. */
const EMPTY_ITEM = /^( *(?:- +){0,100})-(?=(?:[ \t]*(?:#.*)?\r?\n)+( *)-(?!\S))/gm;
/** What js-yaml makes of a map that is used as a key. */
const MAP_AS_KEY = '[object Object]';

/** Valid YAML that kubectl refuses, or reads in a way that its author cannot have meant. */
export class DialectError extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

type ParserState = State & { tag: string | null; anchor: string | null; result: unknown };

interface Child {
  value: unknown;
  isKey: boolean;
  isMerge: boolean;
}

export class NodeListener {
  hasAnchors = false;
  #hasNullItems = false;
  /** Where the latest node opened. */
  #start = 0;
  readonly #budget: ValueBudget;
  /** The children of each open node. They are kept only for a document that may hold a merge. */
  readonly #open: Child[][] | undefined;

  constructor(text: string, budget: ValueBudget) {
    this.#budget = budget;
    this.#open = text.includes('<<') ? [] : undefined;
  }

  readonly listener = (event: EventType, state: State): void => {
    if (event === 'open') {
      this.#start = state.position;
      this.#open?.push([]);
    } else {
      this.#close(state as ParserState);
    }
  };

  /** After an empty item that ends a list, js-yaml takes the outer list's items for those of the inner one. */
  checkEmptyItems(text: string): void {
    if (!this.#hasNullItems) return;
    for (const { 1: inner = '', 2: outer = '', index } of text.matchAll(EMPTY_ITEM)) {
      if (outer.length < inner.length) {
        throw new DialectError(index, 'a list ends in an empty item; remove it, or write null');
      }
    }
  }

  #close(state: ParserState): void {
    const value: unknown = state.result;
    // V8 keeps a long block scalar as a rope of its lines, at twice the size. A search flattens it.
    if (typeof value === 'string' && value.length > 1024) value.search(/^/);
    const isKey = matchesAt(KEY_END, state.input, state.position);
    if (state.anchor !== null) this.hasAnchors = true;
    if (!isKey) this.#budget.spend(1);
    if (Array.isArray(value) && value.includes(null)) this.#hasNullItems = true;
    const start = this.#start;
    const problem = (isKey ? keyProblem(state, start) : valueProblem(state)) ?? stringProblem(state, start);
    if (problem) throw new DialectError(state.position - 1, problem);
    if (this.#open) closeChild(this.#open, { value, isKey, isMerge: isKey && state.tag === MERGE_TAG });
  }
}

function closeChild(open: Child[][], node: Child): void {
  const children = open.pop() ?? [];
  if (isRecord(node.value) && children.some(({ isMerge }) => isMerge)) mergeInOrder(node.value, children);
  open.at(-1)?.push(node);
}

function matchesAt(pattern: RegExp, input: string, position: number): boolean {
  pattern.lastIndex = position;
  return pattern.test(input);
}

function keyProblem(state: ParserState, start: number): string | undefined {
  const key: unknown = state.result;
  const { input, position } = state;
  if (matchesAt(COLON_WITHOUT_SPACE, input, position) && !matchesAt(OPENING_QUOTE, input, start)) {
    return 'kubectl takes this colon for part of the key; put a space after it';
  }
  if (typeof key === 'object') return 'a key is null, a list or a map; put it in quotes';
  // kubectl prints a float key with 32 bits, and with an exponent outside this range.
  const size = Math.abs(Number(state.tag === 'float' ? key : 1));
  const isRespelled = !(size >= 1e-4 && size < 1e6 && Number(size.toPrecision(6)) === size);
  return isRespelled ? 'kubectl would respell this key as a float; put it in quotes' : undefined;
}

function valueProblem(state: ParserState): string | undefined {
  const value: unknown = state.result;
  if (typeof value === 'number' && !Number.isFinite(value)) {
    return 'Kubernetes has no infinity and no NaN; put the value in quotes';
  }
  if (isRecord(value) && Object.hasOwn(value, MAP_AS_KEY) && !state.input.includes(MAP_AS_KEY)) {
    return 'a map is used as a key; if {{ }} is a template, render it first';
  }
  return undefined;
}

function stringProblem({ input, position, kind, result }: ParserState, start: number): string | undefined {
  if (typeof result !== 'string') return undefined;
  if (/^[?:]/.test(result) && matchesAt(INDICATOR_IN_FLOW, input, start)) {
    return `kubectl takes this ${result.charAt(0)} for YAML syntax; put the text in quotes`;
  }
  if (result === '' && kind === 'scalar' && /^(~|null)$/i.test(input.slice(start, position))) {
    return 'put this value on the line of its tag';
  }
  // js-yaml drops the empty line, and kubectl keeps it.
  if (input[position - 1] === '"' && ESCAPED_BREAK_BEFORE_EMPTY_LINE.test(input.slice(start, position))) {
    return 'an empty line follows an escaped line break; write it as \\n';
  }
  return undefined;
}

/** In kubectl a `<<` overrides the keys above it. In standard YAML, and so far in `map`, it does not. */
function mergeInOrder(map: Record<string, unknown>, children: Child[]): void {
  children.forEach((child, index) => {
    if (children[index - 1]?.isKey || child.value === null) return;
    // A key without a colon, as in `{a, b}`, has no node for its value.
    const value = child.isKey ? children[index + 1]?.value : null;
    const sources = child.isMerge ? [value].flat().reverse() : [{ [child.value as string]: value }];
    // Every key is in the map already, so even `__proto__` is assigned as a plain field.
    Object.assign(map, ...sources);
  });
}
