// The two things in the UI's page that decide whether a browser shows it or stays blank.

/** Where the page tells a browser to load everything from. The server's `--basehref` sets it. */
export function baseHrefOf(html: string): string | undefined {
  return /<base href="([^"<>]*)"/.exec(html)?.[1];
}

export function mainScriptOf(html: string): string | undefined {
  return /\ssrc="(main\.\w+\.js)"/.exec(html)?.[1];
}
