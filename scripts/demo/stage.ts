import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { styleText } from 'node:util';
import { cli } from '../../test/support/cli.ts';
import { eventually, sleep } from '../../test/support/wait.ts';

const paint = (style, text) => (process.stdout.isTTY ? styleText(style, text) : text);
const indent = (text) => text.trimEnd().replace(/^(?=.)/gm, '    ');
const shellWord = (word) => (/^[-\w=./,:]+$/.test(word) ? word : `'${word}'`);
const commandLine = (program, args) => [program, ...args.map(shellWord)].join(' ');

/** Runs the steps of a story as a user would, shows them, and fails if one does not end as told. */
export class Stage {
  suggestions = [];

  constructor(plane, operator) {
    this.plane = plane;
    createInterface({ input: operator.child.stdout }).on('line', (line) => {
      const { parent, message } = JSON.parse(line);
      if (parent) console.log(paint('cyan', `    operator: ${message}`));
    });
  }

  heading(text) {
    console.log(`\n${paint('bold', `== ${text}`)}`);
  }

  say(text) {
    console.log(`\n${text}`);
  }

  show(text) {
    console.log(indent(text));
  }

  /** Sets the scene without showing it. */
  async prepare(...objects) {
    for (const object of objects) await this.plane.api.create(object);
  }

  async kubectl(args, input = undefined) {
    this.#prompt('kubectl', args);
    if (input) console.log(paint('dim', indent(input)));
    const { code, stdout, stderr } = await this.plane.kubectl(args, input);
    assert.equal(code, 0, stderr);
    if (args[0] === 'get') this.show(stdout);
  }

  /** Runs `argocd-ingress`, and resolves with its standard output. With `quiet`, that is not shown. */
  async run(args, { exitCode = 0, quiet = false, ...options } = {}) {
    const result = await cli(args, { kubeconfig: this.plane.kubeconfig, ...options });
    this.#prompt('argocd-ingress', args);
    if (!quiet) this.show(result.stdout + result.stderr);
    assert.equal(result.code, exitCode, result.stderr);
    return result.stdout;
  }

  /** Offers a command to try once the stories are over. */
  suggest(program, args) {
    this.suggestions.push(commandLine(program, args));
  }

  #prompt(program, args) {
    console.log(paint('dim', `  $ ${commandLine(program, args)}`));
  }

  async until(object, pick, expected) {
    await eventually(async () => assert.deepEqual(pick(await this.plane.api.get(object)), expected));
    // The operator's line about it comes through a pipe, a moment later.
    await sleep(300);
  }
}
