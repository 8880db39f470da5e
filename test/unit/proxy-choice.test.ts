import { expect, test } from '@jest/globals';
import { proxyFor } from '../../src/kube/proxy-choice.ts';

test.each([
  ['api.example.com', '', true],
  ['api.example.com', '*', false],
  ['api.example.com', 'other.test, EXAMPLE.com', false],
  ['api.example.com', '.example.com', false],
  ['api.example.com', '*.example.com', false],
  ['example.com', '.example.com', true],
  ['badexample.com', 'example.com', true],
  ['api.example.com:6443', 'example.com:6443', false],
  ['api.example.com', 'example.com:6443', true],
  ['10.96.0.1', '10.96.0.1', false],
  ['10.96.0.1', '10.96.0.1:443', false],
  ['10.96.0.1', '10.96.0.0/12', false],
  ['10.96.0.1', '10.0.0.0/16, 10.0.0.0/99, .1, fd00::/8,', true],
  ['[fd00::1]', 'fd00::/8', false],
  ['[fd00::1]:6443', '[fd00::1]:6443', false],
  ['[fd00::1]', 'fd00::2', true],
  ['localhost', '', false],
  ['127.0.0.2', '', false],
  ['[::1]', '', false],
])('https://%s with NO_PROXY=%j goes through the proxy: %s', (host, NO_PROXY, isProxied) => {
  const proxy = proxyFor(new URL(`https://${host}`), undefined, { HTTPS_PROXY: 'proxy:3128', NO_PROXY });
  expect(proxy?.href).toBe(isProxied ? 'http://proxy:3128/' : undefined);
});

test.each([
  ['https://api', undefined, { https_proxy: 'http://lower' }, 'lower'],
  ['https://api', undefined, { HTTP_PROXY: 'http://plain' }, undefined],
  ['http://api', undefined, { HTTP_PROXY: 'http://plain' }, 'plain'],
  ['https://localhost', 'socks5://own', { HTTPS_PROXY: 'http://other', NO_PROXY: '*' }, 'own'],
])('%s with proxy-url %s and %j uses %s', (server, proxyUrl, env, host) => {
  expect(proxyFor(new URL(server), proxyUrl, env)?.host).toBe(host);
});

test('a proxy that cannot be used is named by its source, and its password is not shown', () => {
  const choose = () => proxyFor(new URL('https://api'), undefined, { HTTPS_PROXY: 'ftp://me:secret@proxy' });
  expect(choose).toThrow(/^HTTPS_PROXY is not an http, https or socks5 URL$/);
});
