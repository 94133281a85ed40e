import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { perlScript } from '../helpers/helper-script.ts';

/** With no segment it needs no socket. Its first program is slow to start, as on a busy machine. */
const STAND_INS = `BEGIN {
  my $forks = 0;
  *CORE::GLOBAL::socket = sub { 1 };
  *CORE::GLOBAL::fork = sub {
    my ($number, $pid) = (++$forks, CORE::fork);
    return $pid if $pid;
    select(undef, undef, undef, 0.3) if $number == 1;
    print STDERR "program $number\\n";
    return 0;
  };
}`;

test.runIf(process.platform === 'linux')(
  "no canary's program overtakes an earlier one",
  async () => {
    const [perl, , script, ...args] = await perlScript('canaries', '600', 'canary-');
    const { stderr } = spawnSync(perl, ['-e', STAND_INS + script, ...args], {
      input: 'one\ntwo last\n',
      encoding: 'utf8',
    });
    expect(stderr.match(/program \d/g)).toEqual(['program 1', 'program 2']);
  },
);
