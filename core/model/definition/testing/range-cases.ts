const both = [{ network: 'dmz' }, { network: 'lan' }];
const opaqueDb = { 'hosts.1.opaque': true };
const variable = (declared) => ({ 'variables.v': declared });
const allow = (service) => ({ 'routers.0.acl.0.allow': [service] });
const egress = (entry) => ({ 'networks.2.egress': { allow: [entry] } });
const dns = (settings) => ({ 'networks.0.dns': settings });
const webIp = (ip) => ({ 'hosts.0.interfaces.0.ip': ip });
const activity = (entry) => ({ 'hosts.0.scheduled_activity': [entry] });
const telemetry = (source, sink) => ({
  defense: { tier: 'D2', telemetry: [{ source, collector: 'c', sink }] },
});
const domain = (keys) => ({
  active_directory: {
    forest: 'a.test',
    domains: [{ name: 'a.test', netbios: 'A', dc: 'db', ...keys }],
  },
});
const onHost = (host) => ({ attacker: { entry: 'assumed-breach', host } });

/** Changes to the sample range, each after the one diagnostic that it must cause. */
export const RANGE_CASES = [
  ['undeclared-variable hosts[0].image', { 'hosts.0.image': 'a-{{ nope }}' }],
  ['unknown-key hosts[0].os.flavour', { 'hosts.0.os.flavour': null }],
  ['unknown-key networks[0].pcap.snaplen', { 'networks.0.pcap': { snaplen: 96 } }],
  ['unknown-key attacker.egress.deny', { 'attacker.egress': { allow: [], deny: [] } }],
  ['missing-field attacker', { attacker: undefined }],
  ['missing-field networks[0].mode', { 'networks.0.mode': undefined }],
  ['missing-field hosts[0].resources.memory_mb', { 'hosts.0.resources': { cpus: 1 } }],
  ['missing-field attacker.egress.allow', { 'attacker.egress': {} }],
  ['missing-field variables.v.default', variable({ type: 'text' })],
  ['deferred-section goals', { goals: [] }],
  ['deferred-section hosts[0].count', { 'hosts.0.count': 3 }],
  ['deferred-section networks[0].acl', { 'networks.0.acl': [] }],
  ['invalid-value hosts[0].os.type', { 'hosts.0.os.type': 'Linux' }],
  ['invalid-value attacker.egress', { 'attacker.egress': 'all' }],
  ['invalid-schema-version range.schema_version', { 'range.schema_version': 0.2 }],
  ['invalid-schema-version range.schema_version', { 'range.schema_version': '9' }],
  ['invalid-cidr networks[0].cidr', { 'networks.0.cidr': '10.0.1.1/24' }],
  [
    'invalid-cidr routers[0].routes[0].to',
    { 'routers.0.routes': [{ to: 'default', via: '10.0.1.9' }] },
  ],
  ['invalid-ip hosts[0].interfaces[0].ip', webIp('10.0.1.010')],
  ['invalid-ip hosts[0].interfaces[0].ip', webIp('10.0.1.9/24')],
  ['invalid-type hosts[0].os.version', { 'hosts.0.os.version': 5 }],
  ['invalid-type hosts[0].image', { 'hosts.0.image': null }],
  ['invalid-type routers', { routers: null }],
  ['invalid-type hosts', { hosts: [] }],
  ['invalid-type routers[0].interfaces', { 'routers.0.interfaces': [{ network: 'dmz' }] }],
  ['invalid-type hosts[0].resources.cpus', { 'hosts.0.resources': { cpus: 1.5, memory_mb: 64 } }],
  [
    'invalid-type hosts[0].resources.memory_mb',
    { 'hosts.0.resources': { cpus: 1, memory_mb: 63 } },
  ],
  ['invalid-type hosts[0].services[0].port', { 'hosts.0.services': [{ name: 's', port: 65536 }] }],
  ['invalid-type routers[0].acl[0].allow', { 'routers.0.acl.0.allow': 'tcp/22' }],
  [
    'invalid-type hosts[0].provisioning[0].vars.a',
    { 'hosts.0.provisioning': [{ recipe: 'r', vars: { a: [] } }] },
  ],
  [
    'invalid-type hosts[1].readiness.timeout',
    { ...opaqueDb, 'hosts.1.readiness': { tcp: 22, timeout: 5 } },
  ],
  ['invalid-type hosts[0].hardware.disks[0]', { 'hosts.0.hardware.disks': [{}] }],
  ['invalid-deny-rule routers[0].acl[0]', { 'routers.0.acl.0.deny': [] }],
  ['invalid-deny-rule routers[0].acl[0]', { 'routers.0.acl.0.allow': null }],
  ['invalid-allow-entry routers[0].acl[0].allow[0]', allow('tcp/0')],
  ['invalid-allow-entry routers[0].acl[0].allow[0]', allow('udp/9-8')],
  ['invalid-allow-entry routers[0].acl[0].allow[0]', allow('TCP/22')],
  ['invalid-icmp-rule routers[0].acl[0].allow[0]', allow('icmp/8')],
  ['invalid-icmp-rule networks[2].egress.allow[0]', egress('192.0.2.1:icmp/8')],
  ['invalid-egress-entry networks[2].egress.allow[0]', egress('192.0.2.1:443')],
  ['invalid-egress-entry networks[2].egress.allow[0]', egress('192.0.2.1/24')],
  ['egress-fqdn-not-realized networks[2].egress.allow[0]', egress('example.test:tcp/443')],
  [
    'egress-requires-nat networks[2].egress',
    { ...egress('192.0.2.1'), 'networks.2.mode': 'routed' },
  ],
  ['attacker-no-foothold attacker', { 'attacker.interfaces': [] }],
  ['attacker-foothold-conflict attacker', { 'attacker.host': 'web' }],
  [
    'invalid-scheduled-activity hosts[0].scheduled_activity[0].script',
    activity({ script: '../x.sh' }),
  ],
  [
    'invalid-scheduled-activity hosts[0].scheduled_activity[0].schedule',
    activity({ script: 'x', schedule: 'every 0s' }),
  ],
  ['invalid-variable variables.v.default', variable({ default: '80', type: 'port' })],
  [
    'invalid-variable variables.v.default',
    variable({ default: 'c', type: 'choice', choices: ['a', 'b'] }),
  ],
  ['invalid-variable variables.v.min', variable({ default: 1, type: 'int', min: 5, max: 2 })],
  ['invalid-variable variables.v.draw', variable({ default: 'x', type: 'password', draw: 'boot' })],
  [
    'invalid-variable variables.v.draw',
    variable({ default: 1, type: 'int', min: 0, draw: 'boot' }),
  ],
  [
    'invalid-variable variables.v.draw',
    variable({ default: 1, type: 'int', min: 1, max: 1, draw: 'boot' }),
  ],
  [
    'invalid-variable variables.v.choices',
    variable({ default: 'a', type: 'choice', choices: ['a'], draw: 'boot' }),
  ],
  ['invalid-name range.name', { 'range.name': 'a.b' }],
  ['invalid-name range.name', { 'range.name': 'a'.repeat(48) }],
  ['invalid-name hosts[0].name', { 'hosts.0.name': 'Web' }],
  ['duplicate-network-name networks[2].name', { 'networks.2.name': 'lan' }],
  ['duplicate-guest-name routers[0].name', { 'routers.0.name': 'db' }],
  ['duplicate-guest-name attacker.name', { 'hosts.0.name': 'attacker' }],
  [
    'duplicate-service-name hosts[0].services[1].name',
    { 'hosts.0.services': [{ name: 's' }, { name: 's' }] },
  ],
  ['name-collision hosts[0].name', { 'hosts.0.name': 'far' }],
  [
    'device-name-collision networks[3].name',
    {
      'networks.2.name': 'corporate-office-a',
      'networks.3': { name: 'corporate-office-b', cidr: '10.9.0.0/24', mode: 'nat' },
    },
  ],
  ['undeclared-network hosts[0].interfaces[0].network', { 'hosts.0.interfaces.0.network': 'dnz' }],
  [
    'duplicate-attachment hosts[0].interfaces[1].network',
    { 'hosts.0.interfaces.1': { network: 'dmz' } },
  ],
  ['ip-outside-subnet hosts[0].interfaces[0].ip', webIp('10.0.2.9')],
  ['reserved-ip hosts[0].interfaces[0].ip', webIp('10.0.1.255')],
  ['duplicate-ip routers[0].interfaces[1].ip', { 'routers.0.interfaces.1.ip': '10.0.2.5' }],
  ['ipv6-not-realized networks[2].cidr', { 'networks.2.cidr': 'fd00::/64' }],
  ['ipv6-not-realized hosts[0].interfaces[0].ip', webIp('fd00::1')],
  ['ipv6-not-realized routers[0].acl[0].to', { 'routers.0.acl.0.to': 'fd00::/64' }],
  ['ipv6-not-realized networks[2].egress.allow[0]', egress('2001:db8::/32:tcp/443')],
  ['ipv6-not-realized networks[0].dns.nameservers[0]', dns({ nameservers: ['fd00::53'] })],
  ['mac-malformed hosts[0].interfaces[0].mac', { 'hosts.0.interfaces.0.mac': '52-54-00-12-34-56' }],
  [
    'duplicate-mac hosts[1].interfaces[0].mac',
    {
      'hosts.0.interfaces.0.mac': '52:54:00:ab:00:01',
      'hosts.1.interfaces.0.mac': '52:54:00:AB:00:01',
    },
  ],
  ['undeclared-gateway networks[0].gateway', { 'networks.0.gateway': 'web' }],
  [
    'ambiguous-gateway networks[1]',
    { 'networks.0.gateway': 'gate', 'routers.1': { name: 'other', interfaces: both } },
  ],
  [
    'unreachable-route routers[0].routes[0].via',
    { 'routers.0.routes': [{ to: '10.0.3.0/24', via: '10.0.3.1' }] },
  ],
  [
    'route-shadowed routers[0].routes[0].to',
    { 'routers.0.routes': [{ to: '10.0.2.0/24', via: '10.0.1.9' }] },
  ],
  ['acl-endpoint-unknown routers[0].acl[0].to', { 'routers.0.acl.0.to': '10.0.2.5/24' }],
  ['acl-unattached-network routers[0].acl[0].to', { 'routers.0.acl.0.to': 'far' }],
  [
    'acl-unattached-network routers[0].acl[0].to',
    { 'routers.0.acl.0.to': 'web', 'hosts.0.interfaces.0.network': 'far' },
  ],
  ['acl-same-segment routers[0].acl[0]', { 'routers.0.acl.0.to': 'dmz' }],
  [
    'egress-with-router-not-realized networks[0].egress',
    { 'networks.0.mode': 'nat', 'networks.0.egress': { allow: [] } },
  ],
  ['attacker-egress-requires-nat attacker.egress', { 'attacker.egress': 'open' }],
  ['undeclared-attacker-host attacker.host', onHost('gate')],
  ['dns-record-unresolvable networks[0].dns.records[0]', dns({ records: [{ name: 'db' }] })],
  ['dns-undeclared-guest networks[0].dns.authoritative[0]', dns({ authoritative: ['ns'] })],
  ['dns-unattached-guest networks[0].dns.authoritative[0]', dns({ authoritative: ['db'] })],
  [
    'vulnerability-undeclared-service hosts[0].vulnerabilities[0].service',
    { 'hosts.0.vulnerabilities': [{ id: 'v', description: 'd', service: 'ftp' }] },
  ],
  ['telemetry-undeclared-guest defense.telemetry[0].source', telemetry('nope', 'db')],
  ['telemetry-undeclared-guest defense.telemetry[0].sink', telemetry('web', 'siem')],
  ['ad-undeclared-dc active_directory.domains[0].dc', domain({ dc: 'gate' })],
  ['ad-undeclared-parent active_directory.domains[0].parent', domain({ parent: 'b.test' })],
  ['dot-local-zone hosts[0].fqdn', { 'hosts.0.fqdn': 'web.corp.local' }],
  [
    'dot-local-zone networks[0].dns.records[0].name',
    dns({ records: [{ name: 'a.local', ip: '10.0.1.9' }] }),
  ],
  [
    'windows-dhcp-static hosts[0].interfaces[0].network',
    { 'hosts.0.os.type': 'windows', 'networks.0.dhcp': true },
  ],
  [
    'dns-nameserver-unanswerable networks[0].dns.nameservers[0]',
    dns({ nameservers: ['198.51.100.1'] }),
  ],
  [
    'opaque-content-not-supported hosts[1].roles',
    { ...opaqueDb, 'hosts.1.roles': ['a'], 'hosts.1.users': [{ name: 'u' }] },
  ],
  ['opaque-ip-required hosts[0].interfaces[0]', { 'hosts.0.opaque': true }],
  [
    'opaque-image-required routers[0]',
    {
      'routers.0': {
        name: 'gate',
        opaque: true,
        interfaces: [
          { network: 'dmz', ip: '10.0.1.1' },
          { network: 'lan', ip: '10.0.2.1' },
        ],
      },
    },
  ],
  ['opaque-windows-not-supported hosts[1].opaque', { ...opaqueDb, 'hosts.1.os.type': 'windows' }],
  ['opaque-foothold-not-supported attacker.host', { ...opaqueDb, ...onHost('db') }],
  ['readiness-requires-opaque hosts[0].readiness', { 'hosts.0.readiness': { tcp: 22 } }],
  [
    'hardware-secure-requires-q35 hosts[0].hardware.firmware',
    { 'hosts.0.hardware': { firmware: 'uefi-secure', machine: 'pc' } },
  ],
  [
    'hardware-ide-requires-pc hosts[0].hardware.disks[0].bus',
    { 'hosts.0.hardware.disks': [{ size_gb: 1, bus: 'ide' }] },
  ],
  [
    'hardware-disks-exceeded hosts[0].hardware.disks',
    { 'hosts.0.hardware.disks': Array(15).fill({ size_gb: 1 }) },
  ],
];

