// Cuts a stream of JSON into pieces, so that no more than one object of it is in memory at a time.

/** Runs up to the next brace outside a string, or to the quote of a string that the text does not close. */
const UP_TO_BRACE = /[^"{}]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^"{}]*)*/y;

/** Hands over the text of each object directly inside the outermost one. In a list, those are its metadata and its items. */
export async function forEachInnerObject(
  chunks: AsyncIterable<string>,
  take: (json: string) => void,
): Promise<void> {
  let depth = 0;
  let object = '';
  /** Put before the next chunk to resume inside a string. */
  let resume = '';
  for await (const chunk of chunks) {
    const text = resume + chunk;
    let start = resume.length;
    let at = nextBrace(text, 0);
    for (; at < text.length && text[at] !== '"'; at = nextBrace(text, at + 1)) {
      const isOpening = text[at] === '{';
      depth += isOpening ? 1 : -1;
      if (isOpening && depth === 2) start = at;
      if (isOpening || depth !== 1) continue;
      take(object + text.slice(start, at + 1));
      object = '';
    }
    if (depth > 1) object += text.slice(start);
    resume = at === text.length ? '' : `"${danglingEscape(text)}`;
  }
  if (depth !== 0) throw new Error("the API server's answer was cut short");
}

function nextBrace(text: string, from: number): number {
  UP_TO_BRACE.lastIndex = from;
  UP_TO_BRACE.test(text);
  return UP_TO_BRACE.lastIndex;
}

/** A last backslash, if it escapes the first character of the next chunk. */
function danglingEscape(text: string): string {
  let count = 0;
  while (text[text.length - 1 - count] === '\\') count++;
  return '\\'.repeat(count % 2);
}

/** Hands over each complete line. */
export async function forEachLine(
  chunks: AsyncIterable<string>,
  take: (line: string) => void,
): Promise<void> {
  let rest = '';
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    for (const line of lines) take(line);
  }
}
