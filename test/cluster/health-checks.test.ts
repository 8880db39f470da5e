// What deployment tools make of an exposure's status.
import { describe, expect, test } from '@jest/globals';
import { loadAll } from 'js-yaml';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { exposure, ingressClass, serverService } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { findBinary } from '../support/binaries.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD } from '../support/crds.ts';
import { helm } from '../support/helm.ts';
import { outputOf } from '../support/processes.ts';

const HEALTH_KEY = 'resource.customizations.health.argocd-ingress.dev_ArgoCDExposure';
const ADDRESS = { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } };
const SPEC = {
  service: { name: 'argocd-server', port: 80, tls: false },
  hosts: ['cd.example.com'],
  ingress: { className: 'edge' },
};

const cluster = useCluster([EXPOSURE_CRD]);

(findBinary('helm') ? describe : describe.skip)('helm --wait', () => {
  test('holds out until an exposure is Ready', async () => {
    // Helm 3 does not wait for custom resources at all.
    expect(await helm(cluster, 'version', '--short')).not.toMatch(/^v3/);
    const { api, plane, ns } = cluster;
    const chart = plane.file('site');
    mkdirSync(join(chart, 'templates'), { recursive: true });
    writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: site\nversion: 1.0.0\n');
    const parent = exposure(ns, SPEC);
    writeFileSync(join(chart, 'templates/exposure.yaml'), JSON.stringify(parent));
    const deploy = (timeout) => helm(cluster, 'upgrade', '--install', 'site', chart, '--wait', timeout);
    const notReady = /ArgoCDExposure.*public.*InProgress/;
    await api.apply(ingressClass('edge'));

    // No operator has seen it yet.
    await expect(deploy('--timeout=3s')).rejects.toThrow(notReady);

    await cluster.start();
    await cluster.seesCondition(parent, { type: 'Ready', status: 'False', reason: 'ServiceNotFound' });
    await api.patchStatus(await cluster.sees(cluster.ref('Ingress', 'public')), ADDRESS);
    await expect(deploy('--timeout=3s')).rejects.toThrow(notReady);

    await api.create(serverService(ns));
    expect(await deploy('--timeout=60s')).toContain('STATUS: deployed');
  });
});

(findBinary('argocd') ? describe : describe.skip)("the manual's health check, run by Argo CD", () => {
  async function healthOf(parent) {
    const { plane, api } = cluster;
    const blocks = readFileSync('docs/argocdexposure.md', 'utf8').matchAll(/^```yaml\n([^]*?)^```/gm);
    const data = [...blocks].flatMap(([, text]) => loadAll(text)).find((block) => block[HEALTH_KEY]);
    const [settings, object] = [plane.file('argocd-cm.yaml'), plane.file('exposure.yaml')];
    writeFileSync(settings, JSON.stringify({ ...ref('ConfigMap', undefined, 'argocd-cm'), data }));
    writeFileSync(object, JSON.stringify(await api.get(parent)));
    const printed = await outputOf(
      findBinary('argocd'),
      ['admin', 'settings', 'resource-overrides', 'health', object, `--argocd-cm-path=${settings}`],
      { env: { HOME: plane.folder, KUBECONFIG: plane.kubeconfig } },
    );
    const [, status, message] = /^STATUS: (.*)\nMESSAGE: (.*)$/m.exec(printed) ?? [undefined, printed];
    return { status, message };
  }

  test('follows Ready, and is Progressing until the operator has seen the current spec', async () => {
    const { api, ns } = cluster;
    await api.apply(ingressClass('edge'));
    const parent = await api.create(exposure(ns, SPEC));
    expect(await api.get(parent)).toMatchObject({ status: { observedGeneration: -1 } });
    expect(await healthOf(parent)).toMatchObject({ status: 'Progressing' });

    const operator = await cluster.start();
    const { message } = await cluster.seesCondition(parent, { type: 'Ready', status: 'False' });
    expect(await healthOf(parent)).toEqual({ status: 'Degraded', message });

    await api.create(serverService(ns));
    await cluster.seesCondition(parent, { type: 'Ready', status: 'Unknown' });
    expect(await healthOf(parent)).toMatchObject({ status: 'Progressing' });

    await api.patchStatus(cluster.ref('Ingress', 'public'), ADDRESS);
    await cluster.seesCondition(parent, { type: 'Ready', status: 'True' });
    expect(await healthOf(parent)).toMatchObject({ status: 'Healthy' });

    await operator.stop();
    await api.patch(parent, { spec: { hosts: ['new.example.com'] } });
    expect(await healthOf(parent)).toMatchObject({ status: 'Progressing' });
  });
});
