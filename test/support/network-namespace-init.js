// The first process in a network namespace. A socket stays in the namespace where it was made,
// so the parent can accept connections from inside on the listeners that it is handed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';

const [ports, command, ...args] = process.argv.slice(2);

for (const port of ports.split(',').map(Number)) {
  const listener = createServer().listen(port, '127.0.0.1');
  await once(listener, 'listening');
  await new Promise((sent) => process.send(port, listener, sent));
  listener.close();
}

process.on('disconnect', () => process.exit(1));
spawn(command, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1));
