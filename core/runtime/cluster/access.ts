/** All that a client needs of a namespace, and what keeps its pods from the rest of the cluster. */
import { AuthorizationV1Api, NetworkingV1Api } from '@kubernetes/client-node';
import type { ClusterClient } from './client.ts';
import { APP, CLOSED_BLOCKS, POD_LABEL } from './job-spec.ts';

const POLICIES = { closed: APP, uplink: `${APP}-uplink` };

const RULES = [
  { apiGroups: ['batch'], resources: ['jobs'], verbs: ['create', 'delete'] },
  { apiGroups: [''], resources: ['pods', 'events'], verbs: ['list', 'watch'] },
  // An exec over a WebSocket is a `get`, and since 1.35 a `create` too.
  { apiGroups: [''], resources: ['pods/exec'], verbs: ['get', 'create'] },
  // For `doctor`.
  { apiGroups: ['networking.k8s.io'], resources: ['networkpolicies'], verbs: ['list'] },
];

const RBAC = 'rbac.authorization.k8s.io';

function policy(metadata: object, matchLabels: object, rules: object): object {
  const spec = { podSelector: { matchLabels }, ...rules };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata, spec };
}

/** For `kubectl apply`. The role is granted to the group `range-studio`, unless users are named. */
export function manifestsFor(namespace: string, users: string[] = []): object[] {
  const named = (name: string): object => ({ name, namespace });
  const subjects =
    users.length > 0
      ? users.map((name) => ({ apiGroup: RBAC, kind: 'User', name }))
      : [{ apiGroup: RBAC, kind: 'Group', name: APP }];
  const labels = { 'pod-security.kubernetes.io/enforce': 'privileged' };
  const ours = { [POD_LABEL.app]: APP };
  const egress = [
    { to: [{ ipBlock: { cidr: '0.0.0.0/0', except: CLOSED_BLOCKS } }] },
    { ports: ['UDP', 'TCP'].map((protocol) => ({ protocol, port: 53 })) },
  ];
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels } },
    { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata: named(APP), rules: RULES },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'RoleBinding',
      metadata: named(APP),
      roleRef: { apiGroup: RBAC, kind: 'Role', name: APP },
      subjects,
    },
    policy(named(POLICIES.closed), ours, { policyTypes: ['Ingress', 'Egress'] }),
    policy(
      named(POLICIES.uplink),
      { ...ours, [POD_LABEL.uplink]: 'true' },
      { policyTypes: ['Egress'], egress },
    ),
  ];
}

/** Each as "create jobs". */
export async function missingPermissions(client: ClusterClient): Promise<string[]> {
  const wanted = RULES.flatMap(({ apiGroups: [group], resources, verbs }) =>
    resources.flatMap((name) => verbs.map((verb) => ({ group, name, verb }))),
  );
  const missing = wanted.map(async ({ group, name, verb }) => {
    const [resource, subresource] = name.split('/');
    const { status } = await client.call(
      'asking what you may do',
      AuthorizationV1Api,
      (api, where) =>
        api.createSelfSubjectAccessReview({
          body: { spec: { resourceAttributes: { ...where, group, resource, subresource, verb } } },
        }),
    );
    return status?.allowed ? [] : [`${verb} ${name}`];
  });
  return (await Promise.all(missing)).flat();
}

export async function missingPolicies(client: ClusterClient): Promise<string[]> {
  const { items } = await client.call('listing network policies', NetworkingV1Api, (api, where) =>
    api.listNamespacedNetworkPolicy(where),
  );
  const present = items.map(({ metadata }) => metadata?.name);
  return Object.values(POLICIES).filter((name) => !present.includes(name));
}
