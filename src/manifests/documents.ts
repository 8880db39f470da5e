// Cuts a source into documents where kubectl does, and joins documents so that kubectl cuts them there again.
import { parseJson } from '../object/json.ts';
import { type ParsedYaml, parseYamlDocument, printYaml } from './dialect.ts';
import { MAX_DEPTH, MAX_DOCUMENTS, ValueBudget } from './limits.ts';
import type { Source } from './sources.ts';

/** One document as it was written, its `---` included. A source's documents add up to its text. */
export interface Document {
  file: string;
  line: number;
  text: string;
  /** Set if the document looks like JSON: about how many values it has. */
  jsonValues?: number;
}

/** A `---` line, with the directives that belong to it. */
const SEPARATOR = /\n(?:%(?:YAML|TAG) .*\r?\n){0,8}---(?![^\s#])/g;
const JSON_START = /\s*[{[]/y;
const BLANK_LINES = /\s*(?:\n|$)|/y;
/** Outside its strings, JSON has only these besides brackets and commas. */
const JSON_FILLER = new Set(' \t\r\n:0123456789.+-eEtruefalsenull');

export function splitDocuments(source: Source): Document[] {
  // Joining files with `cat` leaves byte order marks inside.
  const text = source.text.includes('\uFEFF') ? source.text.replace(/^\uFEFF/gm, '') : source.text;
  const documents: Document[] = [];
  let start = 0;
  let line = 1;
  const cut = (end: number, json?: Pick<Document, 'jsonValues'>): void => {
    if (documents.length === MAX_DOCUMENTS) {
      throw new Error(`${source.file}: the input is over the limit of ${MAX_DOCUMENTS} documents`);
    }
    const part = text.slice(start, end);
    documents.push({ file: source.file, line, text: part, ...json });
    line += countLineBreaks(part);
    start = end;
  };

  // JSON values at the start of a source need nothing between them.
  for (let json = scanJson(text, 0); json; json = scanJson(text, start)) {
    cut(json.end, { jsonValues: json.values });
  }
  SEPARATOR.lastIndex = start;
  // A directive on the first line belongs to the first `---`.
  if (text.startsWith('%')) SEPARATOR.exec(text);
  for (const { index } of text.matchAll(SEPARATOR)) cut(index + 1);
  if (start < text.length) cut(text.length);
  return documents;
}

export function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** Finds the end of the JSON object or list at `start`. It gives up on anything that only YAML allows. */
function scanJson(text: string, start: number): { end: number; values: number } | undefined {
  let depth = 1;
  let values = 2;
  for (let at = endOfMatch(JSON_START, text, start); at > 0 && depth <= MAX_DEPTH; at++) {
    const character = text.charAt(at);
    if (character === '"') at = closingQuote(text, at);
    else if (character === ',') values++;
    else if (character === '{' || character === '[') [depth, values] = [depth + 1, values + 1];
    else if (character === '}' || character === ']') depth--;
    else if (!JSON_FILLER.has(character)) break;
    if (depth === 0) return { end: endOfMatch(BLANK_LINES, text, at + 1), values };
  }
  return undefined;
}

/** 0 if the sticky `pattern` does not match at `start`. */
function endOfMatch(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  pattern.test(text);
  return pattern.lastIndex;
}

function closingQuote(text: string, opening: number): number {
  let at = opening + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at;
}

export function parseDocument({ text, jsonValues }: Document, budget = new ValueBudget()): ParsedYaml {
  if (jsonValues !== undefined) {
    budget.spend(jsonValues);
    try {
      return { value: parseJson(text), hasAnchors: false };
    } catch (error) {
      // As in kubectl, what is not quite JSON may still be YAML.
      if (!(error instanceof SyntaxError)) throw error;
    }
  }
  return parseYamlDocument(text, budget);
}

/** One stream of documents from any number of sources. */
export function joinDocuments(documents: Document[]): string {
  let stream = '';
  let isAtLineStart = true;
  for (const document of documents) {
    const text = documents.length > 1 ? asYaml(document) : document.text;
    if (!isAtLineStart) stream += '\n';
    // Some versions of kubectl take a stream that starts with a brace for JSON to its end.
    const needsSeparator =
      stream === '' ? documents.length > 1 && /^\s*\{/.test(text) : !/^(---|%)/.test(text);
    stream += needsSeparator ? `---\n${text}` : text;
    isAtLineStart = text.endsWith('\n');
  }
  return stream;
}

/** After a `---`, kubectl reads JSON as YAML, which lacks some of its escapes and characters. */
function asYaml(document: Document): string {
  const needsReprint =
    document.jsonValues !== undefined &&
    /\\\/|\\ud|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|^\s*\t/i.test(document.text);
  return needsReprint ? printYaml(parseDocument(document).value) : document.text;
}