const flag = { id: 'g', type: 'flag', host: 'web', path: '/flag' };
const goal = (keys) => [{ id: 'c', prompt: 'p', goals: [{ id: 'g', ...keys }] }];
const evade = (keys) =>
  goal({
    type: 'evade',
    collector: 'c',
    threshold: 2,
    severity: { pattern: '(\\d+)', floor: 1 },
    ...keys,
  });
const probed = { host: 'web', port: 80, window_s: 5 };
const inGoal = (code, below = '') => `${code} challenges[0].goals[0]${below}`;

export const CHALLENGED_RANGE = telemetry('web', 'db');

/** Lists of challenges, each after the one diagnostic that it must cause. */
export const CHALLENGE_CASES = [
  ['duplicate-challenge-id challenges[1].id', [...goal(flag), ...goal(flag)]],
  ['duplicate-goal-id challenges[0].goals[1].id', [{ id: 'c', prompt: 'p', goals: [flag, flag] }]],
  [
    'scoring-mode-mismatch challenges[0].scoring.later_implies_earlier',
    [{ ...goal(flag)[0], scoring: { later_implies_earlier: true } }],
  ],
  [inGoal('goal-id-grammar', '.id'), goal({ ...flag, id: 'Root Flag' })],
  [inGoal('unknown-goal-type', '.type'), goal({ type: 'flg' })],
  [inGoal('missing-field', '.type'), goal({})],
  [inGoal('missing-field', '.path'), goal({ ...flag, path: undefined })],
  [inGoal('unknown-key', '.port'), goal({ ...flag, port: 1 })],
  [inGoal('invalid-type', '.weight'), goal({ ...flag, weight: -1 })],
  [inGoal('invalid-type', '.forbid'), goal({ type: 'lotl', host: 'web', forbid: [] })],
  [inGoal('invalid-type', '.value'), goal({ type: 'answer', value: 22 })],
  [inGoal('invalid-type', '.severity.floor'), evade({ severity: { pattern: '(a)', floor: [] } })],
  [inGoal('answer-source-missing'), goal({ type: 'answer' })],
  [
    inGoal('answer-source-ambiguous'),
    goal({ type: 'answer', value: 'a', host: 'web', path: '/a' }),
  ],
  [inGoal('answer-source-incomplete', '.path'), goal({ type: 'answer', host: 'web' })],
  [
    inGoal('degrade-measure-incomplete', '.threshold'),
    goal({ type: 'degrade', ...probed, measure: 'latency' }),
  ],
  [
    inGoal('tamper-location-grammar', '.location'),
    goal({ type: 'tamper', host: 'web', location: '/index' }),
  ],
  [
    inGoal('observer-not-realized', '.observer'),
    goal({ type: 'tamper', host: 'web', location: '80/', observer: 'guest-snapshot' }),
  ],
  [
    inGoal('detection-signal-pattern', '.signal'),
    goal({ type: 'detection', collector: 'db', signal: '(' }),
  ],
  [inGoal('evade-match-pattern', '.match'), evade({ match: '[a' })],
  [
    inGoal('evade-severity-pattern', '.severity.pattern'),
    evade({ severity: { pattern: '(a)(b)', floor: 1 } }),
  ],
  [
    inGoal('evade-severity-mode', '.severity.floor'),
    evade({ severity: { pattern: '(a)', floor: 'high' } }),
  ],
  [
    inGoal('evade-severity-mode', '.severity.levels'),
    evade({ severity: { pattern: '(a)', floor: 'a', levels: ['a', 'a'] } }),
  ],
  [inGoal('evade-decay-incoherent', '.zero_at'), evade({ zero_at: 2 })],
  [inGoal('unknown-goal-host', '.host'), goal({ ...flag, host: 'attacker' })],
  [
    inGoal('unknown-goal-segment', '.segment'),
    goal({ type: 'availability', ...probed, segment: 'wan' }),
  ],
  [inGoal('unknown-answer-variable', '.variable'), goal({ type: 'answer', variable: 'port' })],
  [inGoal('unknown-collector', '.collector'), evade({ collector: 'siem' })],
  [
    inGoal('probe-segment-unreachable', '.segment'),
    goal({ type: 'availability', ...probed, segment: 'lan' }),
  ],
];
