import assert from 'node:assert/strict';
import { ALL_INGRESSES, serverIngress, SYNCED } from '../../test/fixtures/objects.ts';
import { eventually, sleep } from '../../test/support/wait.ts';
import { writeCount } from '../bench/measure.ts';

const NAMES = ['argocd', 'platform-team-production-gitops-eu-west'];
/** Not the writes that are refused as invalid: upstream retries a name that is too long for ever, on its own too. */
const INGRESSES = /^(?!.*code="422").*resource="ingresses"/;
const isWebhook = ({ metadata }) => metadata.name.endsWith('-applicationset-controller');

/** Leaves out the two default annotations of the server Ingress, which last only until upstream removes them. */
function view(ingresses) {
  const entries = ingresses.map(({ metadata: { name, labels, annotations = {}, ownerReferences }, spec }) => {
    const kept = Object.entries(annotations).filter(
      ([key]) => !name.endsWith('-server') || !key.startsWith('nginx.'),
    );
    return [name, { labels, annotations: Object.fromEntries(kept), ownerReferences, spec }];
  });
  return Object.fromEntries(entries);
}

/** v0.18.0 fails on a long name at the application controller's label, and never gets to the Ingresses. */
const feasible = (spec) => ({ ...spec, controller: { enabled: false } });

function everyField(word) {
  const section = (part) => {
    const host = `${part}.${word}.example.com`;
    const tls = [{ hosts: [host], secretName: word }];
    return {
      host,
      ingress: {
        enabled: true,
        ingressClassName: word,
        path: `/${word}`,
        annotations: { [word]: part },
        tls,
      },
    };
  };
  return {
    server: { ...section('cd'), grpc: section('grpc') },
    applicationSet: { webhookServer: section('hook') },
  };
}

export async function checkRender(scene) {
  for (const name of NAMES) {
    for (const [label, spec] of Object.entries({
      defaults: ALL_INGRESSES,
      'every field': everyField('one'),
    })) {
      const namespace = await scene.plane.createNamespace();
      scene.startPeer(namespace);
      const parent = await scene.create(namespace, feasible(spec), name);
      await scene.settles(undefined, 3000);
      const created = await scene.ingresses(namespace);
      const tooLong = /[^\s"]+\\?": must be no more than 63 \w+/.exec(scene.peer.output());
      assert.ok(created.length === 3 || tooLong, scene.peer.output().slice(-3000));
      if (created.length < 3)
        console.log(`upstream creates only ${created.length} of 3 Ingresses: "${tooLong[0]}`);
      if (created.length === 0) {
        await scene.clear();
        break;
      }

      // The one departure: upstream ignores the class and the path of the webhook Ingress.
      const ours = (await scene.rendered(parent)).filter(
        (ingress) => created.length === 3 || !isWebhook(ingress),
      );
      for (const { spec: webhook } of ours.filter(isWebhook)) {
        delete webhook.ingressClassName;
        webhook.rules[0].http.paths[0].path = '/api/webhook';
      }
      assert.deepEqual(view(ours), view(created));
      console.log(
        `render agrees with the ${created.length} Ingresses that upstream creates: ${label}, a name of ${name.length} characters`,
      );
      await scene.clear();
    }
  }
}

export async function checkFoundingBug(scene) {
  const namespace = await scene.plane.createNamespace();
  scene.startPeer(namespace);
  const parent = await scene.create(namespace, serverIngress());
  const classes = async () => (await scene.ingresses(namespace)).map(({ spec }) => spec.ingressClassName);
  await eventually(async () => assert.deepEqual(await classes(), [undefined]), 60_000);
  await scene.api.patch(parent, { spec: serverIngress({ ingressClassName: 'late' }) });
  await scene.settles(INGRESSES, 5000);
  console.log(
    `upstream alone: a class that is added later ${(await classes())[0] ? 'arrives' : 'never arrives'}`,
  );

  await scene.startOurs(namespace);
  await eventually(async () => assert.deepEqual(await classes(), ['late']));
  console.log('with this operator added: it is there');
}

export async function checkCoexistence(scene) {
  for (const name of NAMES) {
    const namespace = await scene.plane.createNamespace();
    scene.startPeer(namespace);
    const operator = await scene.startOurs(namespace);
    const parent = await scene.create(namespace, feasible({}), name);
    await scene.settles();
    const types = async () =>
      ((await scene.api.get(parent)).status?.conditions ?? []).map(({ type }) => type);
    const upstreams = await types();

    for (const spec of [
      ALL_INGRESSES,
      everyField('one'),
      everyField('two'),
      ALL_INGRESSES,
      {},
      everyField('three'),
    ]) {
      await scene.api.patch(parent, [{ op: 'replace', path: '/spec', value: feasible(spec) }]);
      assert.ok(await scene.settles(INGRESSES), 'the writes to Ingresses never stop');
      await operator.quiet(1500);
      const rendered = await scene.rendered(parent);
      assert.deepEqual(view(await scene.ingresses(namespace)), view(rendered));
      // A CRD with no conditions has neither upstream's nor ours.
      const ours = upstreams.length > 0 && rendered.length > 0 ? [SYNCED, 'argocd-ingress.dev/Ready'] : [];
      assert.deepEqual((await types()).sort(), [...upstreams, ...ours].sort());
    }
    const isFailing = (await scene.api.get(parent)).status?.conditions?.some(
      ({ reason }) => reason === 'ErrorOccurred',
    );
    const state = async () => [
      // An upstream that fails, as v0.18.0 does on a long name, sends an Update with no change on each retry.
      isFailing || (await writeCount(scene.api, INGRESSES)),
      await scene.ingresses(namespace),
      operator.writes().length,
      // Not the whole status: v0.6.0 flips its phase for ever, with or without this operator.
      (await scene.api.get(parent)).status?.conditions,
    ];
    const settled = await state();
    await sleep(12_000);
    assert.deepEqual(await state(), settled, 'something is still being written');
    const synced = (await scene.api.get(parent)).status?.conditions?.find(({ type }) => type === SYNCED);
    assert.notEqual(synced?.status, 'False', synced?.message);
    console.log(
      `together, a name of ${name.length} characters: every edit settles on render's output; upstream's conditions kept: [${upstreams}]`,
    );
    await scene.clear();
  }
}
