import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

export const ARGOCD_VERSION = process.env.TEST_ARGOCD_VERSION || '3.4.3';

const CONDA_PACKAGES = {
  etcd: 'etcd',
  'kube-apiserver': 'kubernetes-server=1.34',
  'kube-controller-manager': 'kubernetes-server=1.34',
  kubectl: 'kubernetes-client=1.34',
  traefik: 'traefik=3.7',
  helm: 'kubernetes-helm',
  kustomize: 'kustomize',
  prometheus: 'prometheus',
  // Despite its name, this package is all of Argo CD but the UI's assets.
  argocd: `argocd-cli=${ARGOCD_VERSION}`,
  'redis-server': 'redis-server',
};

const ENVTEST = {
  version: 'v1.34.1',
  baseUrl: 'https://github.com/kubernetes-sigs/controller-tools/releases/download',
  programs: ['etcd', 'kube-apiserver', 'kubectl'],
  // From envtest-releases.yaml in kubernetes-sigs/controller-tools.
  sha512: {
    'darwin-amd64':
      'd9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0',
    'darwin-arm64':
      '43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809',
    'linux-amd64':
      'c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd',
    'linux-arm64':
      'bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903',
  },
};

export const PROGRAMS = Object.keys(CONDA_PACKAGES);
export const PLATFORM = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;

const cacheOf = (env) => join(env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'argocd-ingress-operator');
const condaPrefix = (program, env) => join(cacheOf(env), CONDA_PACKAGES[program].replace('=', '-'));
const envtestFolder = (env) => join(cacheOf(env), `envtest-${ENVTEST.version}`);
const pathOf = (env) => (env.PATH ?? '').split(delimiter);

function firstWith(folders, program) {
  return folders
    .filter(Boolean)
    .map((folder) => join(folder, program))
    .find((file) => existsSync(file));
}

/** The path of a program that is already on this machine. */
export function findBinary(program, env = process.env) {
  const cached = [join(condaPrefix(program, env), 'bin'), envtestFolder(env)];
  // An `argocd` on PATH can be any release, and tests assert on what one release does.
  if (program === 'argocd') return firstWith(cached, program);
  return firstWith([env.KUBEBUILDER_ASSETS, ...pathOf(env), ...cached], program);
}

/** Installs a program if need be. Resolves with nothing if only conda has it, and conda cannot be used. */
export async function installBinary(program, env = process.env, envtest = {}) {
  if (findBinary(program, env)) return findBinary(program, env);
  const conda = ['micromamba', 'mamba', 'conda'].map((name) => firstWith(pathOf(env), name)).find(Boolean);
  mkdirSync(cacheOf(env), { recursive: true });
  if (conda) installFromCondaForge(conda, program, env);
  if (!findBinary(program, env) && ENVTEST.programs.includes(program)) {
    await downloadEnvtest(envtestFolder(env), { ...ENVTEST, ...envtest });
  }
  return findBinary(program, env);
}

/** conda-forge does not have every package for every platform, so a failure is not the end. */
function installFromCondaForge(conda, program, env) {
  const prefix = condaPrefix(program, env);
  const clear = () => rmSync(prefix, { recursive: true, force: true });
  process.stderr.write(`Installing ${CONDA_PACKAGES[program]} from conda-forge\n`);
  clear();
  const args = [
    'create',
    '-q',
    '-y',
    '--override-channels',
    '-c',
    'conda-forge',
    '-p',
    prefix,
    CONDA_PACKAGES[program],
  ];
  if (spawnSync(conda, args, { env, stdio: ['ignore', 'ignore', 'inherit'] }).status !== 0) clear();
}

async function downloadEnvtest(folder, { baseUrl, version, sha512 }) {
  if (!sha512[PLATFORM])
    throw new Error(`no envtest archive is pinned for ${PLATFORM}: set KUBEBUILDER_ASSETS`);
  const url = `${baseUrl}/envtest-${version}/envtest-${version}-${PLATFORM}.tar.gz`;
  process.stderr.write(`Downloading ${url}\n`);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const archive = Buffer.from(await response.arrayBuffer());
  if (createHash('sha512').update(archive).digest('hex') !== sha512[PLATFORM]) {
    throw new Error(`${url} does not have the pinned checksum`);
  }
  // Unpacked aside and then renamed, so that an interrupted run leaves no half-written binary in the cache.
  const scratch = mkdtempSync(join(dirname(folder), 'download-'));
  writeFileSync(join(scratch, 'archive.tar.gz'), archive);
  execFileSync('tar', ['-xzf', 'archive.tar.gz'], { cwd: scratch });
  renameSync(join(scratch, 'controller-tools', 'envtest'), folder);
  rmSync(scratch, { recursive: true });
}
